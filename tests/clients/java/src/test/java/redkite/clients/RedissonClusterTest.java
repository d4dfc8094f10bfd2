package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.Redisson;
import org.redisson.api.RBatch;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;

/** Redisson in its cluster mode. */
@ExtendWith(Patience.class)
class RedissonClusterTest {
  private RedissonClient redisson;

  @AfterEach
  void disconnect() {
    redisson.shutdown();
  }

  @ParameterizedTest
  @EnumSource
  void locksSpreadsKeysAndHearsTopics(Clusters cluster) throws Exception {
    connect(cluster);
    RLock lock = redisson.getLock("lock");
    var counter = redisson.getAtomicLong("count");
    Crowd.run(
        20,
        n -> {
          lock.lock();
          try {
            counter.set(counter.get() + 1);
          } finally {
            lock.unlock();
          }
        });
    assertThat(counter.get()).isEqualTo(20);

    RBatch batch = redisson.createBatch();
    for (int number = 0; number < 100; number++) {
      batch.getMap("map:" + number).putAsync("number", number);
    }
    assertThat(batch.execute().getResponses()).hasSize(100);
    assertThat(redisson.getMap("map:7").get("number")).isEqualTo(7);
    assertThat(redisson.getKeys().deleteByPattern("map:*")).isEqualTo(100);

    var heard = new CopyOnWriteArrayList<String>();
    redisson.getTopic("news").addListener(String.class, (topic, text) -> heard.add(text));
    redisson.getShardedTopic("orders").addListener(String.class, (topic, text) -> heard.add(text));
    redisson.getTopic("news").publish("rain");
    redisson.getShardedTopic("orders").publish("seven");
    await().untilAsserted(() -> assertThat(heard).containsExactlyInAnyOrder("rain", "seven"));
  }

  @Test
  void carriesOnThroughReshardFailoverAndCrash() throws Exception {
    connect(Clusters.SIX_NODES);
    Clusters.assertCarriesOn(
        key -> redisson.getAtomicLong(key).incrementAndGet(),
        key -> redisson.getAtomicLong(key).get());
  }

  private void connect(Clusters cluster) {
    var config = new Config();
    config
        .useClusterServers()
        .addNodeAddress("redis://" + cluster.address())
        // Its default is to read from replicas, which may be behind.
        .setReadMode(ReadMode.MASTER)
        .setMasterConnectionMinimumIdleSize(2)
        .setScanInterval(500)
        .setTimeout((int) Patience.LIMIT.toMillis());
    redisson = Redisson.create(config);
    redisson.getKeys().flushall();
  }
}
