// A poker bot to start from: change act(). It returns FOLD, CALL, or the total to raise to.
//
// A view has hole and board (cards such as "Ah"), street, position, pot, to_call, stack,
// big_blind, can_raise, min_raise_to, max_raise_to, made_hand, pot_odds, history, and random,
// a number from 0 to 1. Print your own notes to console.error: standard output is for Gelt.

const FOLD = -1, CALL = 0;

function act(view) {
  const isStrong = view.made_hand !== "high card" || view.hole.every((card) => "AKQJ".includes(card[0]));
  if (isStrong && view.can_raise && view.to_call <= view.big_blind) return raiseTo(view, view.pot);
  return isStrong || view.to_call <= view.big_blind / 2 ? CALL : FOLD;
}

// The legal raise nearest to a total.
function raiseTo(view, total) {
  return Math.min(Math.max(Math.round(total), view.min_raise_to), view.max_raise_to);
}

const reply = (message) => process.stdout.write(JSON.stringify(message) + "\n");

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "hello") reply({ protocol: 1 });
  if (message.type === "act") {
    for (const view of message.views) reply({ id: view.id, action: act(view) });
  }
});
