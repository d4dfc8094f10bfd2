package redkite.spring;

import java.time.Duration;

/** The lock did not become free in time. */
public final class LockTimeoutException extends RuntimeException {
  LockTimeoutException(LockRequest request, Duration wait) {
    super("Could not lock " + request.name() + " in " + wait.toMillis() + " ms");
  }
}
