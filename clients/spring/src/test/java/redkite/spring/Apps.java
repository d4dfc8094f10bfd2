package redkite.spring;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts Spring Boot applications. */
public final class Apps {
  private Apps() {}

  /** Each property is {@code name=value}. */
  public static ConfigurableApplicationContext start(Class<?> app, String... properties) {
    return new SpringApplicationBuilder(app)
        .properties("spring.main.banner-mode=off", "logging.level.root=error")
        .properties("logging.level.org.springframework.boot=off")
        // Redisson, here for the benchmark, would make Boot choose JCache.
        .properties("spring.cache.type=redis")
        .properties(properties)
        .run();
  }

  /** An application that has only added the dependency. */
  @EnableAutoConfiguration
  static class Bare {}
}
