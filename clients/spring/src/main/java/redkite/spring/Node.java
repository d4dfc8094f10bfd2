package redkite.spring;

import io.lettuce.core.RedisConnectionException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.NestedExceptionUtils;

/**
 * Keeps a session with one node of a cluster, or with the only primary wherever that is.
 *
 * <p>Lettuce's own reconnection would not do. It backs off for as long as a lease, stays with a
 * server that has become a replica or gone silent, and does not say that it repeated a command.
 */
final class Node implements AutoCloseable {
  static final Duration RECONNECT_PAUSE = Duration.ofMillis(100);
  static final Duration SILENCE = Duration.ofSeconds(5);

  private static final Duration PING_INTERVAL = Duration.ofSeconds(1);
  private static final Log log = LogFactory.getLog(Node.class);

  private final Supplier<Session> opener;
  private final Inbox inbox;
  private final BooleanSupplier isApplicationRunning;
  // Null between sessions. Only written under this object's monitor.
  private volatile Session session;
  private volatile Throwable whyDown = new RedisConnectionException("Not connected yet");
  private volatile boolean isClosed;
  // Counts the sessions that have ended, so that the attempts of an earlier outage stop.
  private volatile int outages;

  Node(Supplier<Session> opener, Inbox inbox, BooleanSupplier isApplicationRunning) {
    this.opener = opener;
    this.inbox = inbox;
    this.isApplicationRunning = isApplicationRunning;
  }

  /** Throws if the first attempt fails. */
  void connect() {
    adopt(opener.get());
  }

  void connectInBackground() {
    reconnect(outages);
  }

  /** Null between sessions. */
  Session session() {
    return session;
  }

  Throwable whyDown() {
    return whyDown;
  }

  @Override
  public void close() {
    synchronized (this) {
      isClosed = true;
    }
    drop(session, new RedisConnectionException("The connection has been closed"));
  }

  /** Ends the session and starts another, unless that has happened already. */
  void drop(Session broken, Throwable why) {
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
    if (!isClosed && isApplicationRunning.getAsBoolean()) {
      log.info("Reconnecting to redkite after " + why);
    }
    reconnect(outage);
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

  /** An attempt that hangs on a silent server runs on, but does not delay the next for long. */
  private void reconnect(int outage) {
    if (isClosed || session != null || outage != outages) {
      return;
    }
    CompletableFuture.runAsync(this::connect, Background.WORKERS)
        .orTimeout(SILENCE.toSeconds(), TimeUnit.SECONDS)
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
        .orTimeout(SILENCE.toSeconds(), TimeUnit.SECONDS)
        .whenComplete(
            (pong, failure) -> {
              if (failure == null || watched.isRunningSlowCommand()) {
                Background.at(Deadline.after(PING_INTERVAL), () -> watch(watched));
              } else {
                drop(watched, new RedisConnectionException("The server does not answer", failure));
              }
            });
  }
}
