package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.timeseries.AggregationType;
import redis.clients.jedis.timeseries.TSCreateParams;
import redis.clients.jedis.timeseries.TSElement;
import redis.clients.jedis.timeseries.TSMGetParams;
import redis.clients.jedis.timeseries.TSMRangeParams;

/** Jedis's own API for time series. */
@ExtendWith(Patience.class)
@ParameterizedClass(name = "RESP{0}")
@ValueSource(ints = {2, 3})
class JedisTimeSeriesTest {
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
  void samplesAreCompactedAndFoundByLabel() {
    jedis.tsCreate("wind", TSCreateParams.createParams().retention(1000).label("side", "n"));
    jedis.tsCreate("gusts");
    jedis.tsCreateRule("wind", "gusts", AggregationType.MAX, 10);
    jedis.tsAdd("wind", 1, 0.5);
    jedis.tsIncrBy("wind", 2, 12);

    var first = new TSElement(1, 0.5);
    var last = new TSElement(12, 2.5);
    assertThat(jedis.tsRevRange("wind", 0, 20)).containsExactly(last, first);
    assertThat(jedis.tsGet("gusts")).isEqualTo(new TSElement(0, 0.5));
    assertThat(jedis.tsInfo("wind").getRule("gusts").getBucketDuration()).isEqualTo(10);
    assertThat(jedis.tsQueryIndex("side=n")).containsExactly("wind");
    var latest = jedis.tsMGet(TSMGetParams.multiGetParams().withLabels(), "side=n");
    assertThat(latest.get("wind").getElement()).isEqualTo(last);
    var ranges = jedis.tsMRange(TSMRangeParams.multiRangeParams().filter("side=n"));
    assertThat(ranges.get("wind").getElements()).containsExactly(first, last);
    assertThat(jedis.tsDel("wind", 0, 5)).isEqualTo(1);
  }
}
