// Prints what the Spark on the class path knows about its keys, one tab-separated fact a line. generate.py runs it.

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.zip.ZipFile;
import org.apache.spark.SparkConf$;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.ConfigEntry$;
import org.apache.spark.internal.config.FallbackConfigEntry;
import org.apache.spark.internal.config.TypedConfigBuilder;
import org.apache.spark.network.util.ByteUnit;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.SQLConf$;
import scala.Function1;

public class Probe {
    /** These name every key that Spark has dropped, so a name in them is no sign that the key is read. */
    static final Set<String> TABLES = Set.of(SparkConf$.class.getName(), SQLConf$.class.getName());

    public static void main(String[] jars) throws Exception {
        for (String jar : jars) {
            scan(new File(jar));
        }
        for (ConfigEntry<?> entry : ConfigEntry$.MODULE$.knownConfigs().values()) {
            describe(entry);
        }
        for (Object row : items(field(SparkConf$.MODULE$, "configsWithAlternatives"))) {
            scala.Tuple2<?, ?> pair = (scala.Tuple2<?, ?>) row;
            for (Object alternative : items(pair._2())) {
                print("alternative", field(alternative, "key"), pair._1());
            }
        }
        for (Object row : items(field(SparkConf$.MODULE$, "deprecatedConfigs"))) {
            print("deprecated", ((scala.Tuple2<?, ?>) row)._1());
        }
        for (Object key : items(SQLConf.deprecatedSQLConfigs().keys())) {
            print("deprecated-sql", key);
        }
        for (Object removed : items(SQLConf.removedSQLConfigs().values())) {
            print("refused", field(removed, "key"), field(removed, "defaultValue"));
        }
        System.exit(0);
    }

    /** Prints the keys among a jar's string constants, and loads its objects that declare keys. */
    static void scan(File jar) throws IOException, ClassNotFoundException {
        try (ZipFile zip = new ZipFile(jar)) {
            for (var file : Collections.list(zip.entries())) {
                String path = file.getName();
                if (!path.startsWith("org/apache/spark/") || !path.endsWith(".class") || path.contains("/proto/")) {
                    continue;
                }
                String name = path.substring(0, path.lastIndexOf('.')).replace('/', '.');
                boolean declares = false;
                for (String constant : constants(zip.getInputStream(file).readAllBytes())) {
                    declares |= constant.endsWith("/config/ConfigBuilder") || constant.matches("build(Static)?Conf");
                    if (constant.startsWith("spark.") && constant.matches("[\\w.-]+") && !TABLES.contains(name)) {
                        print("mention", constant);
                    }
                }
                if (declares && name.endsWith("$")) {
                    Class.forName(name);
                }
            }
        }
    }

    /** The texts of a class file's constant pool that could be a key or a sign that keys are declared. */
    static List<String> constants(byte[] classFile) throws IOException {
        var in = new DataInputStream(new ByteArrayInputStream(classFile));
        in.skipBytes(8);
        List<String> texts = new ArrayList<>();
        for (int left = in.readUnsignedShort() - 1; left > 0; left--) {
            switch (in.readUnsignedByte()) {
                case 1 -> texts.add(new String(in.readNBytes(in.readUnsignedShort()), StandardCharsets.ISO_8859_1));
                case 7, 8, 16, 19, 20 -> in.skipBytes(2);
                case 15 -> in.skipBytes(3);
                case 5, 6 -> left -= in.skipBytes(8) / 8;
                default -> in.skipBytes(4);
            }
        }
        texts.removeIf(text -> !text.startsWith("spark.") && !text.startsWith("build") && !text.endsWith("Builder"));
        return texts;
    }

    static void describe(ConfigEntry<?> entry) throws Exception {
        String key = entry.key();
        boolean perQuery = SQLConf$.MODULE$.containsConfigKey(key) && !SQLConf.isStaticConfigKey(key);
        String fallback = entry instanceof FallbackConfigEntry<?> linked ? linked.fallback().key() : "";
        boolean isFixed = entry.defaultValue().isDefined() && !entry.getClass().getName().endsWith("Function");
        String value = isFixed ? entry.defaultValueString() : null;
        print("entry", key, perQuery ? "query" : "startup", entry.isPublic() ? "public" : "internal", kind(entry),
            value == null ? "" : value, fallback, entry.version());
        for (Object alternative : items(entry.alternatives())) {
            print("alternative", alternative, key);
        }
        if (entry.prependedKey().isDefined()) {
            print("mention", entry.prependedKey().get());
        }
    }

