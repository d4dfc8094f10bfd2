package redkite.spring;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.cache.support.NullValue;
import org.springframework.data.redis.serializer.RedisSerializer;
import redkite.spring.Topology.Destination;

/** The cache commands, by the steps under "Waiting without blocking" in docs/caching.md. */
final class CacheStore {
  /** A waiter asks again this often, message or no message. */
  private static final Duration POLL = Duration.ofSeconds(1);

  private static final byte[] CACHED_NULL = RedisSerializer.java().serialize(NullValue.INSTANCE);
  private static final Pattern PLAIN_PREFIX = Pattern.compile("[^*?\\[\\\\]+\\*");
  private static final Log log = LogFactory.getLog(CacheStore.class);

  private final Link link;
  private final RedkiteProperties.Caches settings;
  private final Set<Loader> loaders = ConcurrentHashMap.newKeySet();

  /** A thread that has a key's ticket, and so must not wait for that key. */
  private record Loader(Thread thread, ByteBuffer key) {}

  CacheStore(Link link, RedkiteProperties.Caches settings) {
    this.link = link;
    this.settings = settings;
  }

  /** What a lookup found. If it needs a load, end that with {@link #fill} or {@link #abort}. */
  final class Lookup {
    final byte[] key;
    // Null on a miss.
    final byte[] value;

    private final String cache;
    // Null if this caller may not store.
    private final Long ticket;
    private Loader loader;

    private Lookup(String cache, byte[] key, byte[] value, Long ticket) {
      this.cache = cache;
      this.key = key;
      this.value = value;
      this.ticket = ticket;
    }

    boolean needsLoad() {
      return value == null || ticket != null;
    }

    /** Never fails: the caller has its value, and a failure only costs another load. */
    CompletableFuture<?> fill(byte[] loaded, Duration ttl) {
      if (ticket == null) {
        return CompletableFuture.completedFuture(null);
      }
      forgetLoader();
      Long millis = millisToLive(cache, loaded, ttl);
      // CACHE.SET needs a TTL, so an entry that should have none loses it afterwards.
      long initialMillis = millis == null ? Deadline.FOREVER.toMillis() : millis;
      return link.send(Verb.CACHE_SET, key, ticket, loaded, initialMillis)
          .thenCompose(
              reply ->
                  millis == null && !reply.isNull()
                      ? link.send(Verb.PERSIST, key)
                      : CompletableFuture.completedFuture(reply))
          .exceptionally(
              failure -> {
                log.warn("Could not store an entry of the cache " + cache + ": " + failure);
                abort();
                return null;
              });
    }

    /** Lets the next caller load. If this fails, it can when the lease ends. */
    void abort() {
      if (ticket != null) {
        forgetLoader();
        link.send(Verb.CACHE_ABORT, key, ticket);
      }
    }

    private void forgetLoader() {
      if (loader != null) {
        loaders.remove(loader);
      }
    }
  }

  /** Waits while someone else loads the key. May ask this thread to refresh a value. */
  Lookup lookUp(String cache, byte[] key) {
    var loader = new Loader(Thread.currentThread(), ByteBuffer.wrap(key));
    Duration wait = loaders.contains(loader) ? Duration.ZERO : settings.maxWait();
    Duration window = settings.refresh().get(cache);
    Lookup found = Failures.join(new Search(cache, key, window, Deadline.after(wait)).start());
    if (found.ticket != null && loaders.add(loader)) {
      found.loader = loader;
    }
    return found;
  }

  CompletableFuture<Lookup> lookUpAsync(String cache, byte[] key) {
    return new Search(cache, key, null, Deadline.after(settings.maxWait())).start();
  }

  /** Takes no ticket, and does not wait. */
  CompletableFuture<byte[]> peek(byte[] key) {
    return link.send(Verb.GET, key).thenApply(reply -> reply.bytes(0));
  }

  /** Restarts the TTL of an entry that has just been read. */
  void touch(String cache, byte[] key, byte[] value, Duration ttl) {
    // A null would otherwise hide a new row for as long as people keep asking for it.
    if (isPositive(ttl) && !Arrays.equals(value, CACHED_NULL)) {
      link.send(Verb.PEXPIRE, key, millisToLive(cache, value, ttl));
    }
  }

  /** Stores whatever loads are under way, and voids their tickets. */
  CompletableFuture<Reply> put(
      String cache, byte[] key, byte[] value, Duration ttl, String... options) {
    var words = new ArrayList<Object>(List.of(key, value));
    Collections.addAll(words, options);
    Long millis = millisToLive(cache, value, ttl);
    if (millis != null) {
      Collections.addAll(words, "PX", millis);
    }
    return link.send(Verb.SET, words.toArray());
  }

  /** Gives the number of keys deleted. */
  CompletableFuture<Long> delete(byte[] key) {
    return link.send(Verb.DEL, (Object) key).thenApply(reply -> reply.integer(0));
  }

