package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Login by a one-time code, and a token whose lifetime slides with each request. */
class LoginTest extends SpringScenario {
  private static final Duration TOKEN_LIFETIME = Duration.ofMinutes(30);

  @Test
  void eachCodeLogsInOnce() throws Exception {
    Crowd.run(20, user -> sendCode(user));

    int logins = Crowd.successes(200, attempt -> logIn(attempt / 10).isPresent());

    assertThat(logins).isEqualTo(20);
    assertThat(redis.keys("token:*")).hasSize(20);
  }

  @Test
  void requestsRenewTheTokenAndIdlenessEndsIt() throws Exception {
    Crowd.run(
        20,
        user -> {
          sendCode(user);
          String token = logIn(user).orElseThrow();

          redis.expire(token, MINUTE);
          assertThat(authenticate(token))
              .containsEntry("user", "" + user)
              .containsEntry("name", "用户");
          assertThat(redis.getExpire(token)).isGreaterThan(MINUTE.toSeconds());

          redis.expire(token, Duration.ofMillis(20));
          await().until(() -> !redis.hasKey(token));
          assertThat(authenticate(token)).isEmpty();
        });
  }

  private static String codeOf(int user) {
    return String.valueOf(100_000 + user);
  }

  private static void sendCode(int user) {
    redis.opsForValue().set("code:" + user, codeOf(user), MINUTE);
  }

  private static Optional<String> logIn(int user) {
    if (!codeOf(user).equals(redis.opsForValue().getAndDelete("code:" + user))) {
      return Optional.empty();
    }
    String token = "token:" + UUID.randomUUID();
    redis.opsForHash().putAll(token, Map.of("user", "" + user, "name", "用户"));
    redis.expire(token, TOKEN_LIFETIME);
    return Optional.of(token);
  }

  private static Map<Object, Object> authenticate(String token) {
    redis.expire(token, TOKEN_LIFETIME);
    return redis.opsForHash().entries(token);
  }
}
