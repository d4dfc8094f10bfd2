package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.session.Session;
import org.springframework.session.SessionRepository;
import org.springframework.session.data.redis.RedisSessionRepository;

/** For bench/applications.py. Its name keeps it out of the usual test run. */
class Workloads {
  private final LettuceConnectionFactory connections =
      new LettuceConnectionFactory(Servers.HOST, Servers.port(0));

  @BeforeEach
  void connect() {
    connections.start();
  }

  @AfterEach
  void disconnect() {
    connections.destroy();
  }

  /** A job reads an entry of 700 bytes. One in ten misses, and stores it. */
  @Test
  void cache() throws Exception {
    var entries = RedisCacheConfiguration.defaultCacheConfig().entryTtl(Duration.ofHours(1));
    var manager = RedisCacheManager.builder(connections).cacheDefaults(entries).build();
    Cache cache = manager.getCache("products");
    measure(
        100_000,
        n -> {
          int id = n % 10 == 0 ? n + 1000 : n % 1000;
          assertThat(cache.get(id, () -> "%0700d".formatted(id))).hasSize(700);
        });
  }

  /** A job is what a web request does: it loads a session, changes it and saves it. */
  @Test
  void session() throws Exception {
    var template = new RedisTemplate<String, Object>();
    template.setKeySerializer(RedisSerializer.string());
    template.setHashKeySerializer(RedisSerializer.string());
    template.setConnectionFactory(connections);
    template.afterPropertiesSet();
    visit(new RedisSessionRepository(template));
  }

  private <S extends Session> void visit(SessionRepository<S> sessions) throws Exception {
    List<S> users = IntStream.range(0, 2000).mapToObj(n -> sessions.createSession()).toList();
    users.forEach(sessions::save);
    measure(
        20_000,
        n -> {
          S session = sessions.findById(users.get(n % users.size()).getId());
          session.setAttribute("basket", List.of("tea", "item " + n));
          sessions.save(session);
        });
  }

  private void measure(int jobs, Crowd.Action job) throws Exception {
    var marks = new StringRedisTemplate(connections).boundListOps("marks");
    Crowd.run(jobs / 2, n -> job.run(jobs + n));
    marks.rightPush("0");
    Crowd.run(jobs, job);
    marks.rightPush(String.valueOf(jobs));
  }
}
