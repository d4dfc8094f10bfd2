package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;

/** The filter and sketch commands of Jedis. */
@EnabledIfEnvironmentVariable(named = "HAS_SEARCH", matches = "yes")
@ExtendWith(Patience.class)
@ParameterizedClass(name = "{0}")
@EnumSource(names = {"RESP2", "RESP3"})
class JedisSketchTest {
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
  void bloomFilters() {
    assertThat(jedis.bfReserve("f", 0.001, 100)).isEqualTo("OK");
    assertThat(jedis.bfMAdd("f", "a", "a")).containsExactly(true, false);
    Map.Entry<Long, byte[]> chunk = jedis.bfScanDump("f", 0);
    while (chunk.getKey() != 0) {
      jedis.bfLoadChunk("copy", chunk.getKey(), chunk.getValue());
      chunk = jedis.bfScanDump("f", chunk.getKey());
    }
    assertThat(jedis.bfMExists("copy", "a", "b")).containsExactly(true, false);
    assertThat(jedis.bfInfo("copy")).containsEntry("Capacity", 100L);
  }

  @Test
  void cuckooFilters() {
    assertThat(jedis.cfInsert("f", "a", "a")).containsExactly(true, true);
    assertThat(jedis.cfInsertNx("f", "a", "b")).containsExactly(false, true);
    assertThat(jedis.cfDel("f", "a")).isTrue();
    assertThat(jedis.cfCount("f", "a")).isEqualTo(1);
    assertThat(jedis.cfInfo("f")).containsEntry("Number of items deleted", 1L);
  }

  @Test
  void countMinSketches() {
    jedis.cmsInitByDim("a", 100, 3);
    jedis.cmsInitByDim("b", 100, 3);
    assertThat(jedis.cmsIncrBy("a", "x", 5)).isEqualTo(5);
    jedis.cmsMerge("b", Map.of("a", 3L));
    assertThat(jedis.cmsQuery("b", "x", "y")).containsExactly(15L, 0L);
    assertThat(jedis.cmsInfo("b")).containsEntry("count", 15L);
  }

  @Test
  void frequentItems() {
    jedis.topkReserve("t", 1, 50, 4, 0.9);
    jedis.topkAdd("t", "a");
    assertThat(jedis.topkIncrBy("t", "b", 4)).isEqualTo("a");
    assertThat(jedis.topkQuery("t", "a", "b")).containsExactly(false, true);
    assertThat(jedis.topkListWithCount("t")).isEqualTo(Map.of("b", 4L));
  }

  @Test
  void digests() {
    jedis.tdigestCreate("d");
    jedis.tdigestAdd("d", 1, 2, 3, 4);
    jedis.tdigestMerge("e", "d");
    assertThat(jedis.tdigestQuantile("e", 0, 0.5)).containsExactly(1.0, 3.0);
    assertThat(jedis.tdigestRank("e", 3)).containsExactly(2L);
    assertThat(jedis.tdigestTrimmedMean("e", 0, 1)).isEqualTo(2.5);
    assertThat(jedis.tdigestInfo("e")).containsEntry("Observations", 4L);
  }
}
