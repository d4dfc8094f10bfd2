package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;

/** Spring's cache annotations over RedisCacheManager. */
class SpringCacheTest extends SpringScenario {
  private static final AtomicInteger LOADS = new AtomicInteger();

  private AnnotationConfigApplicationContext context;
  private Catalogue catalogue;

  static class Catalogue {
    @Cacheable("titles")
    String title(int id) {
      LOADS.incrementAndGet();
      return id < 0 ? null : "title " + id;
    }

    @CacheEvict(cacheNames = "titles", beforeInvocation = true)
    void forget(int id) {}

    @CacheEvict(cacheNames = "titles", allEntries = true)
    void forgetAll() {}
  }

  @Configuration
  @EnableCaching
  static class Application {
    @Bean
    CacheManager cacheManager() {
      var entries = RedisCacheConfiguration.defaultCacheConfig().entryTtl(MINUTE);
      return RedisCacheManager.builder(connections).cacheDefaults(entries).build();
    }
  }

  @BeforeEach
  void start() {
    LOADS.set(0);
    context = new AnnotationConfigApplicationContext(Application.class, Catalogue.class);
    catalogue = context.getBean(Catalogue.class);
  }

  @AfterEach
  void stop() {
    context.close();
  }

  @Test
  void loadsValuesAndNullsOnce() throws Exception {
    catalogue.title(7);
    catalogue.title(-1);
    awaitEntries(2);

    assertThat(Crowd.collect(100, n -> catalogue.title(7))).containsOnly("title 7");
    assertThat(Crowd.collect(100, n -> catalogue.title(-1))).containsOnlyNulls();
    assertThat(LOADS).hasValue(2);
    assertThat(redis.getExpire("titles::7")).isBetween(1L, 60L);
  }

  @Test
  void evictsOneEntryOrAll() throws Exception {
    redis.opsForValue().set("unrelated", "kept");
    Crowd.run(50, catalogue::title);
    awaitEntries(50);

    catalogue.forget(7);
    awaitEntries(49);
    assertThat(redis.hasKey("titles::7")).isFalse();

    catalogue.forgetAll();
    awaitEntries(0);
    assertThat(redis.hasKey("unrelated")).isTrue();
  }

  // On Lettuce the cache writes in the background.
  private static void awaitEntries(int count) {
    await().until(() -> redis.keys("titles::*").size() == count);
  }
}
