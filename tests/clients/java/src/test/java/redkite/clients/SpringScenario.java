package redkite.clients;

import io.lettuce.core.protocol.ProtocolVersion;
import java.time.Duration;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * The base of tests on Spring Data Redis over a Lettuce pool. Each test starts on an empty server
 * and runs in both protocols.
 */
@ExtendWith(Patience.class)
@ParameterizedClass(name = "RESP{0}")
@ValueSource(ints = {2, 3})
abstract class SpringScenario {
  static final Duration MINUTE = Duration.ofMinutes(1);

  static LettuceConnectionFactory connections;
  static StringRedisTemplate redis;

  @Parameter int resp;

  @BeforeParameterizedClassInvocation
  static void connect(int resp) {
    var client = LettucePoolingClientConfiguration.builder();
    if (resp == 2) {
      var defaults = client.build().getClientOptions().orElseThrow();
      client.clientOptions(defaults.mutate().protocolVersion(ProtocolVersion.RESP2).build());
    }
    var server = new RedisStandaloneConfiguration(Servers.HOST, Servers.port(0));
    connections = new LettuceConnectionFactory(server, client.build());
    connections.start();
    redis = new StringRedisTemplate(connections);
  }

  @AfterParameterizedClassInvocation
  static void disconnect() {
    connections.destroy();
  }

  @BeforeEach
  void emptyTheServer() {
    try (RedisConnection connection = connections.getConnection()) {
      connection.serverCommands().flushAll();
    }
  }

  /** Reads and then writes a counter, so it loses updates unless a lock protects it. */
  static void incrementUnsafely(String key) {
    String before = Objects.requireNonNullElse(redis.opsForValue().get(key), "0");
    redis.opsForValue().set(key, String.valueOf(Long.parseLong(before) + 1));
  }
}
