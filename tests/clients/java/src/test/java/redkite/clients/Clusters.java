package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** The clusters that the pytest driver started. */
enum Clusters {
  SINGLE_NODE,
  SIX_NODES;

  private static final List<String> COUNTERS =
      IntStream.range(0, 12).mapToObj(number -> "counter:" + number).toList();

  /** Gives the host and port of one node. */
  String address() {
    return Servers.HOST + ":" + System.getenv(name() + "_PORT");
  }

  /**
   * Counts on the six nodes through a reshard and a failover, in which no call may fail, be lost or
   * be repeated. Then the counts must be readable again after a crash.
   */
  static void assertCarriesOn(ToLongFunction<String> increment, ToLongFunction<String> read)
      throws Exception {
    var rounds = new AtomicLong();
    var isStopped = new AtomicBoolean();
    var writer =
        new FutureTask<>(
            () -> {
              for (; !isStopped.get(); rounds.incrementAndGet()) {
                for (String key : COUNTERS) {
                  assertThat(increment.applyAsLong(key)).isEqualTo(rounds.get() + 1);
                }
                Thread.sleep(5);
              }
              return null;
            });
    new Thread(writer).start();
    try {
      for (String name : List.of("begin_reshard", "finish_reshard", "fail_over/counter:0")) {
        awaitTwoRounds(rounds, writer);
        drill(name);
      }
      awaitTwoRounds(rounds, writer);
    } finally {
      isStopped.set(true);
    }
    writer.get();

    drill("crash/counter:0");
    await()
        .ignoreExceptions()
        .until(() -> COUNTERS.stream().allMatch(key -> read.applyAsLong(key) == rounds.get()));
    drill("restart");
  }

  private static void awaitTwoRounds(AtomicLong rounds, FutureTask<?> writer) {
    long goal = rounds.get() + 2;
    await().until(() -> rounds.get() >= goal || writer.isDone());
  }

  /** Returns when it is over. The drills are in tests/support/drills.py. */
  private static void drill(String name) throws IOException {
    URI.create(System.getenv("DRILLS_URL") + "/" + name).toURL().openStream().close();
  }
}
