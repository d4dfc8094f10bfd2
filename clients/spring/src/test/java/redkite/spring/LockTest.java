package redkite.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.dao.DataAccessException;

class LockTest {
  private static final Duration SHORT_LEASE = Duration.ofSeconds(3);

  private static ConfigurableApplicationContext app;
  private static Server server;
  private static Redkite kite;

  @BeforeAll
  static void start() throws Exception {
    server = Server.redkite();
    app = Apps.start(Apps.Bare.class, server.url());
    kite = app.getBean(Redkite.class);
  }

  @AfterAll
  static void stop() throws Exception {
    app.close();
    server.close();
  }

  @AfterEach
  void nothingIsLeftBehind() {
    server.awaitLockWaiters(0);
    await().until(() -> server.commands().dbsize() == 0);
  }

  @Test
  void isReentrantAndBelongsToItsThread() throws Exception {
    Lock lock = kite.lock("k");
    lock.lock();
    try (Hold again = kite.lock("k").acquire()) {
      assertThat(server.commands().hget("k", "token")).isEqualTo("" + again.token());
      assertThatThrownBy(Crowd.start(Executors.callable(again::close))::get)
          .hasCauseInstanceOf(IllegalMonitorStateException.class);
    }
    assertThat(rivalCanTake(lock)).isFalse();
    lock.unlock();
    assertThat(rivalCanTake(lock)).isTrue();
    assertThatThrownBy(lock::unlock).isInstanceOf(IllegalMonitorStateException.class);
  }

