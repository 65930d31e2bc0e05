import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Just enough JSON to read Gelt's messages, since a build cannot download a library. */
class Json {
    /** Of a string, a number, true, false or null. */
    String text = "";
    /** Of an array. */
    final List<Json> items = new ArrayList<>();
    private final Map<String, Json> members = new HashMap<>();

    Json get(String key) { return members.get(key); }
    long whole() { return Long.parseLong(text); }
    double number() { return Double.parseDouble(text); }
    boolean isTrue() { return text.equals("true"); }

    static Json parse(String line) {
        return read(CharBuffer.wrap(line));
    }

    /** Pass any separators, and look at what follows. */
    private static char next(CharBuffer rest) {
        while (" \t,:".indexOf(rest.charAt(0)) >= 0) rest.get();
        return rest.charAt(0);
    }

    private static Json read(CharBuffer rest) {
        Json value = new Json();
        StringBuilder text = new StringBuilder();
        char first = next(rest);
        if (first == '{' || first == '[') {
            for (rest.get(); "}]".indexOf(next(rest)) < 0; ) {
                if (first == '{') value.members.put(read(rest).text, read(rest));
                else value.items.add(read(rest));
            }
            rest.get();
        } else if (first == '"') {
            rest.get();
            for (char each; (each = rest.get()) != '"'; ) text.append(each == '\\' ? rest.get() : each);
        } else {
            while (" ,]}".indexOf(rest.charAt(0)) < 0) text.append(rest.get());
        }
        value.text = text.toString();
        return value;
    }
}
