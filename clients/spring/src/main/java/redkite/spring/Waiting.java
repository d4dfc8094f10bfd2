package redkite.spring;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A way to wait until a future is done or a deadline has passed.
 *
 * @param <E> what an interrupt throws
 */
interface Waiting<E extends Exception> {
  Waiting<InterruptedException> INTERRUPTIBLY =
      (future, deadline) -> {
        try {
          future.get(deadline.nanosLeft(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException expected) {
          // The caller looks at the future.
        }
      };

  Waiting<RuntimeException> UNINTERRUPTIBLY =
      (future, deadline) -> {
        boolean wasInterrupted = false;
        while (!future.isDone() && !deadline.hasPassed()) {
          try {
            INTERRUPTIBLY.until(future, deadline);
          } catch (InterruptedException interrupt) {
            wasInterrupted = true;
          }
        }
        if (wasInterrupted) {
          Thread.currentThread().interrupt();
        }
      };

  void until(Future<?> future, Deadline deadline) throws E;
}
