package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfEnvironmentVariable;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.params.VAddParams;
import redis.clients.jedis.params.VSimParams;

/** The vector sets of Jedis. */
@DisabledIfEnvironmentVariable(named = "HAS_SEARCH", matches = "no")
@ParameterizedClass
@EnumSource(names = {"RESP2", "RESP3"})
class JedisVectorSetTest {
  private static final String KITE = "{\"span\":180}";

  @Parameter RedisProtocol protocol;

  private RedisClient jedis;

  @BeforeEach
  void addSomeBirds() {
    jedis = JedisClients.speaking(protocol);
    jedis.vadd("birds", new float[] {1, 0}, "kite", new VAddParams().setAttr(KITE));
    jedis.vadd("birds", new float[] {0, 1}, "gull", new VAddParams().cas().ef(50));
    jedis.vadd("birds", new float[] {-1, 0}, "wren");
  }

  @AfterEach
  void disconnect() {
    jedis.close();
  }

  @Test
  void findsSimilarElements() {
    var two = new VSimParams().count(2);
    assertThat(jedis.vsim("birds", new float[] {2, 1})).containsExactly("kite", "gull", "wren");
    assertThat(jedis.vsimByElementWithScores("birds", "wren", two))
        .isEqualTo(Map.of("wren", 1.0, "gull", 0.5));
    assertThat(jedis.vsimByElement("birds", "wren", new VSimParams().filter(".span > 100")))
        .containsExactly("kite");
    var found = jedis.vsimWithScoresAndAttribs("birds", new float[] {1, 0}, two);
    assertThat(found.get("kite").getAttributes()).isEqualTo(KITE);
  }

  @Test
  void readsAndChangesElements() {
    assertThat(jedis.vdim("birds")).isEqualTo(2);
    assertThat(jedis.vemb("birds", "wren")).containsExactly(-1.0, 0.0);
    assertThat(jedis.vembRaw("birds", "gull").getRawData()).containsExactly(0, 127);
    assertThat(jedis.vsetattr("birds", "gull", "{}")).isTrue();
    assertThat(jedis.vgetattr("birds", "gull")).isEqualTo("{}");
    assertThat(jedis.vlinks("birds", "kite")).anyMatch(level -> level.contains("gull"));
    assertThat(jedis.vrem("birds", "gull")).isTrue();
    assertThat(jedis.vcard("birds")).isEqualTo(2);
    assertThat(jedis.vrandmember("birds", 5)).containsOnly("kite", "wren");
  }

  @Test
  void reducesAndQuantises() {
    var bits = new VAddParams().bin().m(8);
    assertThat(jedis.vadd("small", new float[] {1, 2, 3, 4}, "a", 2, bits)).isTrue();
    assertThat(jedis.vinfo("small").getType()).isEqualTo("bin");
    assertThat(jedis.vinfo("small").getDimensionality()).isEqualTo(2);
  }
}
