package redkite.clients;

import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;

/** Pooled Jedis clients of the first server, which they start by emptying. */
final class JedisClients {
  private JedisClients() {}

  static RedisClient speaking(RedisProtocol protocol) {
    return connect(DefaultJedisClientConfig.builder().protocol(protocol));
  }

  static RedisClient withDefaultProtocol() {
    return connect(DefaultJedisClientConfig.builder());
  }

  private static RedisClient connect(DefaultJedisClientConfig.Builder config) {
    RedisClient jedis =
        RedisClient.builder()
            .hostAndPort(Servers.HOST, Servers.port(0))
            .clientConfig(config.timeoutMillis((int) Patience.LIMIT.toMillis()).build())
            .build();
    jedis.flushAll();
    return jedis;
  }
}
