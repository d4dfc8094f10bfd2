package redkite.spring;

/** The server lacks the commands that the starter needs. */
public final class NotRedkiteException extends RuntimeException {
  NotRedkiteException() {
    super(
        "The server that spring.data.redis.* names is not redkite, or is too old: it does not know"
            + " LOCK.LIST. Point the application at redkite, or set redkite.enabled=false");
  }
}
