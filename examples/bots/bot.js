// A poker bot for {type: process, command: [node, bot.js]}.

const FOLD = -1, CALL = 0;

function act(view) {
  const [first, second] = view.hole.map((card) => card[0]);
  const board = view.board.map((card) => card[0]);
  const hasPair = first === second || board.includes(first) || board.includes(second);
  if (hasPair && view.can_raise && view.random < 0.5) {
    return Math.min(Math.max(view.pot, view.min_raise_to), view.max_raise_to);
  }
  return hasPair || view.to_call <= view.big_blind ? CALL : FOLD;
}

const reply = (message) => process.stdout.write(JSON.stringify(message) + "\n");

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "hello") reply({ protocol: 1 });
  if (message.type === "act") {
    for (const view of message.views) reply({ id: view.id, action: act(view) });
  }
});
