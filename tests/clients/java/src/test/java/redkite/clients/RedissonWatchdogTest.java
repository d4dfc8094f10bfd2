package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** The default watchdog first acts after ten seconds, so both protocols share one wait. */
@ExtendWith(Patience.class)
class RedissonWatchdogTest {
  @Test
  void renewsTheLeaseOfHeldLocks() throws Exception {
    Crowd.run(
        2,
        n -> {
          RedissonClient redisson = RedissonScenario.client(0, 2 + n);
          try {
            RLock lock = redisson.getLock("watched" + n);
            lock.lock();
            await().until(() -> lock.remainTimeToLive() < 25_000);

            await().until(() -> lock.remainTimeToLive() > 25_000);

            lock.unlock();
            assertThat(lock.isLocked()).isFalse();
          } finally {
            redisson.shutdown();
          }
        });
  }
}
