package redkite.clients;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RMapCache;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RSemaphore;
import org.redisson.api.RateType;
import org.redisson.api.map.event.EntryCreatedListener;

/** Redisson's semaphore, filter, limiter and expiring map. */
class RedissonObjectTest extends RedissonScenario {
  @Test
  void semaphoreBoundsConcurrency() throws Exception {
    RSemaphore semaphore = redisson.getSemaphore("seats");
    assertThat(semaphore.trySetPermits(3)).isTrue();
    assertThat(Crowd.successes(20, n -> semaphore.tryAcquire())).isEqualTo(3);
    semaphore.release(3);

    var seated = new AtomicInteger();
    Crowd.run(
        60,
        n -> {
          semaphore.acquire();
          assertThat(seated.incrementAndGet()).isLessThanOrEqualTo(3);
          Thread.sleep(2);
          seated.decrementAndGet();
          semaphore.release();
        });
    assertThat(semaphore.availablePermits()).isEqualTo(3);
  }

  @Test
  void bloomFilterPassesEveryMemberAndFewStrangers() throws Exception {
    RBloomFilter<String> filter = redisson.getBloomFilter("filter");
    assertThat(filter.tryInit(500, 0.01)).isTrue();

    Crowd.run(500, n -> filter.add("member" + n));

    assertThat(Crowd.successes(500, n -> filter.contains("member" + n))).isEqualTo(500);
    assertThat(Crowd.successes(500, n -> filter.contains("stranger" + n))).isLessThan(25);
    assertThat(filter.count()).isBetween(450L, 550L);
  }

  @Test
  void rateLimiterAdmitsItsRateAndThenRefills() throws Exception {
    RRateLimiter hourly = redisson.getRateLimiter("hourly");
    hourly.trySetRate(RateType.OVERALL, 10, Duration.ofHours(1));
    assertThat(Crowd.successes(100, n -> hourly.tryAcquire())).isEqualTo(10);
    assertThat(hourly.availablePermits()).isZero();

    RRateLimiter brisk = redisson.getRateLimiter("brisk");
    brisk.trySetRate(RateType.OVERALL, 2, Duration.ofMillis(50));
    assertThat(Crowd.successes(6, n -> brisk.tryAcquire(Patience.LIMIT))).isEqualTo(6);
  }

  @Test
  void mapCacheExpiresEntriesAndAnnouncesNewOnes() throws Exception {
    RMapCache<String, Integer> map = redisson.getMapCache("map");
    var created = new ConcurrentLinkedQueue<String>();
    map.addListener((EntryCreatedListener<String, Integer>) event -> created.add(event.getKey()));

    assertThat(Crowd.successes(20, n -> map.fastPutIfAbsent("lasting", 1, 60, SECONDS)))
        .isEqualTo(1);
    map.put("brief", 2, 50, MILLISECONDS);

    await().until(() -> !map.containsKey("brief") && created.size() >= 2);
    assertThat(map.readAllMap()).isEqualTo(Map.of("lasting", 1));
    assertThat(map.remainTimeToLive("lasting")).isBetween(1L, 60_000L);
    assertThat(created).containsExactlyInAnyOrder("lasting", "brief");
  }
}
