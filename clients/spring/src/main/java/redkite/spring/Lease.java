package redkite.spring;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * One grant of a lock. It renews itself until it is released or lost.
 *
 * <p>Its end is counted from before the command was sent, so it always comes here before it comes
 * on the server. The timer never waits for the network, so it reports that end on time.
 */
final class Lease {
  private static final Log log = LogFactory.getLog(Lease.class);

  final LockRequest request;
  final long token;

  private final Link link;
  private final String owner;
  private final BooleanSupplier isWanted;
  private final CompletableFuture<Void> loss = new CompletableFuture<>();

  // Guarded by this object's monitor.
  private Deadline end;
  private Future<?> nextTick;
  private boolean isRenewing;
  private boolean isReleased;

  /** Once {@code isWanted} turns false, the lock is let go and counts as lost. */
  Lease(Link link, LockRequest request, String owner, long token, BooleanSupplier isWanted) {
    this.link = link;
    this.request = request;
    this.owner = owner;
    this.token = token;
    this.isWanted = isWanted;
  }

  /** The server's lease began no earlier than {@code askedAt}. */
  synchronized Lease start(Deadline askedAt) {
    end = askedAt.plus(request.lease());
    nextTick = Background.at(askedAt.plus(request.renewalInterval()), this::tick);
    return this;
  }

  synchronized boolean isLost() {
    if (!isReleased && end.hasPassed()) {
      lose();
    }
    return loss.isDone();
  }

  void check() {
    if (isLost()) {
      throw new LockLostException(request, token);
    }
  }

  void onLost(Runnable action) {
    loss.thenRunAsync(action, Background.WORKERS)
        .exceptionally(
            failure -> {
              log.error("An onLost action failed", failure);
              return null;
            });
  }

  /** If the server is out of reach, returns soon and goes on trying in the background. */
  void release() {
    synchronized (this) {
      isLost();
      isReleased = true;
      nextTick.cancel(false);
    }
    Waiting.UNINTERRUPTIBLY.until(free(), Deadline.after(Link.BRIEF_OUTAGE));
    check();
  }

  private CompletableFuture<Void> free() {
    Deadline retryUntil = Deadline.after(request.lease());
    return forEachKey(
        key ->
            link.send(retryUntil, Verb.LOCK_RELEASE, key, owner, "TOKEN", token)
                .whenComplete(this::noteRelease));
  }

  private void noteRelease(Reply reply, Throwable failure) {
    if (failure == null) {
      if (reply.isNull() && !reply.isRetry()) {
        lose();
      }
    } else if (Failures.isError(failure, "WRONGTYPE")) {
      lose();
    } else {
      log.warn("Could not release " + request.name() + ", so its lease will end it: " + failure);
    }
  }

  private void tick() {
    synchronized (this) {
      if (isReleased || isLost()) {
        return;
      }
      nextTick = Background.at(Deadline.after(request.renewalInterval()).orSooner(end), this::tick);
    }
    if (isWanted.getAsBoolean()) {
      renew();
    } else {
      lose();
      free();
    }
  }

  private void renew() {
    Deadline retryUntil;
    synchronized (this) {
      if (isRenewing) {
        return;
      }
      isRenewing = true;
      retryUntil = end;
    }
    Deadline askedAt = Deadline.now();
    long millis = request.lease().toMillis();
    forEachKey(
            key ->
                link.send(retryUntil, Verb.LOCK_EXTEND, key, owner, millis, "TOKEN", token)
                    .whenComplete(this::noteExtension))
        .whenComplete((done, failure) -> finishRenewal(askedAt, failure));
  }

  private synchronized void noteExtension(Reply reply, Throwable failure) {
    boolean isGone =
        failure == null ? reply.integer(0) == 0 : Failures.isError(failure, "WRONGTYPE");
    if (isGone && !isReleased) {
      lose();
    }
  }

  /** After any other failure, the next tick tries again. */
  private synchronized void finishRenewal(Deadline askedAt, Throwable failure) {
    isRenewing = false;
    if (failure == null && !isLost()) {
      end = askedAt.plus(request.lease());
    }
  }

  private void lose() {
    if (loss.complete(null)) {
      log.warn(new LockLostException(request, token).getMessage());
    }
  }

  private CompletableFuture<Void> forEachKey(Function<String, CompletableFuture<?>> command) {
    return CompletableFuture.allOf(
        request.keys().stream().map(command).toArray(CompletableFuture[]::new));
  }
}
