//! The frames of a stack, and whose code each is in.

use crate::failure::trace::Frame;

/// Packages of the JVM, of Spark, and of what Spark jobs commonly run on.
const JVM_LIBRARIES: &str = "java. javax. jdk. sun. com.sun. jakarta. scala. kotlin. kotlinx. groovy. clojure. py4j. \
    org.apache. org.sparkproject. org.spark_project. org.codehaus. org.json4s. org.slf4j. org.eclipse. org.glassfish. \
    org.xerial. org.datanucleus. org.postgresql. org.mariadb. org.sqlite. org.h2. org.mongodb. org.bson. org.joda. \
    org.elasticsearch. org.opensearch. org.springframework. org.scalatest. org.junit. org.antlr. org.yaml. org.rocksdb. \
    com.google. com.fasterxml. com.esotericsoftware. com.twitter. com.amazon. com.amazonaws. com.microsoft. com.azure. \
    com.databricks. com.mysql. com.mongodb. com.datastax. com.typesafe. com.univocity. com.zaxxer. com.jolbox. \
    com.github.luben. com.ctc. com.ibm. com.teradata. com.clickhouse. software.amazon. oracle. net.snowflake. \
    net.razorvine. net.jpountz. io.netty. io.delta. io.grpc. io.fabric8. io.vertx. io.circe. io.confluent. \
    io.openlineage. okhttp3. okio. akka. cats. zio. breeze. shaded. scopt. picocli. pureconfig.";

const PYTHON_LIBRARIES: [&str; 12] = [
    "/shipped/dependencies-",
    "sparkrig-dependencies/",
    "site-packages",
    "dist-packages",
    "pyspark.zip",
    "/py4j/",
    "/python/pyspark/",
    "/pyspark/sql/",
    "/lib/python2.",
    "/lib/python3",
    "/lib64/python3",
    "\\Lib\\",
];

/// `at java.base/a.b.Class.method(File.java:12) ~[a.jar:1]`. The line is 0 where it is not known.
pub fn of_jvm(text: &str) -> Option<Frame> {
    let (name, rest) = text.strip_prefix("at ")?.split_once('(')?;
    if name.contains(' ') || !name.contains('.') {
        return None;
    }
    let (place, _) = rest.split_once(')')?;
    let (file, line) = place.split_once(':').unwrap_or((place, ""));
    let function = name.rsplit('/').next()?;
    Some(Frame { file: file.to_owned(), line: line.parse().unwrap_or(0), function: function.to_owned(), code: None })
}

/// `File "app.py", line 3, in main`. That of a syntax error has no function.
pub fn of_python(text: &str) -> Option<Frame> {
    let (file, rest) = text.strip_prefix("File \"")?.split_once("\", line ")?;
    let (line, function) = rest.split_once(", in ").unwrap_or((rest, ""));
    Some(Frame { file: file.to_owned(), line: line.parse().ok()?, function: function.to_owned(), code: None })
}

/// `3 (count at app.py:9) with 2 output partitions`. A thread pool's or Py4J's own line is of no use.
pub fn of_call_site(text: &str) -> Option<Frame> {
    let (file, line) = text.split_once(" at ")?.1.split_once(") with ")?.0.rsplit_once(':')?;
    let frame = Frame { file: file.to_owned(), line: line.parse().ok()?, ..Frame::default() };
    let is_javas = ["Future", "Thread", "Accessor", "Executors"].iter().any(|name| file.contains(name));
    (frame.line > 0 && !is_javas && may_be_users_python(&frame)).then_some(frame)
}

pub fn may_be_users_jvm(frame: &Frame) -> bool {
    let is_library = JVM_LIBRARIES.split(' ').any(|package| frame.function.starts_with(package));
    let is_example = frame.function.starts_with("org.apache.spark.examples.");
    frame.line > 0 && frame.file.contains('.') && (!is_library || is_example)
}

pub fn may_be_users_python(frame: &Frame) -> bool {
    let is_compiled = [".pyx", ".pxi", ".c"].iter().any(|end| frame.file.ends_with(end));
    !frame.file.starts_with('<') && !is_compiled && !PYTHON_LIBRARIES.iter().any(|folder| frame.file.contains(folder))
}
