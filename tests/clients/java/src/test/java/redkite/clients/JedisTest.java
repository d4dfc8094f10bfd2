package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.exceptions.JedisNoScriptException;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.Tuple;

/** Jedis through its pooled client. */
@ExtendWith(Patience.class)
@ParameterizedClass(name = "RESP{0}")
@ValueSource(ints = {2, 3})
class JedisTest {
  @Parameter int resp;

  private RedisClient jedis;

  @BeforeEach
  void connect() {
    jedis =
        resp == 2
            ? JedisClients.speaking(RedisProtocol.RESP2)
            : JedisClients.withDefaultProtocol();
  }

  @AfterEach
  void disconnect() {
    jedis.close();
  }

  @Test
  void speaksTheChosenProtocol() {
    try (var connection = new Jedis(jedis.getPool().getResource())) {
      assertThat(connection.clientInfo()).contains(" resp=" + resp, " lib-name=jedis");
    }
  }

  @Test
  void decodesEachKindOfReply() {
    jedis.hset("hash", Map.of("name", "红鸢"));
    jedis.sadd("set", "a", "b");
    jedis.zadd("scores", Map.of("a", 1.5, "b", Double.POSITIVE_INFINITY));

    assertThat(jedis.hgetAll("hash")).isEqualTo(Map.of("name", "红鸢"));
    assertThat(jedis.smembers("set")).containsOnly("a", "b");
    assertThat(jedis.zrangeWithScores("scores", 0, -1))
        .containsExactly(new Tuple("a", 1.5), new Tuple("b", Double.POSITIVE_INFINITY));
    assertThat(jedis.get("absent")).isNull();
    assertThat(jedis.blpop(0.01, "absent")).isNull();
    assertThatThrownBy(() -> jedis.incr("hash")).hasMessageStartingWith("WRONGTYPE");
    assertThatThrownBy(() -> jedis.evalsha("0".repeat(40)))
        .isInstanceOf(JedisNoScriptException.class);
  }

  @Test
  void pipelinesAndTransactionsShareThePool() throws Exception {
    Crowd.run(
        50,
        n -> {
          try (var pipeline = jedis.pipelined()) {
            IntStream.range(0, 100).forEach(i -> pipeline.incr("piped"));
          }
          try (var transaction = jedis.multi()) {
            transaction.incr("paired");
            transaction.decr("paired");
            assertThat(transaction.exec()).containsExactly(1L, 0L);
          }
        });

    assertThat(jedis.get("piped")).isEqualTo("5000");
  }

  @Test
  void consumesStreamInGroup() {
    jedis.xgroupCreate("log", "readers", new StreamEntryID(), true);
    StreamEntryID id = jedis.xadd("log", StreamEntryID.NEW_ENTRY, Map.of("level", "info"));

    var unread = Map.of("log", StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY);
    var entries =
        jedis.xreadGroupAsMap("readers", "one", new XReadGroupParams(), unread).get("log");

    assertThat(entries.get(0).getFields()).isEqualTo(Map.of("level", "info"));
    assertThat(jedis.xinfoGroups("log").get(0).getPending()).isEqualTo(1);
    assertThat(jedis.xack("log", "readers", id)).isEqualTo(1);
  }

  @Test
  void subscriberGetsMessagesAndPongs() {
    var heard = new ArrayList<String>();
    jedis.subscribe(
        new JedisPubSub() {
          @Override
          public void onSubscribe(String channel, int count) {
            jedis.publish(channel, "hello");
          }

          @Override
          public void onMessage(String channel, String message) {
            heard.add(message);
            ping("alive");
          }

          @Override
          public void onPong(String message) {
            heard.add(message);
            unsubscribe();
          }
        },
        "news");

    assertThat(heard).containsExactly("hello", "alive");
  }
}
