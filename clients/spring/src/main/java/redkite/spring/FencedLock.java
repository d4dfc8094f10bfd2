package redkite.spring;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A fair, reentrant lock across processes. It belongs to the thread that took it, and all objects
 * for the same key are the same lock.
 */
public final class FencedLock implements Lock {
  private final ThreadHolds holds;
  private final LockRequest request;

  FencedLock(ThreadHolds holds, LockRequest request) {
    this.holds = holds;
    this.request = request;
  }

  /** Returns the same lock with another lease: how long it outlives a holder that has died. */
  public FencedLock withLease(Duration lease) {
    return new FencedLock(holds, request.withLease(lease));
  }

  /** Like {@link #lock}, for try-with-resources. */
  public Hold acquire() {
    return holds.enter(request, Deadline.FOREVER, Waiting.UNINTERRUPTIBLY);
  }

  /**
   * Like {@link #acquire()}, with a limit.
   *
   * @throws LockTimeoutException if the wait runs out
   */
  public Hold acquire(Duration wait) {
    Hold hold = holds.enter(request, wait, Waiting.UNINTERRUPTIBLY);
    if (hold == null) {
      throw new LockTimeoutException(request, wait);
    }
    return hold;
  }

  /** Returns this thread's hold, which has the fencing token and tells of a loss. */
  public Hold hold() {
    return holds.latest(request);
  }

  @Override
  public void lock() {
    acquire();
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    tryLock(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
  }

  @Override
  public boolean tryLock() {
    return holds.enter(request, Duration.ZERO, Waiting.UNINTERRUPTIBLY) != null;
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return holds.enter(request, Duration.ofNanos(unit.toNanos(time)), Waiting.INTERRUPTIBLY)
        != null;
  }

  /**
   * Releases one hold.
   *
   * @throws LockLostException if the lock had been lost
   */
  @Override
  public void unlock() {
    hold().close();
  }

  @Override
  public Condition newCondition() {
    throw new UnsupportedOperationException("A lock across processes has no conditions");
  }
}
