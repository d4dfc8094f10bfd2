package redkite.spring;

import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redkite.spring.Topology.Destination;

/**
 * Sends commands to the right primary, and repeats them across reconnections, redirects and
 * failovers. Every command that the starter sends is safe to repeat.
 */
final class Link implements AutoCloseable {
  /** A request should fail rather than wait out a long outage. */
  static final Duration BRIEF_OUTAGE = Duration.ofSeconds(2);

  private static final Duration RETRY_PAUSE = Duration.ofMillis(20);
  // Nodes that disagree for a moment can send a command in a circle.
  private static final int MOST_REDIRECTS = 4;

  final Inbox inbox = new Inbox();

  private final Topology topology;
  private volatile boolean isClosed;

  Link(LettuceConnectionFactory factory) {
    if (factory.getRequiredNativeClient() instanceof RedisClusterClient cluster) {
      topology = new ClusterTopology(cluster, inbox, factory::isRunning);
    } else {
      topology =
          new OnePrimary(
              new Node(
                  () -> Session.withPrimary((RedisClient) factory.getRequiredNativeClient(), inbox),
                  inbox,
                  factory::isRunning));
    }
  }

  /** Tries through a brief outage. */
  CompletableFuture<Reply> send(Verb verb, Object... words) {
    return send(Deadline.after(BRIEF_OUTAGE), verb, words);
  }

  /** Starts no attempt after {@code retryUntil}, or once the future has been cancelled. */
  CompletableFuture<Reply> send(Deadline retryUntil, Verb verb, Object... words) {
    byte[] key = Session.bytesOf(words[verb == Verb.LOCK_MACQUIRE ? 1 : 0]);
    return new Call(topology.destinationOf(key), retryUntil, verb, words).start();
  }

  /** For a command that has no key. Tries through a brief outage. */
  CompletableFuture<Reply> sendTo(Destination primary, Verb verb, Object... words) {
    return new Call(primary, Deadline.after(BRIEF_OUTAGE), verb, words).start();
  }

  CompletableFuture<List<Destination>> findPrimaries() {
    return topology.findPrimaries();
  }

  /** Gives every page of SCAN or LOCK.LIST on one primary to {@code action}. It blocks. */
  void scan(Destination primary, Verb verb, List<Object> options, Consumer<List<Object>> action) {
    String cursor = "0";
    do {
      var words = new ArrayList<Object>(List.of(cursor, "COUNT", 1000));
      words.addAll(options);
      Reply page = sendTo(primary, verb, words.toArray()).join();
      cursor = new String(page.bytes(0), StandardCharsets.US_ASCII);
      action.accept(page.values().subList(1, page.values().size()));
    } while (!cursor.equals("0"));
  }

  @Override
  public void close() {
    isClosed = true;
    topology.close();
    inbox.wakeEveryone();
  }

  /** One command, through all its attempts. They never overlap. */
  private final class Call {
    private final CompletableFuture<Reply> reply = new CompletableFuture<>();
    private final Destination destination;
    private final Deadline retryUntil;
    private final Verb verb;
    private final Object[] words;
    private Deadline askedAt;
    private boolean isRetry;
    private int redirects;

    Call(Destination destination, Deadline retryUntil, Verb verb, Object[] words) {
      this.destination = destination;
      this.retryUntil = retryUntil;
      this.verb = verb;
      this.words = words;
    }

    CompletableFuture<Reply> start() {
      attempt();
      return reply;
    }

    private void attempt() {
      redirects = 0;
      attemptOn(destination.node(), session -> session.send(verb, words));
    }

    private void attemptOn(Node node, Function<Session, CompletableFuture<List<Object>>> sending) {
      if (reply.isDone()) {
        return;
      }
      Session used = node.session();
      if (used == null) {
        topology.doubt(node);
        retry(node.whyDown());
        return;
      }
      askedAt = Deadline.now();
      sending.apply(used).whenComplete((values, failure) -> finish(node, used, values, failure));
    }

    private void finish(Node node, Session used, List<Object> values, Throwable failure) {
      if (failure == null) {
        reply.complete(new Reply(values, askedAt, isRetry));
      } else if (Failures.isError(failure, "MOVED ", "ASK ")) {
        redirect(node, failure);
      } else if (Failures.isError(failure, "READONLY", "MASTERDOWN", "UNBLOCKED")) {
        // Pausing first keeps a server that stays a replica from being flooded with connections.
        Background.at(Deadline.after(Node.RECONNECT_PAUSE), () -> node.drop(used, failure));
        topology.doubt(node);
        retry(failure);
      } else if (Failures.isError(failure, "CLUSTERDOWN")) {
        // The node may be on the smaller side of a partition.
        topology.doubt(node);
        retry(failure);
      } else if (Failures.isError(failure, "LOADING", "TRYAGAIN")) {
        retry(failure);
      } else if (Failures.isError(failure, "")) {
        reply.completeExceptionally(failure);
      } else {
        isRetry = true;
        retry(failure);
      }
    }

    private void redirect(Node sender, Throwable failure) {
      Redirect redirect = Redirect.of(failure);
      Node named = topology.follow(redirect, sender);
      if (named == null) {
        reply.completeExceptionally(failure);
      } else if (++redirects > MOST_REDIRECTS) {
        retry(failure);
      } else if (redirect.isAsk()) {
        attemptOn(named, session -> session.sendAsking(verb, words));
      } else {
        attemptOn(named, session -> session.send(verb, words));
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
