package redkite.spring;

import java.time.Duration;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/** The {@code redkite.*} properties, which docs/spring.md describes. */
@ConfigurationProperties("redkite")
public record RedkiteProperties(@DefaultValue Locks lock, @DefaultValue Caches cache) {
  /** The {@code redkite.lock.*} properties. */
  public record Locks(@DefaultValue("30s") Duration lease) {
    /** Checks the values. */
    public Locks {
      Assert.isTrue(lease.toMillis() > 0, "redkite.lock.lease must be positive");
    }
  }

  /** The {@code redkite.cache.*} properties. */
  public record Caches(
      @DefaultValue("5s") Duration lease,
      @DefaultValue("30s") Duration maxWait,
      @DefaultValue("30s") Duration nullTtl,
      @DefaultValue("10") int jitter,
      @DefaultValue Map<String, Duration> refresh) {
    /** Checks the values. */
    public Caches {
      Assert.isTrue(lease.toMillis() > 0, "redkite.cache.lease must be positive");
      Assert.isTrue(!maxWait.isNegative(), "redkite.cache.max-wait must not be negative");
      Assert.isTrue(nullTtl.toMillis() > 0, "redkite.cache.null-ttl must be positive");
      Assert.isTrue(jitter >= 0 && jitter < 100, "redkite.cache.jitter must be from 0 to 99");
      Assert.isTrue(
          refresh.values().stream().allMatch(window -> window.toMillis() > 0),
          "redkite.cache.refresh.* must be positive");
    }
  }
}
