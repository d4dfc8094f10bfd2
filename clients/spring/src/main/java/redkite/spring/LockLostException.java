package redkite.spring;

/** The lock ended before its release, so someone else may have held it meanwhile. */
public final class LockLostException extends IllegalMonitorStateException {
  LockLostException(LockRequest request, long token) {
    super("The lock on " + request.name() + " with token " + token + " was lost");
  }
}
