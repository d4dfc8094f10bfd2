package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Spring Data Redis over Lettuce, as Spring Boot sets it up for spring.data.redis.cluster. */
@ExtendWith(Patience.class)
class SpringClusterTest {
  private static final List<String> KEYS =
      IntStream.range(0, 100).mapToObj(number -> "key:" + number).toList();

  private LettuceConnectionFactory connections;
  private StringRedisTemplate redis;

  @AfterEach
  void disconnect() {
    connections.destroy();
  }

  @ParameterizedTest
  @EnumSource
  void spreadsKeysAndRunsScripts(Clusters cluster) {
    connect(cluster);
    redis.opsForValue().multiSet(KEYS.stream().collect(Collectors.toMap(k -> k, k -> k)));
    assertThat(redis.opsForValue().multiGet(KEYS)).isEqualTo(KEYS);
    assertThat(redis.keys("key:*")).containsExactlyInAnyOrderElementsOf(KEYS);
    assertThat(redis.delete(KEYS)).isEqualTo(KEYS.size());

    redis.opsForList().leftPush("{cart}:items", "kite");
    var move = RedisScript.of("return redis.call('RPOPLPUSH', KEYS[1], KEYS[2])", String.class);
    assertThat(redis.execute(move, List.of("{cart}:items", "{cart}:sold"))).isEqualTo("kite");
    assertThat(redis.opsForList().leftPop("{cart}:sold", Patience.LIMIT)).isEqualTo("kite");
  }

  @ParameterizedTest
  @EnumSource
  void cachesAndHearsMessages(Clusters cluster) throws Exception {
    connect(cluster);
    Cache titles = RedisCacheManager.create(connections).getCache("titles");
    KEYS.forEach(key -> assertThat(titles.get(key, () -> key)).isEqualTo(key));
    await().until(() -> redis.keys("titles::*").size() == KEYS.size());
    assertThat(titles.invalidate()).isTrue();
    assertThat(redis.keys("titles::*")).isEmpty();

    var heard = new CopyOnWriteArrayList<String>();
    var listeners = new RedisMessageListenerContainer();
    listeners.setConnectionFactory(connections);
    listeners.setMaxSubscriptionRegistrationWaitingTime(Patience.LIMIT.toMillis());
    listeners.addMessageListener(
        (message, pattern) -> heard.add(message.toString()), ChannelTopic.of("news"));
    listeners.afterPropertiesSet();
    listeners.start();
    redis.convertAndSend("news", "rain");
    await().until(() -> heard.contains("rain"));
    listeners.destroy();
  }

  @Test
  void carriesOnThroughReshardFailoverAndCrash() throws Exception {
    connect(Clusters.SIX_NODES);
    Clusters.assertCarriesOn(
        key -> redis.opsForValue().increment(key),
        key -> Long.parseLong(redis.opsForValue().get(key)));
  }

  private void connect(Clusters cluster) {
    // Without a periodic refresh, Lettuce is slow to leave a node that has died, on Redis too.
    var refresh =
        ClusterTopologyRefreshOptions.builder().enablePeriodicRefresh(Duration.ofSeconds(1));
    var client =
        LettuceClientConfiguration.builder()
            .clientOptions(
                ClusterClientOptions.builder().topologyRefreshOptions(refresh.build()).build())
            .commandTimeout(Duration.ofSeconds(10));
    var nodes = new RedisClusterConfiguration(List.of(cluster.address()));
    connections = new LettuceConnectionFactory(nodes, client.build());
    connections.start();
    redis = new StringRedisTemplate(connections);
    try (RedisConnection connection = connections.getConnection()) {
      connection.serverCommands().flushAll();
    }
  }
}
