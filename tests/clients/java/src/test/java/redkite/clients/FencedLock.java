package redkite.clients;

import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Waits its turn for a lock, which the server then renews until it is closed. */
record FencedLock(Commands own, String key, String owner, long token) implements AutoCloseable {
  static FencedLock acquire(LettuceConnectionFactory factory, String key, long waitMs)
      throws TimeoutException {
    String owner = UUID.randomUUID().toString();
    Commands own = Commands.open(factory);
    try {
      Object token =
          own.send("LOCK.ACQUIRE", key, owner, 10_000, "WAIT", waitMs, "KEEPALIVE", 600_000).get(0);
      if (token == null) {
        throw new TimeoutException(key + " is still locked");
      }
      return new FencedLock(own, key, owner, (Long) token);
    } catch (TimeoutException | RuntimeException failure) {
      own.close();
      throw failure;
    }
  }

  @Override
  public void close() {
    try (own) {
      if (own.send("LOCK.RELEASE", key, owner, "TOKEN", token).get(0) == null) {
        throw new IllegalStateException(key + " was lost before its release");
      }
    }
  }
}
