package redkite.spring;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** Stands in line for locks, by the steps under "Writing a client" in docs/locks.md. */
final class Acquirer {
  /** The server forgets a waiter that has not asked again for this long. */
  private static final Duration PLACE = Duration.ofSeconds(30);

  private final Link link;
  private final String process = ManagementFactory.getRuntimeMXBean().getName();
  // Containers can share a host name and a process ID.
  private final String instance = Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
  private final AtomicLong acquisitions = new AtomicLong();

  Acquirer(Link link) {
    this.link = link;
  }

  /** Gives null if the wait runs out. For {@code isWanted}, see {@link Lease}. */
  <E extends Exception> Lease acquire(
      LockRequest request, Duration wait, Waiting<E> waiting, BooleanSupplier isWanted) throws E {
    String owner = newOwner();
    Deadline giveUpAt = Deadline.after(wait);
    boolean mayBeInLine = true;
    try {
      Grant grant = waitInLine(request, owner, giveUpAt, waiting);
      mayBeInLine = grant == null && !wait.isZero();
      if (grant == null) {
        return null;
      }
      return new Lease(link, request, owner, grant.token(), isWanted).start(grant.askedAt());
    } finally {
      link.inbox.forgetGrant(owner);
      if (mayBeInLine) {
        leaveLine(request, owner);
      }
    }
  }

  private record Grant(long token, Deadline askedAt) {}

  private <E extends Exception> Grant waitInLine(
      LockRequest request, String owner, Deadline giveUpAt, Waiting<E> waiting) throws E {
    // A message does not say when its lease began, only that it was after the first request. So an
    // early one saves a round trip, and a late one only means "ask again".
    Deadline firstAskedAt = Deadline.now();
    Deadline trustMessagesUntil = firstAskedAt.plus(request.renewalInterval());
    for (boolean isFirst = true; ; isFirst = false) {
      CompletableFuture<Long> message = link.inbox.expectGrant(owner);
      Reply reply = ask(request, owner, giveUpAt, waiting);
      if (!reply.isNull()) {
        return new Grant(reply.integer(0), reply.askedAt());
      }
      waiting.until(message, Deadline.after(request.renewalInterval()).orSooner(giveUpAt));
      long token = message.getNow(Inbox.NO_GRANT);
      if (token != Inbox.NO_GRANT
          && isFirst
          && !reply.isRetry()
          && !trustMessagesUntil.hasPassed()) {
        return new Grant(token, firstAskedAt);
      }
      if (giveUpAt.hasPassed()) {
        return null;
      }
    }
  }

  private <E extends Exception> Reply ask(
      LockRequest request, String owner, Deadline giveUpAt, Waiting<E> waiting) throws E {
    List<Object> words = request.words(owner);
    if (!giveUpAt.hasPassed()) {
      long placeMillis = Deadline.after(PLACE).orSooner(giveUpAt).millisLeft();
      Collections.addAll(words, "WAIT", placeMillis, "NOTIFY", link.inbox.lockChannel);
    }
    Deadline retryUntil =
        Deadline.after(request.lease())
            .orSooner(giveUpAt)
            .orLater(Deadline.after(Link.BRIEF_OUTAGE));
    CompletableFuture<Reply> reply = link.send(retryUntil, request.verb(), words.toArray());
    try {
      waiting.until(reply, Deadline.after(Deadline.FOREVER));
      return Failures.join(reply);
    } finally {
      if (!reply.isDone()) {
        reply.cancel(false);
      }
    }
  }

  /** Gives up the place, or the lock if the grant came first. If that fails, both end in time. */
  private void leaveLine(LockRequest request, String owner) {
    Deadline retryUntil = Deadline.after(request.lease());
    for (String key : request.keys()) {
      link.send(retryUntil, Verb.LOCK_RELEASE, key, owner);
    }
  }

  /** Tells whoever reads LOCK.INFO where to look. */
  private String newOwner() {
    String thread = Thread.currentThread().getName();
    return process + ":" + thread + ":" + instance + ":" + acquisitions.incrementAndGet();
  }
}
