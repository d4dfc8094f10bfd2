package redkite.spring;

import io.lettuce.core.RedisCommandExecutionException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.RedisSystemException;

/** Reads Lettuce's failures, and turns them into the exceptions that Spring's users expect. */
final class Failures {
  private Failures() {}

  /** Whether the server answered with an error that starts with one of these texts. */
  static boolean isError(Throwable failure, String... starts) {
    return unwrap(failure) instanceof RedisCommandExecutionException error
        && Arrays.stream(starts).anyMatch(error.getMessage()::startsWith);
  }

  /** Waits for the result, whatever interrupts come. */
  static <T> T join(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException failure) {
      throw translate(failure);
    }
  }

  static RuntimeException translate(Throwable failure) {
    Throwable cause = unwrap(failure);
    if (isError(cause, "LOCKMODE")) {
      return new LockModeException(cause.getMessage());
    }
    if (cause instanceof RedisCommandExecutionException) {
      return new RedisSystemException(cause.getMessage(), cause);
    }
    return new RedisConnectionFailureException("Cannot reach redkite: " + cause, cause);
  }

  static Throwable unwrap(Throwable failure) {
    return failure instanceof CompletionException ? failure.getCause() : failure;
  }
}
