package redkite.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.cache.CacheStatistics;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

class CacheTest {
  private static final String TEN_MINUTES = "spring.cache.redis.time-to-live=10m";
  private static final Callable<Object> NO_LOAD = () -> "an unexpected load";

  private static Server server;
  private static ConfigurableApplicationContext app;
  private static Rows rows;

  private final AtomicInteger loads = new AtomicInteger();

  /** With these times, a stranded waiter makes its test time out. */
  @BeforeAll
  static void start() throws Exception {
    server = Server.redkite();
    app =
        Apps.start(
            Rows.class,
            server.url(),
            TEN_MINUTES,
            "redkite.cache.lease=1h",
            "redkite.cache.max-wait=1h",
            "spring.cache.redis.enable-statistics=true");
    rows = app.getBean(Rows.class);
  }

  @AfterAll
  static void stop() throws Exception {
    app.close();
    server.close();
  }

  @BeforeEach
  void emptyTheServer() {
    server.commands().flushall();
  }

  @ParameterizedTest
  @EnumSource
  void stampedeCausesOneLoad(Rows.Style style) throws Exception {
    assertThat(Crowd.run(32, n -> style.read(rows, "1", () -> slowly(100)))).containsOnly("row 1");
    assertThat(loads).hasValue(1);
  }

  @ParameterizedTest
  @EnumSource
  void changeDuringLoadKeepsTheOldRowOut(Rows.Style style) throws Exception {
    for (Runnable change : List.<Runnable>of(rows::evictAll, () -> rows.evict("1"))) {
      assertThat(style.read(rows, "1", Executors.callable(change, "old"))).isEqualTo("old");
      assertThat(server.commands().dbsize()).isZero();
    }
    style.read(rows, "1", Executors.callable(() -> rows.put("1", "new"), "old"));
    assertThat(style.read(rows, "1", NO_LOAD)).isEqualTo("new");
  }

  @ParameterizedTest
  @EnumSource
  void loaderThatThrowsStrandsNobody(Rows.Style style) throws Exception {
    Callable<Object> failsOnce =
        () -> {
          if (slowly(100).equals("row 1")) {
            throw new IOException("the database is down");
          }
          return "row";
        };
    List<Object> results =
        Crowd.run(
            8,
            n -> {
              try {
                return style.read(rows, "1", failsOnce);
              } catch (IOException | ExecutionException failure) {
                return "failed";
              }
            });
    assertThat(results).containsOnly("row", "failed").containsOnlyOnce("failed");
    assertThat(loads).hasValue(2);
  }