    /** A converter is a chain of closures: checks of range and choice around one that parses the type. */
    static String kind(ConfigEntry<?> entry) throws Exception {
        Function1<String, ?> whole = entry.valueConverter();
        List<Object> captured = new ArrayList<>();
        capture(whole, captured);
        Function1<String, ?> parser = whole;
        for (Object part : captured) {
            if (part instanceof TypedConfigBuilder<?> builder) {
                parser = builder.converter();
            }
        }
        if (convert(whole, "") instanceof scala.collection.Seq || captured.stream().anyMatch(
                part -> part instanceof TypedConfigBuilder<?> builder
                    && convert(builder.converter(), "") instanceof scala.collection.Seq)) {
            return "list";
        }
        if (convert(whole, "no such value") != null) {
            return "text";
        }
        for (Object part : captured) {
            if (part instanceof TimeUnit unit) {
                return "time:" + unit.name().toLowerCase(Locale.ROOT);
            } else if (part instanceof ByteUnit unit) {
                return "bytes:" + unit.name().toLowerCase(Locale.ROOT);
            }
        }
        Object one = convert(parser, "1");
        if (convert(parser, "true") instanceof Boolean) {
            return "boolean";
        } else if (one instanceof Number && convert(parser, "1k") == null && convert(parser, "1s") == null) {
            return one instanceof Integer ? "int" : one instanceof Long ? "long" : "double";
        }
        for (Object part : captured) {
            Set<String> choices = choices(part);
            if (!choices.isEmpty() && choices.stream().allMatch(choice -> convert(whole, choice) != null)) {
                boolean anyCase = choices.stream().anyMatch(choice -> !otherCase(choice).equals(choice)
                    && !choices.contains(otherCase(choice)) && convert(whole, otherCase(choice)) != null);
                return (anyCase ? "choice:" : "exactly:") + String.join("|", choices);
            }
        }
        return "text";
    }

    static Set<String> choices(Object part) {
        List<?> values = part instanceof scala.collection.Set ? items(part)
            : part instanceof scala.Enumeration enumeration ? items(enumeration.values())
            : part instanceof Class<?> type && type.isEnum() ? Arrays.asList(type.getEnumConstants())
            : List.of();
        return values.stream().map(String::valueOf).collect(Collectors.toCollection(TreeSet::new));
    }

    static String otherCase(String text) {
        String upper = text.toUpperCase(Locale.ROOT);
        return upper.equals(text) ? text.toLowerCase(Locale.ROOT) : upper;
    }

    /** Collects what a closure holds, outermost first. */
    static void capture(Object part, List<Object> captured) throws Exception {
        captured.add(part);
        if (part instanceof TypedConfigBuilder<?> builder) {
            capture(builder.converter(), captured);
        } else if (part instanceof Function1 && !(part instanceof scala.collection.Iterable)) {
            for (Field field : part.getClass().getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                    capture(field.get(part), captured);
                }
            }
        }
    }

    /** What Spark makes of a value, or null if it refuses it. */
    static Object convert(Function1<String, ?> converter, String text) {
        try {
            Object value = converter.apply(text);
            return value instanceof scala.Some<?> some ? some.get() : value;
        } catch (Exception refused) {
            return null;
        }
    }

    /** A private field, whose name Scala may have prefixed with its owner's. */
    static Object field(Object owner, String name) throws Exception {
        for (Field field : owner.getClass().getDeclaredFields()) {
            if (field.getName().equals(name) || field.getName().endsWith("$$" + name)) {
                field.setAccessible(true);
                return field.get(owner);
            }
        }
        throw new NoSuchFieldException(name);
    }

    static List<Object> items(Object collection) {
        List<Object> items = new ArrayList<>();
        for (var each = ((scala.collection.Iterable<?>) collection).iterator(); each.hasNext(); ) {
            items.add(each.next());
        }
        return items;
    }

    static void print(Object... fields) {
        System.out.println(Arrays.stream(fields).map(field -> String.valueOf(field).replaceAll("[\t\r\n]", " "))
            .collect(Collectors.joining("\t")));
    }
}
