package redkite.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.SessionCallback;

/** The template's own machinery: handshake, pipelines, transactions and cursors. */
class SpringDataTest extends SpringScenario {
  @Test
  void speaksTheChosenProtocol() {
    Object info =
        redis.execute((RedisCallback<?>) c -> c.execute("CLIENT", "INFO".getBytes(UTF_8)));
    assertThat(info).asString().contains(" resp=" + resp, " lib-name=Lettuce");
  }

  @Test
  void watchedTransactionsOnPooledConnectionsLoseNoUpdate() throws Exception {
    redis.opsForValue().set("balance", "0");
    var deposit =
        new SessionCallback<Boolean>() {
          @Override
          public <K, V> Boolean execute(RedisOperations<K, V> boundToOneConnection) {
            redis.watch("balance");
            long balance = Long.parseLong(redis.opsForValue().get("balance"));
            redis.multi();
            redis.opsForValue().set("balance", String.valueOf(balance + 1));
            return !redis.exec().isEmpty();
          }
        };

    int committed = Crowd.successes(200, n -> redis.execute(deposit));

    assertThat(committed).isPositive();
    assertThat(redis.opsForValue().get("balance")).isEqualTo(String.valueOf(committed));
  }

  @Test
  void cursorFindsEveryMatchingKey() throws Exception {
    Crowd.run(600, n -> redis.opsForValue().set((n % 2 == 0 ? "even:" : "odd:") + n, "x"));

    try (Cursor<String> keys = redis.scan(ScanOptions.scanOptions().match("even:*").build())) {
      assertThat(keys.stream().distinct()).hasSize(300).allMatch(key -> key.startsWith("even:"));
    }
  }
}
