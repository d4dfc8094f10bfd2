package redkite.spring;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import reactor.core.publisher.Mono;

/** Cached methods whose bodies the tests supply. */
@EnableAutoConfiguration
@EnableCaching
class Rows {
  /** The ways in which Spring caches a method. */
  enum Style {
    PLAIN,
    SYNC,
    FUTURE,
    SYNC_FUTURE;

    Object read(Rows rows, String id, Callable<Object> load) throws Exception {
      return switch (this) {
        case PLAIN -> rows.plain(id, load);
        case SYNC -> rows.sync(id, load);
        case FUTURE -> rows.future(id, load).get();
        case SYNC_FUTURE -> rows.syncFuture(id, load).get();
      };
    }
  }

  @Cacheable(cacheNames = "rows", key = "#id", unless = "#result == 'unwanted'")
  public Object plain(String id, Callable<Object> load) throws Exception {
    return load.call();
  }

  @Cacheable(cacheNames = "rows", key = "#id", sync = true)
  public Object sync(String id, Callable<Object> load) throws Exception {
    return load.call();
  }

  @Cacheable(cacheNames = "rows", key = "#id")
  public CompletableFuture<Object> future(String id, Callable<Object> load) {
    return inBackground(load);
  }

  @Cacheable(cacheNames = "rows", key = "#id", sync = true)
  public CompletableFuture<Object> syncFuture(String id, Callable<Object> load) {
    return inBackground(load);
  }

  @Cacheable(cacheNames = "rows", key = "#id")
  public Mono<Object> mono(String id, Callable<Object> load) {
    return Mono.fromCallable(load);
  }

  @CachePut(cacheNames = "rows", key = "#id")
  public Object put(String id, Object row) {
    return row;
  }

  @CacheEvict(cacheNames = "rows", key = "#id")
  public void evict(String id) {}

  @CacheEvict(cacheNames = "rows", allEntries = true)
  public void evictAll() {}

  private static CompletableFuture<Object> inBackground(Callable<Object> load) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return load.call();
          } catch (Exception failure) {
            throw new CompletionException(failure);
          }
        },
        task -> new Thread(task).start());
  }
}
