package redkite.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import org.springframework.data.redis.cache.CacheStatisticsCollector;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.Assert;

/** The bean that gives out locks. All its locks and caches share a few connections. */
public final class Redkite implements AutoCloseable {
  final LettuceConnectionFactory factory;

  private final Duration lease;
  private final Link link;
  private final Acquirer acquirer;
  private final ThreadHolds holds;
  private final CacheStore cacheStore;

  /**
   * Connects with the factory's settings.
   *
   * @throws NotRedkiteException if the server is another kind
   */
  public Redkite(LettuceConnectionFactory factory, RedkiteProperties properties) {
    this.factory = factory;
    lease = properties.lock().lease();
    link = new Link(factory);
    acquirer = new Acquirer(link);
    holds = new ThreadHolds(acquirer);
    cacheStore = new CacheStore(link, properties.cache());
  }

  /** Returns a lock that has one holder at a time. */
  public FencedLock lock(String key) {
    return multiLock(key);
  }

  /**
   * Returns a lock on all the keys at once. Their order cannot cause a deadlock. On a cluster they
   * must share a hash tag.
   */
  public FencedLock multiLock(String... keys) {
    Set<String> distinct = Set.copyOf(Arrays.asList(keys));
    if (distinct.size() > 1 && factory.isClusterAware()) {
      Assert.isTrue(
          distinct.stream().map(Session::bytesOf).map(SlotHash::getSlot).distinct().count() == 1,
          "On a cluster, the keys of a multi-lock must share a {tag}");
    }
    return new FencedLock(holds, new LockRequest(distinct, LockRequest.EXCLUSIVE, lease));
  }

  /** Returns a read-write lock, whose write side is {@link #lock}. */
  public FencedReadWriteLock readWriteLock(String key) {
    var read = new FencedLock(holds, new LockRequest(Set.of(key), LockRequest.SHARED, lease));
    return new FencedReadWriteLock(read, lock(key));
  }

  /** Returns a semaphore. All its users must give the same number of permits. */
  public FencedSemaphore semaphore(String key, int permits) {
    Assert.isTrue(permits > 0, "A semaphore needs at least one permit");
    return new FencedSemaphore(
        acquirer, new LockRequest(Set.of(key), List.of("LIMIT", permits), lease));
  }

  /** Returns the keys that match the pattern, of the locks that anyone holds. */
  public SortedSet<String> heldLocks(String pattern) {
    var keys = new TreeSet<String>();
    try {
      for (Topology.Destination primary : link.findPrimaries().join()) {
        link.scan(
            primary,
            Verb.LOCK_LIST,
            List.of("MATCH", pattern),
            page -> page.forEach(key -> keys.add(new String((byte[]) key, UTF_8))));
      }
    } catch (CompletionException failure) {
      throw Failures.translate(failure);
    }
    return keys;
  }

  /** Returns a writer for a RedisCacheManager that is no bean. Beans get one by themselves. */
  public RedisCacheWriter cacheWriter() {
    return new TicketCacheWriter(cacheStore, factory, CacheStatisticsCollector.none());
  }

  /** Disconnects. A lock that is still held may still be in use, so it is left to its lease. */
  @Override
  public void close() {
    link.close();
  }
}