  /** Deletes the entries that match, voids their tickets and spares locks. */
  CompletableFuture<Long> clear(byte[] pattern) {
    return link.findPrimaries().thenCompose(primaries -> clearAll(primaries, pattern));
  }

  private CompletableFuture<Long> clearAll(List<Destination> primaries, byte[] pattern) {
    Function<Destination, CompletableFuture<Long>> clearOne = primary -> clearOn(primary, pattern);
    CompletableFuture<Long> first = sum(primaries, clearOne);
    if (primaries.size() == 1) {
      return first;
    }
    // During the first round, a key may move from a node yet to be cleared to one that has been.
    return first.thenCompose(count -> sum(primaries, clearOne).thenApply(more -> count + more));
  }

  private CompletableFuture<Long> clearOn(Destination primary, byte[] pattern) {
    if (PLAIN_PREFIX.matcher(new String(pattern, StandardCharsets.ISO_8859_1)).matches()) {
      Object prefix = Arrays.copyOf(pattern, pattern.length - 1);
      return link.sendTo(primary, Verb.CACHE_CLEAR, prefix).thenApply(reply -> reply.integer(0));
    }
    return CompletableFuture.supplyAsync(() -> scanAndDelete(primary, pattern), Background.WORKERS);
  }

  private long scanAndDelete(Destination primary, byte[] pattern) {
    var deleted = new AtomicLong();
    link.scan(
        primary,
        Verb.SCAN,
        List.of("MATCH", pattern, "TYPE", "string"),
        keys -> deleted.addAndGet(sum(keys, key -> delete((byte[]) key)).join()));
    return deleted.get();
  }

  /** Starts the counts all at once. */
  private static <T> CompletableFuture<Long> sum(
      List<T> items, Function<T, CompletableFuture<Long>> count) {
    return items.stream()
        .map(count)
        .reduce(
            CompletableFuture.completedFuture(0L), (sum, one) -> sum.thenCombine(one, Long::sum));
  }

  /** Null for no limit. Jitter only shortens, since a TTL is a promise about staleness. */
  private Long millisToLive(String cache, byte[] value, Duration ttl) {
    Duration limit = ttl;
    if (Arrays.equals(value, CACHED_NULL)) {
      // A null that began inside the refresh window would be loaded again by every call.
      Duration forNull =
          settings.nullTtl().plus(settings.refresh().getOrDefault(cache, Duration.ZERO));
      limit = isPositive(ttl) && ttl.compareTo(forNull) < 0 ? ttl : forNull;
    }
    if (!isPositive(limit)) {
      return null;
    }
    double cut = ThreadLocalRandom.current().nextDouble() * settings.jitter() / 100;
    return Math.max(1, Math.round(limit.toMillis() * (1 - cut)));
  }

  private static boolean isPositive(Duration ttl) {
    return ttl != null && !ttl.isZero() && !ttl.isNegative();
  }

  /** Asks until it has a value or a ticket. If the wait runs out, it ends with neither. */
  private final class Search {
    private final CompletableFuture<Lookup> result = new CompletableFuture<>();
    private final String cache;
    private final byte[] key;
    // Null for no early refresh.
    private final Duration window;
    private final Deadline giveUpAt;

    Search(String cache, byte[] key, Duration window, Deadline giveUpAt) {
      this.cache = cache;
      this.key = key;
      this.window = window;
      this.giveUpAt = giveUpAt;
    }

    /** Most lookups are hits, so the first request does not arrange for a message. */
    CompletableFuture<Lookup> start() {
      ask(List.of(), this::askAndWait);
      return result;
    }

    private void askAndWait() {
      CompletableFuture<Void> news = link.inbox.expectNews(key, POLL);
      ask(
          List.of("WAIT", giveUpAt.millisLeft(), "NOTIFY", link.inbox.cacheChannel),
          () -> news.thenRun(this::askAndWait));
    }

    private void ask(List<Object> options, Runnable ifBusy) {
      var words = new ArrayList<Object>(List.of(key, settings.lease().toMillis()));
      words.addAll(options);
      if (window != null) {
        Collections.addAll(words, "REFRESH", window.toMillis());
      }
      link.send(Verb.CACHE_GET, words.toArray())
          .whenComplete(
              (reply, failure) -> {
                if (failure != null) {
                  recover(failure);
                } else if (reply.bytes(1) != null
                    || reply.integer(2) != null
                    || giveUpAt.hasPassed()) {
                  result.complete(new Lookup(cache, key, reply.bytes(1), reply.integer(2)));
                } else {
                  ifBusy.run();
                }
              });
    }

    /** CACHE.GET counts as a write, but a server that refuses writes can still serve hits. */
    private void recover(Throwable failure) {
      if (!Failures.isError(failure, "NOREPLICAS", "MISCONF")) {
        result.completeExceptionally(failure);
        return;
      }
      peek(key)
          .thenAccept(value -> result.complete(new Lookup(cache, key, value, null)))
          .exceptionally(
              second -> {
                result.completeExceptionally(second);
                return null;
              });
    }
  }
}
