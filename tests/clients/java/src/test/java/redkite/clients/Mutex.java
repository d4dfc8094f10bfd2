package redkite.clients;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** The classic lock: SET NX with a lease, and a script so that only the owner unlocks. */
record Mutex(StringRedisTemplate redis, String key, String owner) {
  private static final RedisScript<Boolean> UNLOCK =
      RedisScript.of(
          "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) == 1",
          Boolean.class);

  Mutex(StringRedisTemplate redis, String key) {
    this(redis, key, UUID.randomUUID().toString());
  }

  boolean tryLock(Duration lease) {
    return redis.opsForValue().setIfAbsent(key, owner, lease);
  }

  boolean unlock() {
    return redis.execute(UNLOCK, List.of(key), owner);
  }
}
