package redkite.spring;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.data.redis.RedisSystemException;

/**
 * Two connections to one server: one for commands, and one for messages. They are opened and closed
 * together, so that a failover cannot leave them on different servers.
 */
final class Session implements AutoCloseable {
  private final StatefulRedisConnection<byte[], byte[]> commands;
  private final StatefulRedisPubSubConnection<byte[], byte[]> messages;
  private final StatefulRedisConnection<byte[], byte[]> slowCommands;
  private final AtomicInteger slowCommandsRunning = new AtomicInteger();

  /** Returns once the subscription stands. */
  Session(RedisClient client, Inbox inbox) {
    commands = client.connect(ByteArrayCodec.INSTANCE);
    try {
      messages = client.connectPubSub(ByteArrayCodec.INSTANCE);
    } catch (RuntimeException failure) {
      commands.closeAsync();
      throw failure;
    }
    // RESP2 allows no other command on a connection that has subscribed.
    boolean isResp2 = client.getOptions().getProtocolVersion() == ProtocolVersion.RESP2;
    slowCommands = isResp2 ? commands : messages;
    try {
      requireRedkite();
      subscribe(inbox);
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  void onDisconnect(Runnable action) {
    var listener =
        new RedisConnectionStateListener() {
          @Override
          public void onRedisDisconnected(RedisChannelHandler<?, ?> connection) {
            action.run();
          }
        };
    commands.addListener(listener);
    messages.addListener(listener);
    if (!commands.isOpen() || !messages.isOpen()) {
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

  /** Completes when both connections have answered, even with an error. */
  CompletableFuture<Void> ping() {
    return CompletableFuture.allOf(dispatch(commands, Verb.PING), dispatch(messages, Verb.PING))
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
    for (var connection : List.of(commands, messages)) {
      // At shutdown the connection factory gets there first, and Lettuce warns of a second close.
      if (!((RedisChannelHandler<?, ?>) connection).isClosed()) {
        connection.closeAsync();
      }
    }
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
      arguments.add(
          word instanceof byte[] bytes ? bytes : word.toString().getBytes(StandardCharsets.UTF_8));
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
