package redkite.clients;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A cache with one load for each miss. A loader's null is cached too, for a shorter time. */
record TicketCache(LettuceConnectionFactory factory) {
  String getOrLoad(String key, Supplier<String> loader) throws TimeoutException {
    try (Commands own = Commands.open(factory)) {
      List<?> reply = own.send("CACHE.GET", key, 2_000, "WAIT", 4_000, "REFRESH", 5_000);
      Object ticket = reply.get(2);
      if (ticket == null) {
        if (!(reply.get(1) instanceof byte[] cached)) {
          throw new TimeoutException(key + " is still being loaded");
        }
        return cached.length == 0 ? null : new String(cached, StandardCharsets.UTF_8);
      }
      try {
        String value = loader.get();
        long ttl = value == null ? 30_000 : 300_000;
        own.send("CACHE.SET", key, ticket, value == null ? "" : value, ttl, "JITTER", 10);
        return value;
      } catch (RuntimeException failure) {
        own.send("CACHE.ABORT", key, ticket);
        throw failure;
      }
    }
  }
}
