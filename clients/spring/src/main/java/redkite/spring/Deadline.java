package redkite.spring;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A moment on the monotonic clock. */
record Deadline(long nanoTime) {
  /** Longer than any wait, and short enough that differences of nanoTime cannot overflow. */
  static final Duration FOREVER = Duration.ofDays(36_500);

  static Deadline now() {
    return new Deadline(System.nanoTime());
  }

  static Deadline after(Duration duration) {
    return now().plus(duration);
  }

  Deadline plus(Duration duration) {
    long nanos = Math.max(0, TimeUnit.NANOSECONDS.convert(duration));
    return new Deadline(nanoTime + Math.min(nanos, FOREVER.toNanos()));
  }

  Deadline orSooner(Deadline other) {
    return nanoTime - other.nanoTime <= 0 ? this : other;
  }

  Deadline orLater(Deadline other) {
    return nanoTime - other.nanoTime >= 0 ? this : other;
  }

  boolean hasPassed() {
    return nanosLeft() <= 0;
  }

  long nanosLeft() {
    return nanoTime - System.nanoTime();
  }

  /** At least 1, because the server takes a timeout of 0 to have no limit. */
  long millisLeft() {
    return Math.max(0, TimeUnit.NANOSECONDS.toMillis(nanosLeft())) + 1;
  }
}
