package redkite.spring;

import java.util.concurrent.atomic.AtomicBoolean;

/** A lock or a permit that has been acquired. Closing it releases it. */
public final class Hold implements AutoCloseable {
  private final Lease lease;
  private final Runnable release;
  // Null if any thread may close it.
  private final Thread holder;
  private final AtomicBoolean isClosed = new AtomicBoolean();

  Hold(Lease lease, Runnable release, Thread holder) {
    this.lease = lease;
    this.release = release;
    this.holder = holder;
  }

  /** Returns the fencing token, which is larger than that of any earlier holder. */
  public long token() {
    return lease.token;
  }

  /** Returns whether someone else may hold the lock by now. Once true, it stays true. */
  public boolean isLost() {
    return lease.isLost();
  }

  /** Throws {@link LockLostException} if the lock has been lost. */
  public void check() {
    lease.check();
  }

  /** Runs the action on a background thread when the lock is lost, or now if it has been. */
  public void onLost(Runnable action) {
    lease.onLost(action);
  }

  /**
   * Releases the lock. Closing it again does nothing.
   *
   * @throws LockLostException if the lock had been lost
   */
  @Override
  public void close() {
    if (holder != null && holder != Thread.currentThread()) {
      throw new IllegalMonitorStateException(
          "Only the thread that took " + lease.request.name() + " may release it");
    }
    if (!isClosed.getAndSet(true)) {
      release.run();
    }
  }
}
