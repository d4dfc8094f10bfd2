package redkite.spring;

import java.time.Duration;
import java.util.Optional;

/** A fair semaphore across processes. Each call takes one permit, which any thread may release. */
public final class FencedSemaphore {
  private final Acquirer acquirer;
  private final LockRequest request;

  FencedSemaphore(Acquirer acquirer, LockRequest request) {
    this.acquirer = acquirer;
    this.request = request;
  }

  /** Returns the same semaphore with another lease: how long a permit outlives its process. */
  public FencedSemaphore withLease(Duration lease) {
    return new FencedSemaphore(acquirer, request.withLease(lease));
  }

  /** Waits for a permit without a limit. */
  public Hold acquire() throws InterruptedException {
    return acquire(Deadline.FOREVER);
  }

  /**
   * Waits for a permit.
   *
   * @throws LockTimeoutException if the wait runs out
   */
  public Hold acquire(Duration wait) throws InterruptedException {
    return take(wait, Waiting.INTERRUPTIBLY)
        .orElseThrow(() -> new LockTimeoutException(request, wait));
  }

  /** Takes a permit if one is free and nobody waits for it. */
  public Optional<Hold> tryAcquire() {
    return take(Duration.ZERO, Waiting.UNINTERRUPTIBLY);
  }

  private <E extends Exception> Optional<Hold> take(Duration wait, Waiting<E> waiting) throws E {
    return Optional.ofNullable(acquirer.acquire(request, wait, waiting, () -> true))
        .map(lease -> new Hold(lease, lease::release, null));
  }
}
