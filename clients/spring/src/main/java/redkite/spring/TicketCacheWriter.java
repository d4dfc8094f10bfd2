package redkite.spring;

import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.cache.CacheStatistics;
import org.springframework.data.redis.cache.CacheStatisticsCollector;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Does the reads and writes of Spring's RedisCache with tickets. RedisCache itself still makes the
 * keys and encodes the values, so its entries and its settings stay as they are.
 */
final class TicketCacheWriter implements RedisCacheWriter {
  private static final Log log = LogFactory.getLog(TicketCacheWriter.class);

  private final CacheStore store;
  private final RedisConnectionFactory factory;
  private final CacheStatisticsCollector statistics;

  TicketCacheWriter(
      CacheStore store, RedisConnectionFactory factory, CacheStatisticsCollector statistics) {
    this.store = store;
    this.factory = factory;
    this.statistics = statistics;
  }

  @Override
  public byte[] get(String name, byte[] key) {
    return get(name, key, null);
  }

  @Override
  public byte[] get(String name, byte[] key, Duration timeToIdle) {
    CachedCall call = CachedCall.current();
    if (call == null) {
      return noteRead(name, key, Failures.join(store.peek(key)), timeToIdle);
    }
    if (call.servesOldValues()) {
      CacheStore.Lookup load = call.findLoad(key);
      return load == null ? null : load.value;
    }
    return noteRead(name, key, hitOrLoad(call, store.lookUp(name, key)), timeToIdle);
  }

  @Override
  public byte[] get(
      String name, byte[] key, Supplier<byte[]> loader, Duration ttl, boolean hasTimeToIdle) {
    CacheStore.Lookup found = store.lookUp(name, key);
    if (!found.needsLoad()) {
      return noteRead(name, key, found.value, hasTimeToIdle ? ttl : null);
    }
    noteRead(name, key, null, null);
    byte[] loaded;
    try {
      loaded = loader.get();
    } catch (RuntimeException | Error failure) {
      found.abort();
      if (found.value == null || failure instanceof Error) {
        throw failure;
      }
      log.warn("Serving the cached value, as its refresh failed: " + name, failure);
      return found.value;
    }
    statistics.incPuts(name);
    settle(found.fill(loaded, ttl));
    return loaded;
  }

  @Override
  public boolean supportsAsyncRetrieve() {
    return true;
  }

  /** Completes on a worker, since what follows may block and Lettuce's threads must not. */
  @Override
  public CompletableFuture<byte[]> retrieve(String name, byte[] key, Duration timeToIdle) {
    CachedCall call = CachedCall.current();
    boolean takesTicket = call != null && call.returnsFuture;
    CompletableFuture<byte[]> value =
        takesTicket
            ? store.lookUpAsync(name, key).thenApply(found -> hitOrLoad(call, found))
            : store.peek(key);
    CompletableFuture<byte[]> read =
        value.handleAsync(
            (bytes, failure) -> {
              if (failure != null) {
                throw Failures.translate(failure);
              }
              return noteRead(name, key, bytes, timeToIdle);
            },
            Background.WORKERS);
    return takesTicket ? call.relay(read) : read;
  }

  @Override
  public void put(String name, byte[] key, byte[] value, Duration ttl) {
    settle(write(name, key, value, ttl));
  }

  @Override
  public CompletableFuture<Void> store(String name, byte[] key, byte[] value, Duration ttl) {
    return write(name, key, value, ttl).thenRunAsync(() -> {}, Background.WORKERS);
  }

  @Override
  public byte[] putIfAbsent(String name, byte[] key, byte[] value, Duration ttl) {
    byte[] present = Failures.join(store.put(name, key, value, ttl, "NX", "GET")).bytes(0);
    if (present == null) {
      statistics.incPuts(name);
    }
    return present;
  }

  @Override
  public void evict(String name, byte[] key) {
    settle(counted(name, store.delete(key)));
  }

  @Override
  public boolean evictIfPresent(String name, byte[] key) {
    return Failures.join(counted(name, store.delete(key))) > 0;
  }

  @Override
  public void clear(String name, byte[] pattern) {
    settle(counted(name, store.clear(pattern)));
  }

  @Override
  public boolean invalidate(String name, byte[] pattern) {
    return Failures.join(counted(name, store.clear(pattern))) > 0;
  }

  @Override
  public <T> T execute(Function<RedisConnection, T> callback) {
    try (RedisConnection connection = factory.getConnection()) {
      return callback.apply(connection);
    }
  }

  @Override
  public CacheStatistics getCacheStatistics(String name) {
    return statistics.getCacheStatistics(name);
  }

  @Override
  public void clearStatistics(String name) {
    statistics.reset(name);
  }

  @Override
  public RedisCacheWriter withStatisticsCollector(CacheStatisticsCollector collector) {
    return new TicketCacheWriter(store, factory, collector);
  }

  /** Gives the value, or null to make Spring run the method. */
  private static byte[] hitOrLoad(CachedCall call, CacheStore.Lookup found) {
    if (!found.needsLoad()) {
      return found.value;
    }
    call.addLoad(found);
    return null;
  }

  private byte[] noteRead(String name, byte[] key, byte[] value, Duration timeToIdle) {
    statistics.incGets(name);
    if (value == null) {
      statistics.incMisses(name);
    } else {
      statistics.incHits(name);
      store.touch(name, key, value, timeToIdle);
    }
    return value;
  }

  private CompletableFuture<?> write(String name, byte[] key, byte[] value, Duration ttl) {
    statistics.incPuts(name);
    CachedCall call = CachedCall.current();
    CacheStore.Lookup load = call == null ? null : call.takeLoad(key);
    return load == null ? store.put(name, key, value, ttl) : load.fill(value, ttl);
  }

  private CompletableFuture<Long> counted(String name, CompletableFuture<Long> deletion) {
    return deletion.thenApply(
        count -> {
          statistics.incDeletesBy(name, count.intValue());
          return count;
        });
  }

  /** Waits for a write, except on a Netty thread, which may be the one that must read the reply. */
  private static void settle(CompletableFuture<?> write) {
    if (!(Thread.currentThread() instanceof FastThreadLocalThread)) {
      Failures.join(write);
      return;
    }
    write.exceptionally(
        failure -> {
          log.error("A write to a cache failed", failure);
          return null;
        });
  }
}
