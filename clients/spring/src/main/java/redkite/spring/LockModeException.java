package redkite.spring;

/** Waiting could never meet this request, as when a reader asks for the write side. */
public final class LockModeException extends IllegalStateException {
  LockModeException(String message) {
    super(message);
  }
}
