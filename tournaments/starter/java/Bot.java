// A poker bot to start from: change act(). It returns FOLD, CALL, or the total to raise to.
//
// A view has hole and board (cards such as "Ah"), street, position, pot, to_call, stack,
// big_blind, can_raise, min_raise_to, max_raise_to, made_hand, pot_odds, history, and random,
// a number from 0 to 1. Print your own notes to System.err: standard output is for Gelt.

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

public class Bot {
    static final long FOLD = -1, CALL = 0;

    static long act(Json view) {
        boolean isHigh = isHigh(view.get("hole").items.get(0)) && isHigh(view.get("hole").items.get(1));
        boolean isStrong = !view.get("made_hand").text.equals("high card") || isHigh;
        long toCall = view.get("to_call").whole(), bigBlind = view.get("big_blind").whole();
        if (isStrong && view.get("can_raise").isTrue() && toCall <= bigBlind) {
            return raiseTo(view, view.get("pot").whole());
        }
        return isStrong || toCall <= bigBlind / 2 ? CALL : FOLD;
    }

    static boolean isHigh(Json card) {
        return "AKQJ".indexOf(card.text.charAt(0)) >= 0;
    }

    /** The legal raise nearest to a total. */
    static long raiseTo(Json view, long total) {
        return Math.min(Math.max(total, view.get("min_raise_to").whole()), view.get("max_raise_to").whole());
    }

    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            Json message = Json.parse(line);
            String type = message.get("type").text;
            if (type.equals("hello")) System.out.println("{\"protocol\": 1}");
            if (!type.equals("act")) continue;
            for (Json view : message.get("views").items) {
                System.out.println("{\"id\": " + view.get("id").whole() + ", \"action\": " + act(view) + "}");
            }
        }
    }
}
