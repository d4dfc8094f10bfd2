package redkite.spring;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.springframework.data.redis.RedisSystemException;

/**
 * The connections to one server: one for commands, one for messages, and on a cluster one for
 * commands that were redirected by ASK. They are opened and closed together, so that a failover
 * cannot leave them on different servers.
 */
final class Session implements AutoCloseable {
  private final List<StatefulRedisConnection<byte[], byte[]>> connections = new ArrayList<>();
  private final AtomicInteger slowCommandsRunning = new AtomicInteger();
  private StatefulRedisConnection<byte[], byte[]> commands;
  private StatefulRedisPubSubConnection<byte[], byte[]> messages;
  private StatefulRedisConnection<byte[], byte[]> slowCommands;
  // Among other commands, an ASKING could end up before one that it was not meant for.
  private StatefulRedisConnection<byte[], byte[]> askingCommands;

  private Session() {}

  /** Returns once the subscription stands. */
  static Session withPrimary(RedisClient client, Inbox inbox) {
    return open(
        client,
        inbox,
        session -> {
          session.commands = session.keep(client.connect(ByteArrayCodec.INSTANCE));
          session.messages = session.keep(client.connectPubSub(ByteArrayCodec.INSTANCE));
        });
  }

  /** Returns once the subscription stands. */
  static Session withNode(RedisClient client, RedisURI node, Inbox inbox) {
    return open(
        client,
        inbox,
        session -> {
          session.commands = session.keep(client.connect(ByteArrayCodec.INSTANCE, node));
          session.messages = session.keep(client.connectPubSub(ByteArrayCodec.INSTANCE, node));
          session.askingCommands = session.keep(client.connect(ByteArrayCodec.INSTANCE, node));
        });
  }

  static byte[] bytesOf(Object word) {
    return word instanceof byte[] bytes ? bytes : word.toString().getBytes(StandardCharsets.UTF_8);
  }

  void onDisconnect(Runnable action) {
    var listener =
        new RedisConnectionStateListener() {
          @Override
          public void onRedisDisconnected(RedisChannelHandler<?, ?> connection) {
            action.run();
          }
        };
    connections.forEach(connection -> connection.addListener(listener));
    if (!connections.stream().allMatch(StatefulRedisConnection::isOpen)) {
      action.run();
    }
  }

  CompletableFuture<List<Object>> send(Verb verb, Object... words) {
    if (verb != Verb.CACHE_CLEAR) {
      return dispatch(commands, verb, words);
    }
    // It holds up later commands on its connection, but not messages.
    slowCommandsRunning.incrementAndGet();
    return dispatch(slowCommands, verb, words)
        .whenComplete((reply, failure) -> slowCommandsRunning.decrementAndGet());
  }

  synchronized CompletableFuture<List<Object>> sendAsking(Verb verb, Object... words) {
    dispatch(askingCommands, Verb.ASKING);
    return dispatch(askingCommands, verb, words);
  }

  /** Completes when every connection has answered, even with an error. */
  CompletableFuture<Void> ping() {
    return CompletableFuture.allOf(
            connections.stream()
                .map(connection -> dispatch(connection, Verb.PING))
                .toArray(CompletableFuture[]::new))
        .exceptionallyCompose(
            failure ->
                Failures.isError(failure, "")
                    ? CompletableFuture.completedFuture(null)
                    : CompletableFuture.failedFuture(failure));
  }

  boolean isRunningSlowCommand() {
    return slowCommandsRunning.get() > 0;
  }

  /** Fails the commands that have no reply yet. */
  @Override
  public void close() {
    for (var connection : connections) {
      // At shutdown the connection factory gets there first, and Lettuce warns of a second close.
      if (!((RedisChannelHandler<?, ?>) connection).isClosed()) {
        connection.closeAsync();
      }
    }
  }

  private static Session open(RedisClient client, Inbox inbox, Consumer<Session> connect) {
    var session = new Session();
    try {
      connect.accept(session);
      // RESP2 allows no other command on a connection that has subscribed.
      boolean isResp2 = client.getOptions().getProtocolVersion() == ProtocolVersion.RESP2;
      session.slowCommands = isResp2 ? session.commands : session.messages;
      session.requireRedkite();
      session.subscribe(inbox);
    } catch (RuntimeException failure) {
      session.close();
      throw failure;
    }
    return session;
  }

  private <C extends StatefulRedisConnection<byte[], byte[]>> C keep(C connection) {
    connections.add(connection);
    return connection;
  }

  private void requireRedkite() {
    try {
      dispatch(commands, Verb.LOCK_LIST, 0, "COUNT", 1).join();
    } catch (CompletionException failure) {
      if (Failures.isError(failure, "ERR unknown command")) {
        throw new NotRedkiteException();
      }
      // Only a server that knows the command can refuse it in these ways.
      if (!Failures.isError(failure, "NOPERM", "LOADING")) {
        throw Failures.translate(failure);
      }
    }
  }

  private void subscribe(Inbox inbox) {
    messages.addListener(inbox);
    try {
      messages.sync().subscribe(inbox.lockChannel);
      messages.sync().subscribe(inbox.cacheChannel);
    } catch (RedisCommandExecutionException refusal) {
      throw new RedisSystemException(
          "The user needs the ACL rights +subscribe and &redkite:wake:*", refusal);
    }
  }

  private static CompletableFuture<List<Object>> dispatch(
      StatefulRedisConnection<byte[], byte[]> connection, Verb verb, Object... words) {
    var arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    for (Object word : words) {
      arguments.add(bytesOf(word));
    }
    var command = new AsyncCommand<>(new Command<>(verb, new Reply.Output(), arguments));
    try {
      connection.dispatch(command);
    } catch (RuntimeException failure) {
      command.completeExceptionally(failure);
    }
    return command;
  }
}
