import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import java.util.stream.Collectors;

/** Prints how Java reads each of the files named 0 to N-1, as a line of JSON: null for one that it refuses. */
public class ReadProperties {
    public static void main(String[] arguments) throws Exception {
        for (int file = 0; file < Integer.parseInt(arguments[0]); file++) {
            Properties properties = new Properties();
            try (var reader = new InputStreamReader(new FileInputStream("" + file), StandardCharsets.UTF_8)) {
                properties.load(reader);
                System.out.println(properties.stringPropertyNames().stream()
                        .map(key -> quote(key) + ":" + quote(properties.getProperty(key)))
                        .collect(Collectors.joining(",", "{", "}")));
            } catch (IllegalArgumentException malformed) {
                System.out.println("null");
            }
        }
    }

    /** Half of a surrogate pair is not text, and Rust has only the replacement character for it. */
    static String quote(String text) {
        return Probe.quote(text.replaceAll("\\p{Cs}", "\ufffd"));
    }
}
