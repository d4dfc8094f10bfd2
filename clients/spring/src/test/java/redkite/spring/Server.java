package redkite.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.awaitility.Awaitility;
import org.springframework.util.FileSystemUtils;

/** A server process on loopback, in a folder of its own, with a connection for the test. */
public final class Server implements AutoCloseable {
  static final String HOST = "127.0.0.1";

  private static final Path ROOT = Path.of("../..").toAbsolutePath();
  private static final Path REDKITE =
      ROOT.resolve(System.getenv().getOrDefault("REDKITE_SERVER", "build/release/redkite-server"));
  private static final Path REDIS = ROOT.resolve("build/peers/redis/bin/redis-server");
  private static final RedisClient CLIENT = RedisClient.create();

  static {
    Awaitility.setDefaultPollInterval(Duration.ofMillis(10));
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
  }

  final int port = freePort();

  private final Path folder;
  private final Process process;
  private final StatefulRedisConnection<String, String> connection;

  private Server(Path program, String config, String... flags) throws IOException {
    assertThat(program).as("run `make build peers` first").isExecutable();
    folder = Files.createTempDirectory("redkite-");
    Path file = folder.resolve("server.conf");
    Files.writeString(file, "port %d\nbind %s\n%s\n".formatted(port, HOST, config));
    var command = new ArrayList<>(List.of(program.toString(), file.toString()));
    Collections.addAll(command, flags);
    process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile())
            .start();
    connection =
        await()
            .ignoreExceptions()
            .until(() -> CLIENT.connect(RedisURI.create(HOST, port)), Objects::nonNull);
  }

  /** Starts redkite with these lines of redis.conf. */
  public static Server redkite(String... config) throws IOException {
    return new Server(REDKITE, "save \"\"\n" + String.join("\n", config));
  }

  static Server redis() throws IOException {
    return new Server(REDIS, "save \"\"");
  }

  /** Returns once it knows of the primary's replica. It is patient until told otherwise. */
  static Server sentinel(Server primary) throws IOException {
    String config = "sentinel monitor main %s %d 1".formatted(HOST, primary.port);
    var sentinel = new Server(REDIS, config, "--sentinel");
    sentinel.run("SENTINEL", "DEBUG", "INFO-PERIOD", 300, "PING-PERIOD", 200, "TILT-PERIOD", 500);
    await()
        .until(
            () ->
                sentinel
                    .run("SENTINEL", "REPLICAS", "main")
                    .toString()
                    .contains("master-link-status, ok"));
    return sentinel;
  }

  /** Below the kernel's ephemeral range, where a client could take it before the server does. */
  static int freePort() {
    return ThreadLocalRandom.current()
        .ints(100, 12_000, 32_000)
        .filter(Server::isFree)
        .findFirst()
        .orElseThrow();
  }

  private static boolean isFree(int port) {
    try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }

  /** Returns the property that points an application here. */
  public String url() {
    return "spring.data.redis.url=redis://" + HOST + ":" + port;
  }

  Server startReplica() throws IOException {
    commands().configSet("repl-diskless-sync-delay", "0");
    Server replica = redkite("replicaof " + HOST + " " + port);
    await().until(() -> replica.commands().info("replication").contains("master_link_status:up"));
    return replica;
  }

  /** For a Sentinel: the properties that point an application at its primary. */
  String[] sentinelProperties() {
    return new String[] {
      "spring.data.redis.sentinel.master=main",
      "spring.data.redis.sentinel.nodes=" + HOST + ":" + port,
      "spring.data.redis.client-name=instance"
    };
  }

  /** For a Sentinel. From the start, this haste would take a loaded server for dead. */
  void loseNoTime() {
    run("SENTINEL", "SET", "main", "down-after-milliseconds", 1000);
  }

  /** For a replica: waits until it has been promoted and the holder has renewed the lock here. */
  void awaitRenewal(String key) {
    // Sentinel closes the connections of the server that it promotes.
    await().ignoreExceptions().until(() -> commands().info("replication").contains("role:master"));
    long end = commands().pexpiretime(key);
    await().until(() -> commands().pexpiretime(key) > end);
  }

  RedisCommands<String, String> commands() {
    return connection.sync();
  }

  /** A reply that is no array comes as a list of one. */
  List<Object> run(String name, Object... words) {
    var arguments = new CommandArgs<>(StringCodec.UTF8);
    Arrays.stream(words).forEach(word -> arguments.add(word.toString()));
    ProtocolKeyword keyword = () -> name.getBytes(StandardCharsets.UTF_8);
    return commands().dispatch(keyword, new NestedMultiOutput<>(StringCodec.UTF8), arguments);
  }

  double info(String field) {
    return commands()
        .info("everything")
        .lines()
        .filter(line -> line.startsWith(field + ":"))
        .mapToDouble(line -> Double.parseDouble(line.substring(field.length() + 1)))
        .findFirst()
        .orElseThrow();
  }

  void awaitLockWaiters(int count) {
    await().until(() -> info("lock_waiters") == count);
  }

  /** Spares the test's own connection and replication. Gives the number killed. */
  long killClients() {
    return (Long) run("CLIENT", "KILL", "TYPE", "normal").get(0)
        + (Long) run("CLIENT", "KILL", "TYPE", "pubsub").get(0);
  }

  void signal(String name) throws Exception {
    var kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid());
    assertThat(kill.start().waitFor()).isZero();
  }

  @Override
  public void close() throws IOException {
    connection.close();
    process.destroyForcibly().onExit().join();
    FileSystemUtils.deleteRecursively(folder);
  }
}
