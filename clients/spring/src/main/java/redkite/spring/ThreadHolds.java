package redkite.spring;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The locks that each thread holds. Re-entries are counted here and not by the server, so that
 * every command is safe to repeat.
 */
final class ThreadHolds {
  private final Acquirer acquirer;
  private final ThreadLocal<List<Entry>> entries = ThreadLocal.withInitial(ArrayList::new);

  /** One call that took a lock. Re-entries share a lease. */
  private final class Entry {
    final LockRequest request;
    final Lease lease;
    final Hold hold;

    Entry(LockRequest request, Lease lease) {
      this.request = request;
      this.lease = lease;
      this.hold = new Hold(lease, () -> leave(this), Thread.currentThread());
    }
  }

  ThreadHolds(Acquirer acquirer) {
    this.acquirer = acquirer;
  }

  /** Gives null if the wait runs out. */
  <E extends Exception> Hold enter(LockRequest request, Duration wait, Waiting<E> waiting)
      throws E {
    Lease lease = leaseThatCovers(request);
    if (lease == null) {
      lease = acquirer.acquire(request, wait, waiting, Thread.currentThread()::isAlive);
    }
    if (lease == null) {
      return null;
    }
    var entry = new Entry(request, lease);
    entries.get().add(entry);
    return entry.hold;
  }

  /** This thread's latest hold of the lock. */
  Hold latest(LockRequest request) {
    List<Entry> own = entries.get();
    for (int index = own.size() - 1; index >= 0; index--) {
      if (own.get(index).request.isSameLock(request)) {
        return own.get(index).hold;
      }
    }
    throw new IllegalMonitorStateException("This thread does not hold " + request.name());
  }

  private Lease leaseThatCovers(LockRequest request) {
    for (Entry entry : entries.get()) {
      LockRequest held = entry.lease.request;
      if (held.covers(request)) {
        entry.lease.check();
        return entry.lease;
      }
      if (!Collections.disjoint(held.keys(), request.keys())) {
        throw new LockModeException(
            "This thread would wait for its own lock on " + held.name() + ". Release that first");
      }
    }
    return null;
  }

  private void leave(Entry entry) {
    List<Entry> own = entries.get();
    own.remove(entry);
    if (own.stream().anyMatch(other -> other.lease == entry.lease)) {
      entry.lease.check();
    } else {
      entry.lease.release();
    }
  }
}
