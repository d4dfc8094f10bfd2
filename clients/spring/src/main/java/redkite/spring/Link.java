package redkite.spring;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Keeps a session with the primary, and repeats commands across reconnections. Every command that
 * the starter sends is safe to repeat.
 *
 * <p>Lettuce's own reconnection would not do. It backs off for as long as a lease, stays with a
 * server that has become a replica or gone silent, and does not say that it repeated a command.
 */
final class Link implements AutoCloseable {
  /** A request should fail rather than wait out a long outage. */
  static final Duration BRIEF_OUTAGE = Duration.ofSeconds(2);

  private static final Duration RETRY_PAUSE = Duration.ofMillis(20);
  private static final Duration RECONNECT_PAUSE = Duration.ofMillis(100);
  private static final Duration PING_INTERVAL = Duration.ofSeconds(1);
  private static final long SILENCE_SECONDS = 5;
  private static final Log log = LogFactory.getLog(Link.class);

  final Inbox inbox = new Inbox();

  private final LettuceConnectionFactory factory;
  // Null between sessions. Only written under this object's monitor.
  private volatile Session session;
  private volatile Throwable whyDown;
  private volatile boolean isClosed;
  // Counts the sessions that have ended, so that the attempts of an earlier outage stop.
  private volatile int outages;

  Link(LettuceConnectionFactory factory) {
    this.factory = factory;
    adopt(open());
  }

  /** Tries through a brief outage. */
  CompletableFuture<Reply> send(Verb verb, Object... words) {
    return send(Deadline.after(BRIEF_OUTAGE), verb, words);
  }

  /** Starts no attempt after {@code retryUntil}, or once the future has been cancelled. */
  CompletableFuture<Reply> send(Deadline retryUntil, Verb verb, Object... words) {
    var call = new Call(retryUntil, verb, words);
    call.attempt();
    return call.reply;
  }

  @Override
  public void close() {
    synchronized (this) {
      isClosed = true;
    }
    drop(session, new RedisConnectionException("This Redkite has been closed"));
    inbox.wakeEveryone();
  }

  private Session open() {
    if (!(factory.getRequiredNativeClient() instanceof RedisClient client)) {
      throw new IllegalStateException(
          "redkite has no cluster mode. Remove spring.data.redis.cluster");
    }
    return new Session(client, inbox);
  }

  private void adopt(Session opened) {
    synchronized (this) {
      if (isClosed || session != null) {
        opened.close();
        return;
      }
      session = opened;
    }
    opened.onDisconnect(() -> drop(opened, new RedisConnectionException("Connection lost")));
    watch(opened);
    inbox.wakeEveryone();
  }

  private void drop(Session broken, Throwable why) {
    int outage;
    synchronized (this) {
      if (broken == null || session != broken) {
        return;
      }
      whyDown = why;
      session = null;
      outage = ++outages;
    }
    broken.close();
    if (!isClosed && factory.isRunning()) {
      log.info("Reconnecting to redkite after " + why);
    }
    reconnect(outage);
  }

  /** An attempt that hangs on a silent server runs on, but does not delay the next for long. */
  private void reconnect(int outage) {
    if (isClosed || session != null || outage != outages) {
      return;
    }
    CompletableFuture.runAsync(() -> adopt(open()), Background.WORKERS)
        .orTimeout(SILENCE_SECONDS, TimeUnit.SECONDS)
        .exceptionally(
            failure -> {
              whyDown = NestedExceptionUtils.getMostSpecificCause(failure);
              Background.at(Deadline.after(RECONNECT_PAUSE), () -> reconnect(outage));
              return null;
            });
  }

  /** A machine that vanishes closes no connection, so only its silence shows it. */
  private void watch(Session watched) {
    if (session != watched) {
      return;
    }
    watched
        .ping()
        .orTimeout(SILENCE_SECONDS, TimeUnit.SECONDS)
        .whenComplete(
            (pong, failure) -> {
              if (failure == null || watched.isRunningSlowCommand()) {
                Background.at(Deadline.after(PING_INTERVAL), () -> watch(watched));
              } else {
                drop(watched, new RedisConnectionException("The server does not answer", failure));
              }
            });
  }

  /** One command, through all its attempts. They never overlap. */
  private final class Call {
    final CompletableFuture<Reply> reply = new CompletableFuture<>();

    private final Deadline retryUntil;
    private final Verb verb;
    private final Object[] words;
    private Deadline askedAt;
    private boolean isRetry;

    Call(Deadline retryUntil, Verb verb, Object[] words) {
      this.retryUntil = retryUntil;
      this.verb = verb;
      this.words = words;
    }

    void attempt() {
      if (reply.isDone()) {
        return;
      }
      Session used = session;
      if (used == null) {
        retry(whyDown);
        return;
      }
      askedAt = Deadline.now();
      used.send(verb, words).whenComplete((values, failure) -> finish(used, values, failure));
    }

    private void finish(Session used, List<Object> values, Throwable failure) {
      if (failure == null) {
        reply.complete(new Reply(values, askedAt, isRetry));
      } else if (Failures.isError(failure, "READONLY", "MASTERDOWN", "UNBLOCKED")) {
        // Pausing first keeps a server that stays a replica from being flooded with connections.
        Background.at(Deadline.after(RECONNECT_PAUSE), () -> drop(used, failure));
        retry(failure);
      } else if (Failures.isError(failure, "LOADING")) {
        retry(failure);
      } else if (Failures.isError(failure, "")) {
        reply.completeExceptionally(failure);
      } else {
        isRetry = true;
        retry(failure);
      }
    }

    private void retry(Throwable failure) {
      if (isClosed || retryUntil.hasPassed()) {
        // A bare CancellationException, as from a closed connection, would read as a cancel.
        reply.completeExceptionally(new CompletionException(Failures.unwrap(failure)));
      } else {
        Background.at(Deadline.after(RETRY_PAUSE), this::attempt);
      }
    }
  }
}
