package redkite.spring;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One call of a method that has cache annotations.
 *
 * <p>Without {@code sync}, Spring looks a key up, runs the method, and perhaps puts the result. The
 * writer sees those as separate requests. This object carries the ticket from the first to the
 * last, and gives it back if no put comes. It is current only while Spring's caching code runs, so
 * an application's own use of a Cache never takes or spends a ticket.
 */
final class CachedCall {
  private static final ThreadLocal<CachedCall> CURRENT = new ThreadLocal<>();

  final boolean returnsFuture;

  private final List<CacheStore.Lookup> loads = new ArrayList<>(0);
  private volatile boolean isFinished;
  private volatile boolean servesOldValues;

  CachedCall(boolean returnsFuture) {
    this.returnsFuture = returnsFuture;
  }

  /** Null outside Spring's caching code. */
  static CachedCall current() {
    CachedCall call = CURRENT.get();
    return call == null || call.isFinished ? null : call;
  }

  /** Takes null for none, and gives the call to restore afterwards. */
  static CachedCall makeCurrent(CachedCall call) {
    CachedCall before = CURRENT.get();
    CURRENT.set(call);
    return before;
  }

  /** Gives a future whose dependents, which are Spring's next steps, run as part of this call. */
  <T> CompletableFuture<T> relay(CompletableFuture<T> source) {
    var relayed = new CompletableFuture<T>();
    source.whenComplete(
        (value, failure) -> {
          CachedCall before = makeCurrent(this);
          try {
            if (failure == null) {
              relayed.complete(value);
            } else {
              relayed.completeExceptionally(failure);
            }
          } finally {
            makeCurrent(before);
          }
        });
    return relayed;
  }

  synchronized void addLoad(CacheStore.Lookup lookup) {
    loads.add(lookup);
  }

  /** Null if the call has not missed this key, as with CachePut. */
  synchronized CacheStore.Lookup takeLoad(byte[] key) {
    CacheStore.Lookup load = findLoad(key);
    loads.remove(load);
    return load;
  }

  synchronized CacheStore.Lookup findLoad(byte[] key) {
    for (CacheStore.Lookup load : loads) {
      if (Arrays.equals(load.key, key)) {
        return load;
      }
    }
    return null;
  }

  synchronized boolean isLoading() {
    return !loads.isEmpty();
  }

  synchronized boolean isRefreshing() {
    return loads.stream().anyMatch(load -> load.value != null);
  }

  /** From now on, a lookup that was told to refresh counts as a hit. */
  void serveOldValues() {
    servesOldValues = true;
  }

  boolean servesOldValues() {
    return servesOldValues;
  }

  synchronized void finish() {
    isFinished = true;
    loads.forEach(CacheStore.Lookup::abort);
    loads.clear();
  }
}