  @Test
  void waitersAreServedInOrderWithRisingTokens() throws Exception {
    var turns = new ArrayList<Future<Long>>();
    try (Hold first = kite.lock("k").acquire()) {
      for (int waiters = 1; waiters <= 5; waiters++) {
        turns.add(Crowd.start(() -> tokenOf(kite.lock("k"))));
        server.awaitLockWaiters(waiters);
      }
    }
    var tokens = new ArrayList<Long>();
    for (Future<Long> turn : turns) {
      tokens.add(turn.get());
    }
    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void timeoutAndInterruptLeaveTheLine() throws Exception {
    FencedLock lock = kite.lock("k");
    try (Hold hold = lock.acquire()) {
      assertThat(Crowd.start(() -> lock.tryLock(50, TimeUnit.MILLISECONDS)).get()).isFalse();
      assertThatThrownBy(Crowd.start(() -> lock.acquire(Duration.ofMillis(50)))::get)
          .hasCauseInstanceOf(LockTimeoutException.class);
      server.awaitLockWaiters(0);
      Future<Boolean> waiter = Crowd.start(() -> lock.tryLock(1, TimeUnit.HOURS));
      server.awaitLockWaiters(1);
      waiter.cancel(true);
      server.awaitLockWaiters(0);
    }
  }

  @Test
  void anInterruptedThreadStillLocksAndUnlocks() {
    Thread.currentThread().interrupt();
    assertThat(tokenOf(kite.lock("k"))).isPositive();
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void outlivesItsLeaseAndKilledConnections() throws Exception {
    FencedLock lock = kite.lock("k").withLease(SHORT_LEASE);
    Future<Long> rival;
    long token;
    try (Hold hold = lock.acquire()) {
      token = hold.token();
      rival = Crowd.start(() -> tokenOf(lock));
      server.awaitLockWaiters(1);
      assertThat(server.killClients()).isPositive();
      Thread.sleep(SHORT_LEASE.toMillis() + 200);
      assertThat(rival).isNotDone();
      assertThat(hold.isLost()).isFalse();
    }
    assertThat(rival.get()).isGreaterThan(token);
  }

  @Test
  void holderIsToldOfDeletion() throws Exception {
    Hold hold = kite.lock("k").withLease(Duration.ofHours(1)).acquire();
    var told = new CountDownLatch(1);
    hold.onLost(told::countDown);
    server.commands().del("k");
    told.await();
    assertThatThrownBy(hold::check).isInstanceOf(LockLostException.class);
    assertThatThrownBy(kite.lock("k")::lock).isInstanceOf(LockLostException.class);
    assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    assertThat(tokenOf(kite.lock("k"))).isGreaterThan(hold.token());
  }

  @Test
  void holderIsToldWhileTheServerIsSilent() throws Exception {
    Hold hold = kite.lock("k").withLease(Duration.ofMillis(300)).acquire();
    var told = new CountDownLatch(1);
    hold.onLost(told::countDown);
    server.signal("STOP");
    try {
      told.await();
    } finally {
      server.signal("CONT");
    }
    assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
  }

  @Test
  void releaseReportsLossThatNoRenewalSaw() {
    Hold hold = kite.lock("k").acquire();
    server.commands().del("k");
    assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
  }

  @Test
  void lockOfDeadThreadIsLetGo() throws Exception {
    Hold abandoned = Crowd.start(() -> kite.lock("k").acquire()).get();
    assertThat(tokenOf(kite.lock("k"))).isGreaterThan(abandoned.token());
  }

  @Test
  void stuckLockNamesItsProcessAndThread() {
    try (Hold hold = kite.lock("stuck").acquire()) {
      assertThat(kite.heldLocks("*")).containsExactly("stuck");
      assertThat(kite.heldLocks("other*")).isEmpty();
      assertThat(server.run("LOCK.INFO", "stuck").toString())
          .contains(ProcessHandle.current().pid() + "@", Thread.currentThread().getName());
    }
  }

  @Test
  void refusedAcquisitionTakesNothing() {
    server.commands().set("classic", "someone");
    assertThatThrownBy(kite.multiLock("free", "classic")::lock)
        .isInstanceOf(DataAccessException.class)
        .hasMessageContaining("WRONGTYPE");
    assertThat(server.commands().del("free", "classic")).isOne();
  }

  @Test
  void readersShareAndWritersDoNot() throws Exception {
    FencedReadWriteLock lock = kite.readWriteLock("k");
    try (Hold reading = lock.readLock().acquire()) {
      assertThat(rivalCanTake(lock.readLock())).isTrue();
      assertThat(rivalCanTake(lock.writeLock())).isFalse();
      assertThatThrownBy(lock.writeLock()::lock).isInstanceOf(LockModeException.class);
    }
    lock.writeLock().lock();
    assertThat(rivalCanTake(lock.readLock())).isFalse();
    assertThatThrownBy(lock.readLock()::unlock).isInstanceOf(IllegalMonitorStateException.class);
    lock.readLock().lock();
    lock.writeLock().unlock();
    assertThat(rivalCanTake(lock.writeLock())).isFalse();
    lock.readLock().unlock();
  }

  @Test
  void semaphoreAdmitsItsPermitsAndNoMore() throws Exception {
    FencedSemaphore semaphore = kite.semaphore("k", 2);
    Hold first = semaphore.acquire();
    try (Hold second = semaphore.acquire()) {
      assertThat(second.token()).isGreaterThan(first.token());
      assertThat(semaphore.tryAcquire()).isEmpty();
      assertThatThrownBy(kite.semaphore("k", 3)::acquire).isInstanceOf(LockModeException.class);
      Future<Hold> third = Crowd.start(semaphore::acquire);
      server.awaitLockWaiters(1);
      first.close();
      third.get().close();
    }
  }

  @Test
  void multiLocksInOppositeOrdersFinish() throws Exception {
    int[] unguarded = {0};
    Crowd.run(
        32,
        n -> {
          FencedLock lock = n % 2 == 0 ? kite.multiLock("a", "b") : kite.multiLock("c", "b", "a");
          try (Hold all = lock.acquire();
              Hold one = kite.lock("a").acquire()) {
            int before = unguarded[0];
            assertThat(server.commands().hget("b", "token")).isEqualTo("" + one.token());
            return unguarded[0] = before + 1;
          }
        });
    assertThat(unguarded[0]).isEqualTo(32);
  }

  private static long tokenOf(FencedLock lock) {
    try (Hold hold = lock.acquire()) {
      return hold.token();
    }
  }

  private static boolean rivalCanTake(Lock lock) throws Exception {
    return Crowd.start(
            () -> {
              boolean isTaken = lock.tryLock();
              if (isTaken) {
                lock.unlock();
              }
              return isTaken;
            })
        .get();
  }
}
