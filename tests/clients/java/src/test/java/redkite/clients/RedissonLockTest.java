package redkite.clients;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.redisson.api.RLock;
import org.redisson.api.RReadWriteLock;

/** Redisson's locks, which are scripts for the state and pub/sub for the waiting. */
class RedissonLockTest extends RedissonScenario {
  @Test
  void lockIsReentrantAndBelongsToOneThread() throws Exception {
    RLock lock = redisson.getLock("lock");
    lock.lock();
    lock.lock();
    assertThat(lock.getHoldCount()).isEqualTo(2);

    lock.unlock();
    Crowd.run(
        4,
        n -> {
          assertThat(lock.tryLock(20, MILLISECONDS)).isFalse();
          assertThatThrownBy(lock::unlock).isInstanceOf(IllegalMonitorStateException.class);
        });

    lock.unlock();
    assertThat(lock.isLocked()).isFalse();
  }

  @Test
  void waitersTakeTurns() throws Exception {
    RLock lock = redisson.getLock("lock");
    assertExclusive(lock, 100, n -> lock.lock());
  }

  @Test
  void waiterGetsTheLockWhenItsLeaseEnds() throws Exception {
    RLock lock = redisson.getLock("lock");
    lock.lock(100, MILLISECONDS);

    assertThat(Crowd.successes(1, n -> lock.tryLock(60, 60, SECONDS))).isEqualTo(1);
    assertThat(lock.isHeldByCurrentThread()).isFalse();
  }

  @Test
  void fairLockServesInOrderOfArrival() throws Exception {
    RLock lock = redisson.getFairLock("fair");
    var queue = redisson.getList("redisson_lock_queue:{fair}");
    var served = new CopyOnWriteArrayList<Long>();
    lock.lock();

    // The asynchronous calls take an owner id in place of a thread.
    List<Long> owners = List.of(-1L, -2L, -3L, -4L, -5L);
    for (long owner : owners) {
      lock.lockAsync(owner)
          .thenRun(
              () -> {
                served.add(owner);
                lock.unlockAsync(owner);
              });
      await().until(() -> queue.size() == -owner);
    }
    lock.unlock();

    await().until(() -> served.size() == owners.size() && !lock.isLocked());
    assertThat(served).isEqualTo(owners);
  }

  @Test
  void readersShareAndWritersExclude() throws Exception {
    RReadWriteLock lock = redisson.getReadWriteLock("document");
    var allReading = new CountDownLatch(8);

    Crowd.run(
        8,
        n -> {
          lock.readLock().lock();
          allReading.countDown();
          assertThat(allReading.await(60, SECONDS)).isTrue();
          assertThat(Crowd.successes(1, writer -> lock.writeLock().tryLock())).isZero();
          lock.readLock().unlock();
        });

    // Even on Redis a waiting writer can miss its wake-up and sleep out the lease, so these retry.
    assertExclusive(
        lock.writeLock(),
        40,
        n -> await().pollInSameThread().until(() -> lock.writeLock().tryLock(200, MILLISECONDS)));
    lock.writeLock().lock();
    assertThat(Crowd.successes(4, reader -> lock.readLock().tryLock())).isZero();
    lock.writeLock().unlock();
  }

  @Test
  void multiLockNeedsAllThreeServers() throws Exception {
    RLock[] parts = nodes.stream().map(node -> node.getLock("lock")).toArray(RLock[]::new);
    RLock all = redisson.getMultiLock(parts);

    parts[2].lock();
    assertThat(Crowd.successes(1, n -> all.tryLock())).isZero();
    assertThat(parts).extracting(RLock::isLocked).containsExactly(false, false, true);
    parts[2].unlock();

    all.lock();
    assertThat(parts).allMatch(RLock::isLocked);
    all.unlock();
    assertExclusive(all, 20, n -> all.lock());
    assertThat(parts).noneMatch(RLock::isLocked);
  }

  private static void assertExclusive(Lock lock, int turns, Crowd.Action acquire) throws Exception {
    var counter = redisson.getAtomicLong("count");
    Crowd.run(
        turns,
        n -> {
          acquire.run(n);
          try {
            counter.set(counter.get() + 1);
          } finally {
            lock.unlock();
          }
        });
    assertThat(counter.get()).isEqualTo(turns);
  }
}
