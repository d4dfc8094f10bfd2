package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.script.RedisScript;

/** Locks that applications build from scripts. */
class ScriptedLockTest extends SpringScenario {
  private static final List<String> LOCK = List.of("lock");

  private static final RedisScript<Boolean> ENTER =
      RedisScript.of(
          """
          local lock, owner = KEYS[1], ARGV[1]
          local holder = redis.call('HKEYS', lock)[1]
          if holder and holder ~= owner then return false end
          redis.call('HINCRBY', lock, owner, 1)
          return redis.call('PEXPIRE', lock, 60000)
          """,
          Boolean.class);

  /** Returns the holds left, or -1 to a stranger. */
  private static final RedisScript<Long> LEAVE =
      RedisScript.of(
          """
          local lock, owner = KEYS[1], ARGV[1]
          local left = (redis.call('HGET', lock, owner) or 0) - 1
          if left == 0 then redis.call('DEL', lock) end
          if left > 0 then redis.call('HSET', lock, owner, left) end
          return left
          """,
          Long.class);

  @Test
  void lateHolderCannotFreeItsSuccessor() {
    var late = new Mutex(redis, "lock");
    var successor = new Mutex(redis, "lock");
    assertThat(late.tryLock(Duration.ofMillis(50))).isTrue();
    await().until(() -> successor.tryLock(MINUTE));

    assertThat(late.unlock()).isFalse();
    assertThat(late.tryLock(MINUTE)).isFalse();
    assertThat(successor.unlock()).isTrue();
  }

  @Test
  void reentrantLockExcludesOthersUntilTheLastHoldEnds() throws Exception {
    Crowd.run(
        100,
        n -> {
          String owner = "worker" + n;
          while (!redis.execute(ENTER, LOCK, owner)) {
            Thread.sleep(5);
          }
          assertThat(redis.execute(ENTER, LOCK, owner)).isTrue();
          assertThat(redis.execute(LEAVE, LOCK, "stranger")).isEqualTo(-1);
          assertThat(redis.execute(LEAVE, LOCK, owner)).isEqualTo(1);
          incrementUnsafely("count");
          assertThat(redis.execute(LEAVE, LOCK, owner)).isZero();
        });

    assertThat(redis.opsForValue().get("count")).isEqualTo("100");
    assertThat(redis.hasKey("lock")).isFalse();
  }
}