  @Test
  void loaderThatStoresNothingStrandsNobody() throws Exception {
    assertThat(Crowd.run(8, n -> rows.plain("1", () -> "unwanted"))).containsOnly("unwanted");
    assertThat(server.commands().dbsize()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void nullIsCachedBriefly(Rows.Style style) throws Exception {
    assertThat(style.read(rows, "1", () -> null)).isNull();
    assertThat(server.commands().pttl("rows::1")).isBetween(1L, 30_000L);
    assertThat(rows.plain("1", NO_LOAD)).isNull();
  }

  @Test
  void hitDoesNotWaitBehindSlowMisses() throws Exception {
    rows.put("hot", "row");
    var finish = new CompletableFuture<Object>();
    double busyBefore = server.info("cache_busy_replies");
    final var slow = Crowd.start(() -> Crowd.run(16, n -> rows.plain("slow", finish::get)));
    await().until(() -> server.info("cache_busy_replies") >= busyBefore + 15);
    assertThat(rows.plain("hot", NO_LOAD)).isEqualTo("row");
    finish.complete("late");
    assertThat(slow.get()).containsOnly("late");
  }

  @Test
  void loaderMayReadItsOwnKey() throws Exception {
    rows.plain("1", () -> rows.sync("1", () -> rows.plain("1", () -> "inner")) + " and outer");
    assertThat(rows.plain("1", NO_LOAD)).isEqualTo("inner and outer");
  }

  @Test
  void lookupByHandTakesNoTicket() throws Exception {
    rows.plain(
        "1",
        () -> cache(app).get("2") + " " + Crowd.start(() -> rows.plain("2", () -> "row")).get());
    assertThat(rows.plain("1", NO_LOAD)).isEqualTo("null row");
    assertThat(cache(app).putIfAbsent("2", "other").get()).isEqualTo("row");
    assertThat(cache(app).evictIfPresent("2")).isTrue();
    assertThat(cache(app).putIfAbsent("2", "other")).isNull();
  }

  @Test
  void monoIsCachedAndHoldsNoTicketWhileUnsubscribed() {
    rows.mono("1", NO_LOAD);
    assertThat(rows.mono("1", () -> "row").block()).isEqualTo("row");
    assertThat(rows.mono("1", NO_LOAD).block()).isEqualTo("row");
  }

  @Test
  void jitterOnlyShortensTtls() throws Exception {
    Crowd.run(40, n -> n % 2 == 0 ? rows.plain("" + n, () -> n) : rows.put("" + n, n));
    var ttls = server.commands().keys("*").stream().map(server.commands()::ttl).toList();
    assertThat(ttls).hasSize(40).allMatch(seconds -> seconds > 500 && seconds <= 600);
    assertThat(Set.copyOf(ttls)).hasSizeGreaterThan(10);
  }

  @Test
  void clearingSparesLocks() {
    try (Hold hold = app.getBean(Redkite.class).lock("rows::1:lock").acquire()) {
      rows.put("1:a", "row");
      rows.put("2", "row");
      cache(app).clear("?:*");
      assertThat(server.commands().keys("*")).containsOnly("rows::2", "rows::1:lock");
      rows.evictAll();
      assertThat(server.commands().keys("*")).containsOnly("rows::1:lock");
    }
  }

  @Test
  void sharesEntriesWithSpringsOwnCache() throws Exception {
    var writer =
        RedisCacheWriter.create(
            app.getBean(RedisConnectionFactory.class), options -> options.immediateWrites());
    Cache stock = RedisCacheManager.builder(writer).build().getCache("rows");
    byte[] bytes = {0, -1, '\r', '\n'};
    stock.put("bytes", bytes);
    stock.put("null", null);
    assertThat(rows.plain("bytes", NO_LOAD)).isEqualTo(bytes);
    assertThat(rows.sync("null", NO_LOAD)).isNull();
    rows.plain("ключ", () -> bytes);
    assertThat(stock.get("ключ", byte[].class)).isEqualTo(bytes);
  }

  @Test
  void keepsSpringsStatistics() throws Exception {
    cache(app).clearStatistics();
    Crowd.run(4, n -> rows.plain("1", () -> "row"));
    assertThat(cache(app).getStatistics())
        .extracting(CacheStatistics::getHits, CacheStatistics::getMisses, CacheStatistics::getPuts)
        .containsExactly(3L, 1L, 1L);
  }

  @Test
  void servesHitsWhileWritesAreRefused() throws Exception {
    rows.put("1", "row");
    server.commands().configSet("min-replicas-to-write", "1");
    try {
      assertThat(rows.plain("1", NO_LOAD)).isEqualTo("row");
      assertThat(rows.plain("2", () -> "loaded")).isEqualTo("loaded");
    } finally {
      server.commands().configSet("min-replicas-to-write", "0");
    }
  }

  @Test
  void loadThatOutlastsItsLeaseIsStored() throws Exception {
    try (var hasty = Apps.start(Rows.class, server.url(), "redkite.cache.lease=200ms")) {
      Rows own = hasty.getBean(Rows.class);
      var secondLoad = new CompletableFuture<Object>();
      Future<Object> slow = Crowd.start(() -> own.plain("1", secondLoad::get));
      await().until(() -> server.info("cache_tickets") == 1);
      own.plain("1", () -> secondLoad.complete("slow") ? "after " + slow.get() : null);
      assertThat(own.plain("1", NO_LOAD)).isEqualTo("slow");
      assertThat(server.commands().ttl("rows::1")).as("no TTL was configured").isEqualTo(-1);
    }
  }

  @Test
  void oneCallerRefreshesEarlyAndFailureServesTheOldValue() throws Exception {
    try (var eager =
        Apps.start(Rows.class, server.url(), TEN_MINUTES, "redkite.cache.refresh.rows=5m")) {
      Rows own = eager.getBean(Rows.class);
      for (Rows.Style style : List.of(Rows.Style.PLAIN, Rows.Style.SYNC)) {
        own.put("1", "old");
        server.commands().expire("rows::1", 200);
        assertThat(style.read(own, "1", () -> "".substring(1))).isEqualTo("old");
        Callable<Object> meanwhile = () -> Crowd.start(() -> style.read(own, "1", NO_LOAD)).get();
        assertThat(style.read(own, "1", () -> "after " + meanwhile.call())).isEqualTo("after old");
        assertThat(style.read(own, "1", NO_LOAD)).isEqualTo("after old");
      }
    }
  }

  /** A manager of the application's own, with a serializer, transactions and a time to idle. */
  @Import(Rows.class)
  static class OwnManager {
    @Bean
    CacheManager cacheManager(RedisConnectionFactory factory) {
      var defaults =
          RedisCacheConfiguration.defaultCacheConfig()
              .serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.string()))
              .entryTtl(Duration.ofMinutes(10))
              .enableTimeToIdle();
      return RedisCacheManager.builder(factory).cacheDefaults(defaults).transactionAware().build();
    }
  }

  @Test
  void defendsTheApplicationsOwnManagerThroughTransactions() throws Exception {
    try (var custom = Apps.start(OwnManager.class, server.url())) {
      Rows own = custom.getBean(Rows.class);
      TransactionSynchronizationManager.initSynchronization();
      try {
        own.plain("kept", () -> "row");
        own.plain("stale", () -> "old");
        own.plain("stale", () -> "old again");
        assertThat(server.commands().dbsize()).isZero();
        server.commands().del("rows::stale");
        TransactionSynchronizationUtils.triggerAfterCommit();
        TransactionSynchronizationUtils.triggerAfterCompletion(
            TransactionSynchronization.STATUS_COMMITTED);
      } finally {
        TransactionSynchronizationManager.clearSynchronization();
      }
      assertThat(server.commands().keys("*")).containsOnly("rows::kept");
      assertThat(server.commands().get("rows::kept")).isEqualTo("row");

      server.commands().expire("rows::kept", 200);
      assertThat(own.plain("kept", NO_LOAD)).isEqualTo("row");
      await().until(() -> server.commands().ttl("rows::kept") > 200);
    }
  }

  private String slowly(long millis) throws InterruptedException {
    int number = loads.incrementAndGet();
    Thread.sleep(millis);
    return "row " + number;
  }

  private static RedisCache cache(ConfigurableApplicationContext app) {
    return (RedisCache) app.getBean(CacheManager.class).getCache("rows");
  }
}
