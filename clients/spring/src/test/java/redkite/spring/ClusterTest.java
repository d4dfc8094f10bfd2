package redkite.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Runs on the clusters that tests/clients/test_languages.py starts. */
@EnabledIfEnvironmentVariable(
    named = "DRILLS_URL",
    matches = ".+",
    disabledReason = "needs `make test-clients CLIENTS=spring`")
class ClusterTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private static ConfigurableApplicationContext app;
  private static Redkite kite;
  private static Rows rows;

  @BeforeAll
  static void start() {
    app = startOn("SIX_NODES_PORT");
    kite = app.getBean(Redkite.class);
    rows = app.getBean(Rows.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void locksAndCachesOnSixNodes() throws Exception {
    exercise(app);
  }

  @Test
  void locksAndCachesOnOneNode() throws Exception {
    try (var alone = startOn("SINGLE_NODE_PORT")) {
      exercise(alone);
    }
  }

  @Test
  void holderAndWaiterFollowTheirLock() throws Exception {
    Future<Long> waiter;
    long token;
    try (Hold hold = kite.lock("k").acquire()) {
      token = hold.token();
      waiter = Crowd.start(() -> tokenOf(kite.lock("k")));
      for (String name : List.of("begin_reshard", "finish_reshard", "fail_over/k", "crash/k")) {
        drill("await_waiter/k");
        drill(name);
        drill("await_renewal/k");
        assertThat(hold.isLost()).isFalse();
        assertThat(waiter).isNotDone();
      }
      assertThat(kite.heldLocks("*")).containsExactly("k");
    }
    assertThat(waiter.get()).isGreaterThan(token);
    drill("restart");
  }

  @Test
  void noUpdateIsLostWhileLocksMove() throws Exception {
    // This keeps the slot on the move even while the lock is free.
    rows.put("{busy}", "anchor");
    var tokens = new CopyOnWriteArrayList<Long>();
    var inside = new Semaphore(1);
    var isStopped = new AtomicBoolean();
    Crowd.Task<Object> work =
        n -> {
          while (!isStopped.get()) {
            try (Hold hold = kite.lock("{busy}").acquire()) {
              assertThat(inside.tryAcquire()).as("one holder at a time").isTrue();
              tokens.add(hold.token());
              Thread.sleep(2);
              inside.release();
            }
          }
          return null;
        };
    Future<?> workers = Crowd.start(() -> Crowd.run(4, work));
    try {
      for (String name : List.of("begin_reshard", "finish_reshard", "restart")) {
        int goal = tokens.size() + 8;
        await().atMost(PATIENCE).until(() -> tokens.size() >= goal || workers.isDone());
        drill(name);
      }
    } finally {
      isStopped.set(true);
    }
    workers.get();
    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void loadThatReshardInterruptsStoresNoOldRow() throws Exception {
    rows.put("{row}:anchor", "anchor");
    Object loaded =
        rows.plain(
            "{row}",
            () -> {
              drill("begin_reshard");
              rows.evict("{row}");
              return "old";
            });
    assertThat(loaded).isEqualTo("old");
    assertThat(rows.plain("{row}", () -> "new")).isEqualTo("new");
    drill("finish_reshard");
    assertThat(rows.plain("{row}", () -> "loaded again")).isEqualTo("new");
  }

  private static ConfigurableApplicationContext startOn(String portVariable) {
    String node = Server.HOST + ":" + System.getenv(portVariable);
    return Apps.start(
        Rows.class, "spring.data.redis.cluster.nodes=" + node, "redkite.cache.lease=1h");
  }

  private static void exercise(ConfigurableApplicationContext app) throws Exception {
    Redkite kite = app.getBean(Redkite.class);
    Rows rows = app.getBean(Rows.class);
    final StringRedisTemplate redis = app.getBean(StringRedisTemplate.class);
    rows.evictAll();
    var loads = new AtomicInteger();
    Crowd.run(48, n -> rows.plain("" + n % 12, loads::incrementAndGet));
    assertThat(loads).hasValue(12);

    try (Hold one = kite.lock("rows::lock").acquire();
        Hold read = kite.readWriteLock("b").readLock().acquire();
        Hold permit = kite.semaphore("c", 1).acquire();
        Hold both = kite.multiLock("{d}1", "{d}2").acquire()) {
      assertThat(kite.heldLocks("*")).containsExactly("b", "c", "rows::lock", "{d}1", "{d}2");
      assertThat(Crowd.start(kite.lock("{d}2")::tryLock).get()).isFalse();

      ((RedisCache) app.getBean(CacheManager.class).getCache("rows")).clear("?");
      assertThat(redis.keys("rows::*")).containsOnly("rows::10", "rows::11", "rows::lock");
      rows.evictAll();
      assertThat(redis.keys("rows::*")).containsOnly("rows::lock");
    }
    assertThat(kite.heldLocks("*")).isEmpty();
    assertThatThrownBy(() -> kite.multiLock("a", "b")).hasMessageContaining("share a {tag}");
  }

  private static long tokenOf(FencedLock lock) {
    try (Hold hold = lock.acquire()) {
      return hold.token();
    }
  }

  /** Returns when it is over. The drills are in tests/support/drills.py. */
  private static void drill(String name) throws IOException {
    URI.create(System.getenv("DRILLS_URL") + "/" + name).toURL().openStream().close();
  }
}
