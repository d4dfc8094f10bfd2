package redkite.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** This JVM and a second one, each with 64 threads, behind a Sentinel. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TwoJvmsTest {
  private static final int THREADS = 2 * Instance.THREADS;

  @TempDir private static Path folder;
  private static Server primary;
  private static Server replica;
  private static Server sentinel;
  private static Instance here;
  private static Process there;

  @BeforeAll
  static void start() throws Exception {
    primary = Server.redkite();
    replica = primary.startReplica();
    sentinel = Server.sentinel(primary);
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin/java").toString());
    Collections.addAll(command, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    Collections.addAll(command, "-cp", System.getProperty("java.class.path"));
    Collections.addAll(command, Instance.class.getName(), folder.toString());
    Collections.addAll(command, sentinel.sentinelProperties());
    there = new ProcessBuilder(command).redirectErrorStream(true).start();
    here = new Instance(folder, sentinel.sentinelProperties());
    runInBoth(Instance.Job.NOTHING);
  }

  @AfterAll
  static void stop() throws Exception {
    there.destroyForcibly();
    here.close();
    for (Server server : List.of(sentinel, replica, primary)) {
      server.close();
    }
  }

  @BeforeEach
  void emptyTheDatabase() throws Exception {
    Files.writeString(folder.resolve("loads"), "");
    Files.writeString(folder.resolve("counter"), "0");
  }

  @Test
  void hotKeyIsLoadedOnce() throws Exception {
    assertThat(runInBoth(Instance.Job.READ_HOT_KEY)).isEqualTo(THREADS);
    assertThat(Files.readAllLines(folder.resolve("loads"))).containsExactly("hot");
  }

  @Test
  void nestedLocksAndCachesFinishOnTwoConnectionsEach() throws Exception {
    assertThat(runInBoth(Instance.Job.NEST_LOCKS_AND_CACHES)).isEqualTo(THREADS);
    assertThat(Files.readAllLines(folder.resolve("loads"))).containsExactly("inner");
    assertThat(folder.resolve("counter")).hasContent("8");
    await().until(() -> connectionsOfInstances().size() == 4);
  }

  @Test
  void noUpdateIsLostAcrossKilledConnections() throws Exception {
    Future<Integer> increments = Crowd.start(() -> runInBoth(Instance.Job.INCREMENT_UNTIL_STOPPED));
    for (int killed = 0; killed < 100 && !increments.isDone(); ) {
      double grants = primary.info("lock_grants");
      await().until(() -> increments.isDone() || primary.info("lock_grants") > grants + 3);
      List<String> ids = connectionsOfInstances();
      if (!ids.isEmpty()) {
        killed += (Long) primary.run("CLIENT", "KILL", "ID", ids.get(killed % ids.size())).get(0);
      }
    }
    Files.createFile(folder.resolve("stop"));
    assertThat(increments.get()).isGreaterThan(100);
    assertThat(folder.resolve("counter")).hasContent("" + increments.get());
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void holderKeepsItsLockThroughFailover() throws Exception {
    Future<Integer> increments;
    try (Hold hold = here.kite().lock("lock:counter").acquire()) {
      increments = Crowd.start(() -> runInBoth(Instance.Job.INCREMENT_ONCE));
      primary.awaitLockWaiters(THREADS);
      String token = "" + hold.token();
      await().until(() -> token.equals(replica.commands().hget("lock:counter", "token")));

      primary.signal("KILL");
      sentinel.loseNoTime();
      replica.awaitRenewal("lock:counter");
      replica.awaitLockWaiters(THREADS);

      assertThat(hold.isLost()).isFalse();
      assertThat(replica.commands().hget("lock:counter", "token")).isEqualTo(token);
      assertThat(folder.resolve("counter")).hasContent("0");
    }
    assertThat(increments.get()).isEqualTo(THREADS);
    assertThat(folder.resolve("counter")).hasContent("" + THREADS);
  }

  private static List<String> connectionsOfInstances() {
    return primary
        .commands()
        .clientList()
        .lines()
        .filter(line -> line.contains(" name=instance "))
        .map(line -> line.substring("id=".length(), line.indexOf(' ')))
        .toList();
  }

  private static int runInBoth(Instance.Job job) throws Exception {
    there.outputWriter().append(job + "\n").flush();
    int count = here.run(job);
    BufferedReader output = there.inputReader();
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      if (line.startsWith("done ")) {
        return count + Integer.parseInt(line.substring("done ".length()));
      }
      System.err.println(line);
    }
    throw new AssertionError("The second JVM has ended");
  }
}
