package redkite.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.protocol.ProtocolVersion;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.RedisConnectionFailureException;

class ConnectingTest {
  @Test
  void anotherKindOfServerStopsTheStart() throws Exception {
    try (Server redis = Server.redis()) {
      assertThatThrownBy(
              () -> Apps.start(Rows.class, redis.url(), "spring.main.lazy-initialization=true"))
          .hasRootCauseInstanceOf(NotRedkiteException.class)
          .hasMessageContaining("is not redkite");
      try (var app = Apps.start(Rows.class, redis.url(), "redkite.enabled=false")) {
        assertThat(app.getBean(Rows.class).plain("1", () -> "row")).isEqualTo("row");
      }
    }
  }

  @Test
  void usesTlsUserAndDatabase(@TempDir Path folder) throws Exception {
    String makeCertificate =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key"
            + " -out crt -subj /CN=server -addext subjectAltName=IP:127.0.0.1";
    var openssl = new ProcessBuilder(makeCertificate.split(" ")).directory(folder.toFile());
    assertThat(openssl.start().waitFor()).isZero();
    int tlsPort = Server.freePort();
    try (Server server =
            Server.redkite(
                "tls-port " + tlsPort,
                "tls-cert-file " + folder.resolve("crt"),
                "tls-key-file " + folder.resolve("key"),
                "tls-auth-clients no",
                "user app on >secret ~rows::* ~lock:* &redkite:wake:* +@all -@dangerous");
        var app =
            Apps.start(
                Rows.class,
                "spring.data.redis.host=" + Server.HOST,
                "spring.data.redis.port=" + tlsPort,
                "spring.data.redis.username=app",
                "spring.data.redis.password=secret",
                "spring.data.redis.database=3",
                "spring.data.redis.client-name=shop",
                "spring.data.redis.ssl.bundle=own",
                "spring.ssl.bundle.pem.own.truststore.certificate=file:" + folder.resolve("crt"))) {
      server.commands().select(3);
      exercise(app, server);
      assertThat(server.commands().clientList().lines().filter(line -> line.contains("name=shop")))
          .hasSize(2)
          .allMatch(line -> line.contains("user=app") && line.contains("db=3"));
    }
  }

  @Import(Rows.class)
  static class OnResp2 {
    @Bean
    LettuceClientOptionsBuilderCustomizer resp2() {
      return options -> options.protocolVersion(ProtocolVersion.RESP2);
    }
  }

  @Test
  void usesPasswordOverResp2() throws Exception {
    try (Server server = Server.redkite()) {
      server.commands().configSet("requirepass", "secret");
      try (var app = Apps.start(OnResp2.class, server.url().replace("//", "//:secret@"))) {
        exercise(app, server);
      }
    }
  }

  @Test
  void namesTheChannelsThatTheUserLacks() throws Exception {
    try (Server server = Server.redkite("user app on >secret ~* +@all")) {
      assertThatThrownBy(() -> Apps.start(Rows.class, server.url().replace("//", "//app:secret@")))
          .hasMessageContaining("&redkite:wake:*");
    }
  }

  @Test
  void followsFailoverFromSilentPrimary() throws Exception {
    try (Server primary = Server.redkite();
        Server replica = primary.startReplica();
        Server sentinel = Server.sentinel(primary);
        var app = Apps.start(Apps.Bare.class, sentinel.sentinelProperties());
        Hold hold = app.getBean(Redkite.class).lock("k").acquire()) {
      await().until(() -> replica.commands().exists("k") == 1);
      primary.signal("STOP");
      sentinel.loseNoTime();
      replica.awaitRenewal("k");
      assertThat(hold.isLost()).isFalse();
    }
  }

  @Test
  void outageFailsCallsAndClosingEndsWaits() throws Exception {
    try (Server server = Server.redkite();
        var app = Apps.start(Rows.class, server.url())) {
      Redkite kite = app.getBean(Redkite.class);
      server.run("LOCK.ACQUIRE", "k", "someone", 600_000);
      final Future<Hold> waiter = Crowd.start(() -> kite.lock("k").acquire());
      server.awaitLockWaiters(1);
      server.signal("KILL");
      assertThatThrownBy(() -> app.getBean(Rows.class).plain("1", () -> "row"))
          .isInstanceOf(RedisConnectionFailureException.class);
      kite.close();
      assertThatThrownBy(waiter::get).hasCauseInstanceOf(RedisConnectionFailureException.class);
    }
  }

  private static void exercise(ConfigurableApplicationContext app, Server server) throws Exception {
    Rows rows = app.getBean(Rows.class);
    List<Object> results =
        Crowd.run(
            8,
            n -> {
              try (Hold hold = app.getBean(Redkite.class).lock("lock:" + n % 2).acquire()) {
                return rows.plain("1", hold::token);
              }
            });
    assertThat(results).containsOnly(results.get(0));
    assertThat(server.commands().dbsize()).isOne();
    rows.evictAll();
    assertThat(server.commands().dbsize()).isZero();
  }
}
