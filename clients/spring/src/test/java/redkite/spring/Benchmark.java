package redkite.spring;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * The starter on redkite beside Redisson and Spring's own RedisCache on Redis. It is no test, so
 * only {@code make bench-spring} runs it. docs/performance.md has the method.
 */
class Benchmark {
  private static final int ROUNDS = 5;
  private static final Duration ROUND = Duration.ofSeconds(1);
  private static final Duration WARM_UP = Duration.ofSeconds(3);
  private static final int THREADS = 16;

  /** One operation. It gives how long it waited, in nanoseconds. */
  private interface Operation {
    long run(int thread) throws Exception;
  }

  private record Side(Server server, Operation operation) {}

  private record Round(double seconds, double serverCpu, double clientCpu, long[] waits) {
    double perSecond() {
      return waits.length / seconds;
    }

    double perServerCpuSecond() {
      return waits.length / serverCpu;
    }

    double serverMicros() {
      return 1e6 * serverCpu / waits.length;
    }

    double totalMicros() {
      return 1e6 * (serverCpu + clientCpu) / waits.length;
    }

    double waitMillis(double quantile) {
      return waits[(int) (quantile * (waits.length - 1))] / 1e6;
    }
  }

  private record Comparison(List<Round> ours, List<Round> theirs) {
    void print(String row, String target, Function<Round, Double> figure) {
      double our = median(ours, figure);
      double their = median(theirs, figure);
      System.out.printf(
          "| %s | %,.2f | %,.2f | %.2f | %s |%n", row, our, their, our / their, target);
    }

    private static double median(List<Round> rounds, Function<Round, Double> figure) {
      return rounds.stream().map(figure).sorted().toList().get(rounds.size() / 2);
    }
  }

  @Test
  @Timeout(300)
  void compare() throws Exception {
    try (Server redkite = Server.redkite();
        Server redis = Server.redis();
        var starter = Apps.start(Rows.class, redkite.url());
        var secondStarter = Apps.start(Apps.Bare.class, redkite.url());
        var stock = Apps.start(Rows.class, redis.url(), "redkite.enabled=false")) {
      List<Redkite> kites =
          List.of(starter.getBean(Redkite.class), secondStarter.getBean(Redkite.class));
      List<RedissonClient> redissons = List.of(redisson(redis), redisson(redis));
      System.out.println("| Row | Starter | Peer | Ratio | Target |\n|---|--:|--:|--:|---|");

      Comparison alone =
          measure(
              new Side(redkite, n -> cycle(kites.get(n % 2).lock("own" + n))),
              new Side(redis, n -> cycle(redissons.get(n % 2).getLock("own" + n))));
      alone.print(
          "Uncontended cycles per server CPU-second", "3 or more", Round::perServerCpuSecond);
      alone.print("Uncontended cycles per second", "", Round::perSecond);

      Comparison contended =
          measure(
              new Side(redkite, n -> cycle(kites.get(n % 2).lock("hot"))),
              new Side(redis, n -> cycle(redissons.get(n % 2).getLock("hot"))));
      contended.print("Contended hand-overs per second", "3 or more", Round::perSecond);
      contended.print("Contended wait, p99, ms", "0.1 or less", round -> round.waitMillis(0.99));
      contended.print("Contended wait, median, ms", "", round -> round.waitMillis(0.5));
      redissons.forEach(RedissonClient::shutdown);

      Comparison hits = measure(new Side(redkite, hit(starter)), new Side(redis, hit(stock)));
      hits.print("Cache hit, client and server CPU, us", "1 or less", Round::totalMicros);
      hits.print("Cache hit, server CPU, us", "", Round::serverMicros);
      hits.print("Cache hits per second", "", Round::perSecond);
    }
  }

  private static RedissonClient redisson(Server server) {
    var config = new Config();
    config.useSingleServer().setAddress("redis://" + Server.HOST + ":" + server.port);
    return Redisson.create(config);
  }

  private static long cycle(Lock lock) {
    long start = System.nanoTime();
    lock.lock();
    long waited = System.nanoTime() - start;
    lock.unlock();
    return waited;
  }

  private static Operation hit(ConfigurableApplicationContext app) {
    Rows rows = app.getBean(Rows.class);
    String row = "x".repeat(200);
    return thread -> {
      rows.plain("row" + thread, () -> row);
      return 0;
    };
  }

  /** The sides take turns, so that a drift of the machine falls on both. */
  private static Comparison measure(Side ours, Side theirs) throws Exception {
    run(ours, WARM_UP);
    run(theirs, WARM_UP);
    var comparison = new Comparison(new ArrayList<>(), new ArrayList<>());
    for (int round = 0; round < ROUNDS; round++) {
      comparison.ours().add(run(ours, ROUND));
      comparison.theirs().add(run(theirs, ROUND));
    }
    return comparison;
  }

  private static Round run(Side side, Duration length) throws Exception {
    double serverBefore = serverCpu(side.server());
    double clientBefore = clientCpu();
    long start = System.nanoTime();
    Deadline end = Deadline.after(length);
    List<LongStream> waits =
        Crowd.run(
            THREADS,
            thread -> {
              LongStream.Builder own = LongStream.builder();
              while (!end.hasPassed()) {
                own.add(side.operation().run(thread));
              }
              return own.build();
            });
    return new Round(
        (System.nanoTime() - start) / 1e9,
        serverCpu(side.server()) - serverBefore,
        clientCpu() - clientBefore,
        waits.stream().flatMapToLong(own -> own).sorted().toArray());
  }

  private static double serverCpu(Server server) {
    return server.info("used_cpu_user") + server.info("used_cpu_sys");
  }

  private static double clientCpu() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }
}
