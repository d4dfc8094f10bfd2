package redkite.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.StringUtils;

/** One instance of a service with 64 threads. Files in a shared folder are its database. */
final class Instance implements AutoCloseable {
  static final int THREADS = 64;

  /** What the threads can be told to do. */
  enum Job {
    NOTHING,
    READ_HOT_KEY,
    NEST_LOCKS_AND_CACHES,
    INCREMENT_UNTIL_STOPPED,
    INCREMENT_ONCE
  }

  private final ConfigurableApplicationContext app;
  private final Redkite kite;
  private final Rows rows;
  private final Path folder;

  Instance(Path folder, String... properties) {
    this.folder = folder;
    // After the usual lease, a load that a busy machine holds up would rightly be started again.
    String[] patient = StringUtils.addStringToArray(properties, "redkite.cache.lease=1m");
    app = Apps.start(Rows.class, patient);
    kite = app.getBean(Redkite.class);
    rows = app.getBean(Rows.class);
  }

  /** Runs each job named on standard input, and prints its result. */
  public static void main(String[] arguments) throws Exception {
    String[] properties = Arrays.copyOfRange(arguments, 1, arguments.length);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (var instance = new Instance(Path.of(arguments[0]), properties)) {
      for (String job = input.readLine(); job != null; job = input.readLine()) {
        System.out.println("done " + instance.run(Job.valueOf(job)));
      }
    }
  }

  Redkite kite() {
    return kite;
  }

  /** Gives the number of reads or increments made. */
  int run(Job job) throws Exception {
    return Crowd.run(THREADS, n -> runOnThread(job, n)).stream().mapToInt(count -> count).sum();
  }

  private int runOnThread(Job job, int thread) throws Exception {
    switch (job) {
      case READ_HOT_KEY -> {
        Rows.Style style = Rows.Style.values()[thread % Rows.Style.values().length];
        assertThat(style.read(rows, "hot", () -> load("hot"))).isEqualTo("hot");
      }
      case NEST_LOCKS_AND_CACHES -> {
        String id = "nested" + thread % 8;
        try (Hold outer = kite.lock("lock:" + thread % 16).acquire()) {
          rows.plain(id, () -> increment() + ":" + rows.sync("inner", () -> load("inner")));
        }
      }
      case INCREMENT_UNTIL_STOPPED -> {
        int increments = 0;
        for (; !Files.exists(folder.resolve("stop")); increments++) {
          increment();
        }
        return increments;
      }
      case INCREMENT_ONCE -> increment();
      default -> {
        return 0;
      }
    }
    return 1;
  }

  /** Reads and then writes, so it loses updates unless the lock works. */
  private int increment() throws Exception {
    try (Hold hold = kite.lock("lock:counter").acquire()) {
      Path counter = folder.resolve("counter");
      int next = Integer.parseInt(Files.readString(counter)) + 1;
      Thread.sleep(1);
      Files.writeString(counter, "" + next, StandardOpenOption.WRITE);
      return next;
    }
  }

  private String load(String id) throws Exception {
    Files.writeString(folder.resolve("loads"), id + "\n", StandardOpenOption.APPEND);
    Thread.sleep(500);
    return id;
  }

  @Override
  public void close() {
    app.close();
  }
}
