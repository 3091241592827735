public class Heap {
    /**
     * Asks for 1.1 GB. Where that fails, the JVM signals itself. The task then waits for the end, so that the driver
     * hears of the signal, and never of the error.
     */
    public static int fill() throws InterruptedException {
        try {
            return new byte[1_100_000_000].length;
        } catch (OutOfMemoryError error) {
            Thread.sleep(600_000);
            throw error;
        }
    }
}
