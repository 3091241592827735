import java.lang.management.ManagementFactory;
import java.util.Collections;

/** Prints all that the class archive must leave as it was. */
public class Surroundings {
  public static void main(String[] arguments) throws Exception {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    for (String name : new String[] {"", "log4j2.properties", "hive-site.xml", "core-default.xml", "META-INF/MANIFEST.MF"}) {
      System.out.println(name + " " + Collections.list(loader.getResources(name)));
    }
    for (String name : new String[] {"Surroundings", "org.apache.spark.SparkConf", "org.slf4j.Logger"}) {
      System.out.println(loader.loadClass(name).getProtectionDomain().getCodeSource());
    }
    org.slf4j.LoggerFactory.getLogger("job").error("logged");
    System.out.println(Runtime.getRuntime().maxMemory() + " " + ManagementFactory.getMemoryManagerMXBeans().size());
    new ProcessBuilder("sh", "-c", "env | sort").inheritIO().start().waitFor();
  }
}
