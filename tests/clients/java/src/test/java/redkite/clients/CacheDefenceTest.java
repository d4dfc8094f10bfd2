package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;

/** Hand-made defences against cache penetration, avalanche and stampede. */
class CacheDefenceTest extends SpringScenario {
  private static final int ROWS = 200;
  private static final String NO_ROW = "";
  private static final int FILTER_BITS = 8191;

  private final AtomicInteger queries = new AtomicInteger();

  @Test
  void cachedNullsShieldTheDatabaseUntilTheyExpire() throws Exception {
    assertThat(Crowd.collect(200, n -> read(ROWS))).containsOnly(NO_ROW);
    assertThat(queries).hasValue(1);

    redis.expire("item:" + ROWS, Duration.ofMillis(20));
    await().until(() -> !redis.hasKey("item:" + ROWS));
    read(ROWS);
    assertThat(queries).hasValue(2);
  }

  @Test
  void bitmapFilterPassesEveryRowAndFewStrangers() throws Exception {
    Crowd.run(
        ROWS, id -> filterBits(id).forEach(bit -> redis.opsForValue().setBit("ids", bit, true)));

    assertThat(Crowd.successes(ROWS, id -> mayExist(id))).isEqualTo(ROWS);
    assertThat(Crowd.successes(1000, n -> mayExist(ROWS + n))).isLessThan(10);
  }

  @Test
  void randomLifetimesSpreadExpiry() throws Exception {
    Crowd.run(ROWS, this::read);

    List<Long> lifetimes = Crowd.collect(ROWS, id -> redis.getExpire("item:" + id));

    assertThat(lifetimes).allMatch(seconds -> seconds > 500 && seconds <= 1200);
    assertThat(new HashSet<>(lifetimes)).hasSizeGreaterThan(ROWS / 2);
  }

  @Test
  void warmedCacheAnswersWithoutTheDatabase() throws Exception {
    var warmUp =
        new SessionCallback<Void>() {
          @Override
          public <K, V> Void execute(RedisOperations<K, V> boundToOneConnection) {
            for (int id = 0; id < ROWS; id++) {
              redis.opsForValue().set("item:" + id, "row " + id, MINUTE);
            }
            return null;
          }
        };
    assertThat(redis.executePipelined(warmUp)).hasSize(ROWS).containsOnly(true);

    Crowd.run(ROWS, id -> assertThat(read(id)).isEqualTo("row " + id));
    assertThat(queries).hasValue(0);
  }

  @Test
  void hotKeyRefreshedInPlaceIsNeverMissed() throws Exception {
    redis.opsForValue().set("item:1", "row 1");

    Crowd.run(
        500,
        n -> {
          if (n % 10 == 0) {
            redis.opsForValue().set("item:1", "row 1, edition " + n);
          }
          assertThat(read(1)).startsWith("row 1");
        });

    assertThat(queries).hasValue(0);
    assertThat(redis.getExpire("item:1")).isEqualTo(-1);
  }

  @Test
  void stampedeCausesOneQuery() throws Exception {
    assertThat(Crowd.collect(500, n -> read(1))).containsOnly("row 1");

    assertThat(queries).hasValue(1);
    assertThat(redis.hasKey("rebuild:1")).isFalse();
  }

  @Test
  void serverAndApplicationAgreeOnTheHitRate() throws Exception {
    Crowd.run(80, this::read);
    final long hitsBefore = statistic("keyspace_hits");
    final long missesBefore = statistic("keyspace_misses");

    Crowd.run(
        100,
        id -> {
          boolean hit = redis.opsForValue().get("item:" + id) != null;
          redis.opsForValue().increment(hit ? "hits" : "misses");
        });

    assertThat(statistic("keyspace_hits") - hitsBefore).isEqualTo(80);
    assertThat(statistic("keyspace_misses") - missesBefore).isEqualTo(20);
    assertThat(redis.opsForValue().multiGet(List.of("hits", "misses"))).containsExactly("80", "20");
  }

  /** Reads through the cache. On a miss one caller rebuilds while the others poll. */
  private String read(int id) throws InterruptedException {
    var rebuild = new Mutex(redis, "rebuild:" + id);
    String value;
    while ((value = redis.opsForValue().get("item:" + id)) == null) {
      if (rebuild.tryLock(MINUTE)) {
        loadIfAbsent(id);
        assertThat(rebuild.unlock()).isTrue();
      } else {
        Thread.sleep(2);
      }
    }
    return value;
  }

  private void loadIfAbsent(int id) throws InterruptedException {
    if (redis.hasKey("item:" + id)) {
      return;
    }
    queries.incrementAndGet();
    Thread.sleep(10); // A slow query lets the crowd gather.
    if (id < ROWS) {
      var lifetime = Duration.ofSeconds(ThreadLocalRandom.current().nextInt(600, 1200));
      redis.opsForValue().set("item:" + id, "row " + id, lifetime);
    } else {
      redis.opsForValue().set("item:" + id, NO_ROW, MINUTE);
    }
  }

  private static IntStream filterBits(int id) {
    return new Random(id).ints(4, 0, FILTER_BITS);
  }

  private static boolean mayExist(int id) {
    return filterBits(id).allMatch(bit -> redis.opsForValue().getBit("ids", bit));
  }

  private static long statistic(String name) {
    Properties stats =
        redis.execute((RedisCallback<Properties>) c -> c.serverCommands().info("stats"));
    return Long.parseLong(stats.getProperty(name));
  }
}
