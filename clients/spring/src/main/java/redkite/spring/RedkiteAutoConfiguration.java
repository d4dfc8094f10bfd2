package redkite.spring;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Adds the {@link Redkite} bean, and puts Spring's caching on redkite's cache commands. */
@AutoConfiguration(after = DataRedisAutoConfiguration.class)
@ConditionalOnBooleanProperty(name = "redkite.enabled", matchIfMissing = true)
@EnableConfigurationProperties(RedkiteProperties.class)
public final class RedkiteAutoConfiguration {
  // Never lazy, so that the wrong kind of server stops the start.
  @Bean
  @Lazy(false)
  @ConditionalOnMissingBean
  Redkite redkite(RedisConnectionFactory factory, RedkiteProperties properties) {
    if (!(factory instanceof LettuceConnectionFactory lettuce)) {
      throw new IllegalStateException(
          "The redkite starter needs Lettuce, but found " + factory.getClass().getName());
    }
    return new Redkite(lettuce, properties);
  }

  @Bean
  static CachingInstaller redkiteCachingInstaller(ObjectProvider<Redkite> redkite) {
    return new CachingInstaller(redkite);
  }
}
