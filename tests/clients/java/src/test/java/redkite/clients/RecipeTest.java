package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Runs the recipes of docs/locks.md and docs/caching.md. */
@Tag("redkite")
class RecipeTest extends SpringScenario {
  private LettuceConnectionFactory unshared;

  @BeforeEach
  void connectWithoutSharing() {
    unshared =
        new LettuceConnectionFactory(
            connections.getStandaloneConfiguration(), connections.getClientConfiguration());
    unshared.setShareNativeConnection(false);
    unshared.start();
  }

  @AfterEach
  void closeUnshared() {
    unshared.destroy();
  }

  @Test
  void lockLosesNoUpdateAndTokensRise() throws Exception {
    var tokens = new CopyOnWriteArrayList<Long>();
    Crowd.run(
        200,
        n -> {
          try (var lock = FencedLock.acquire(unshared, "lock", 20_000)) {
            incrementUnsafely("count");
            tokens.add(lock.token());
          }
        });
    assertThat(redis.opsForValue().get("count")).isEqualTo("200");
    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void lockReportsTimeoutAndLoss() throws Exception {
    var lock = FencedLock.acquire(unshared, "lock", 10);
    assertThatThrownBy(() -> FencedLock.acquire(unshared, "lock", 10))
        .isInstanceOf(TimeoutException.class);
    redis.delete("lock");
    assertThatThrownBy(lock::close).hasMessageContaining("lost");
  }

  @Test
  void cacheLoadsOnce() throws Exception {
    var cache = new TicketCache(unshared);
    var loads = new AtomicInteger();
    var values = Crowd.collect(200, n -> cache.getOrLoad("k", () -> "v" + loads.incrementAndGet()));
    assertThat(values).containsOnly("v1");
  }

  @Test
  void cacheRemembersAbsenceButNotFailure() throws Exception {
    var cache = new TicketCache(unshared);
    assertThatThrownBy(() -> cache.getOrLoad("k", () -> "".substring(1)))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(cache.getOrLoad("k", () -> null)).isNull();
    assertThat(cache.getOrLoad("k", () -> "late")).isNull();
  }
}
