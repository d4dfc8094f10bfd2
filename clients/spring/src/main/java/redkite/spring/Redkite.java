package redkite.spring;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.springframework.data.redis.cache.CacheStatisticsCollector;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.Assert;

/** The bean that gives out locks. All its locks and caches share two connections. */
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

  /** Returns a lock on all the keys at once. Their order cannot cause a deadlock. */
  public FencedLock multiLock(String... keys) {
    Set<String> distinct = Set.copyOf(Arrays.asList(keys));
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
