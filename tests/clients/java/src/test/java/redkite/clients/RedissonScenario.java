package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.Protocol;

/** The base of Redisson tests: a client for each of three empty servers, in both protocols. */
@ExtendWith(Patience.class)
@ParameterizedClass(name = "RESP{0}")
@ValueSource(ints = {2, 3})
abstract class RedissonScenario {
  static List<RedissonClient> nodes;
  static RedissonClient redisson;

  @Parameter int resp;

  static RedissonClient client(int server, int resp) {
    var config = new Config();
    if (resp == 3) {
      config.setProtocol(Protocol.RESP3);
    }
    assertThat(config.getProtocol()).hasToString("RESP" + resp);
    config
        .useSingleServer()
        .setAddress("redis://" + Servers.HOST + ":" + Servers.port(server))
        .setTimeout((int) Patience.LIMIT.toMillis());
    return Redisson.create(config);
  }

  @BeforeParameterizedClassInvocation
  static void connect(int resp) {
    nodes = IntStream.range(0, 3).mapToObj(server -> client(server, resp)).toList();
    redisson = nodes.get(0);
  }

  @AfterParameterizedClassInvocation
  static void disconnect() {
    nodes.forEach(RedissonClient::shutdown);
  }

  @BeforeEach
  void emptyTheServers() {
    nodes.forEach(node -> node.getKeys().flushall());
  }
}
