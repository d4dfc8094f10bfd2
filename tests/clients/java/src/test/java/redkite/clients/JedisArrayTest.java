package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.args.ArrayAggregate;
import redis.clients.jedis.args.ArrayBitwise;
import redis.clients.jedis.params.ArgrepParams;
import redis.clients.jedis.util.KeyValue;

/** The array commands of Jedis. */
@ExtendWith(Patience.class)
@ParameterizedClass(name = "{0}")
@EnumSource(names = {"RESP2", "RESP3"})
class JedisArrayTest {
  private static final long FAR = 1_000_000_000_000L;

  @Parameter RedisProtocol protocol;

  private RedisClient jedis;

  @BeforeEach
  void connect() {
    jedis = JedisClients.speaking(protocol);
  }

  @AfterEach
  void disconnect() {
    jedis.close();
  }

  @Test
  void setsReadsAndDeletesByIndex() {
    assertThat(jedis.arset("a", 0, "kite", "12")).isEqualTo(2);
    assertThat(jedis.armset("a", Map.of(FAR, "far"))).isEqualTo(1);
    assertThat(jedis.arlen("a")).isEqualTo(FAR + 1);
    assertThat(jedis.arget("a", 1)).isEqualTo("12");
    assertThat(jedis.armget("a", FAR, 5)).containsExactly("far", null);
    assertThat(jedis.argetrange("a", 2, 0)).containsExactly(null, "12", "kite");
    assertThat(jedis.arscan("a", FAR, 0, 1)).containsExactly(KeyValue.of(FAR, "far"));
    assertThat(jedis.ardel("a", 0)).isEqualTo(1);
    assertThat(jedis.ardelrange("a", 2, FAR)).isEqualTo(1);
    assertThat(jedis.arcount("a")).isEqualTo(1);
  }

  @Test
  void keepsLogsAndRings() {
    assertThat(jedis.arinsert("log", "a", "b")).isEqualTo(1);
    assertThat(jedis.arseek("log", 9)).isEqualTo(1);
    assertThat(jedis.arnext("log")).isEqualTo(9);
    assertThat(jedis.arring("ring", 3, "a", "b", "c", "d")).isZero();
    assertThat(jedis.arlastitems("ring", 2, true)).containsExactly("d", "c");
    assertThat(jedis.arinfo("ring").getNext()).isEqualTo(1);
    assertThat(jedis.arinfoFull("ring").getCount()).isEqualTo(3);
  }

  @Test
  void aggregatesAndSearches() {
    jedis.arset("a", 0, "1", "2.5", "Red kite", "gull");
    assertThat(jedis.aropAggregate("a", 0, 9, ArrayAggregate.SUM)).isEqualTo("3.5");
    assertThat(jedis.aropBitwise("a", 0, 9, ArrayBitwise.OR)).isEqualTo(3);
    assertThat(jedis.aropCount("a", 0, 9, "gull")).isEqualTo(1);
    assertThat(jedis.argrep("a", ArgrepParams.unbounded().glob("*l*"))).containsExactly(3L);
    assertThat(jedis.argrepWithValues("a", ArgrepParams.range(0, 9).re("^red").nocase()))
        .containsExactly(KeyValue.of(2L, "Red kite"));
  }
}
