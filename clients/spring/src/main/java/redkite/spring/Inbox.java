package redkite.spring;

import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Passes the server's messages to those who wait. A message can overtake the reply to the command
 * that asked for it, so expect it first.
 */
final class Inbox extends RedisPubSubAdapter<byte[], byte[]> {
  /** Stands for a token where a lock's waiter should only ask again. */
  static final long NO_GRANT = 0;

  private final String channelPrefix = "redkite:wake:" + UUID.randomUUID();
  final byte[] lockChannel = (channelPrefix + ":l").getBytes(StandardCharsets.UTF_8);
  final byte[] cacheChannel = (channelPrefix + ":c").getBytes(StandardCharsets.UTF_8);

  private final Map<String, CompletableFuture<Long>> grantsByOwner = new ConcurrentHashMap<>();
  private final Map<ByteBuffer, CompletableFuture<Void>> newsByKey = new ConcurrentHashMap<>();

  /** Completes with the token. */
  CompletableFuture<Long> expectGrant(String owner) {
    var grant = new CompletableFuture<Long>();
    grantsByOwner.put(owner, grant);
    return grant;
  }

  void forgetGrant(String owner) {
    grantsByOwner.remove(owner);
  }

  /**
   * Completes when it is worth asking for the key again, and after {@code poll} at the latest. All
   * who wait for one key share the future.
   */
  CompletableFuture<Void> expectNews(byte[] key, Duration poll) {
    return newsByKey.computeIfAbsent(
        ByteBuffer.wrap(key),
        name -> {
          Background.at(Deadline.after(poll), () -> announce(name));
          return new CompletableFuture<>();
        });
  }

  /** For when messages may have been lost. */
  void wakeEveryone() {
    grantsByOwner.values().forEach(grant -> grant.complete(NO_GRANT));
    List.copyOf(newsByKey.keySet()).forEach(this::announce);
  }

  @Override
  public void message(byte[] channel, byte[] message) {
    if (Arrays.equals(channel, cacheChannel)) {
      announce(ByteBuffer.wrap(message));
      return;
    }
    String[] tokenAndOwner = new String(message, StandardCharsets.UTF_8).split(" ", 2);
    CompletableFuture<Long> grant = grantsByOwner.get(tokenAndOwner[1]);
    if (grant != null) {
      grant.complete(Long.valueOf(tokenAndOwner[0]));
    }
  }

  private void announce(ByteBuffer key) {
    CompletableFuture<Void> news = newsByKey.remove(key);
    if (news != null) {
      news.complete(null);
    }
  }
}
