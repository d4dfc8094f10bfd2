package redkite.spring;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.springframework.util.Assert;

/**
 * What to lock.
 *
 * @param mode the words of LOCK.ACQUIRE that ask for the mode
 */
record LockRequest(Set<String> keys, List<Object> mode, Duration lease) {
  static final List<Object> EXCLUSIVE = List.of();
  static final List<Object> SHARED = List.of("SHARED");

  // Renewing more often than the lease needs finds a loss sooner, and leaves more for a failover.
  private static final Duration LONGEST_RENEWAL_INTERVAL = Duration.ofSeconds(1);

  LockRequest {
    Assert.notEmpty(keys, "A lock needs at least one key");
    Assert.isTrue(lease.toMillis() > 0, "A lease must be at least a millisecond");
  }

  LockRequest withLease(Duration lease) {
    return new LockRequest(keys, mode, lease);
  }

  String name() {
    return String.join(", ", keys);
  }

  Duration renewalInterval() {
    return Duration.ofMillis(
        Math.max(1, Math.min(lease.toMillis() / 3, LONGEST_RENEWAL_INTERVAL.toMillis())));
  }

  boolean isSameLock(LockRequest other) {
    return keys.equals(other.keys) && mode.equals(other.mode);
  }

  /** Whether holding this gives all that the other asks for. */
  boolean covers(LockRequest other) {
    return keys.containsAll(other.keys) && (mode.equals(EXCLUSIVE) || mode.equals(other.mode));
  }

  Verb verb() {
    return keys.size() == 1 ? Verb.LOCK_ACQUIRE : Verb.LOCK_MACQUIRE;
  }

  List<Object> words(String owner) {
    var words = new ArrayList<Object>();
    if (verb() == Verb.LOCK_MACQUIRE) {
      words.add(keys.size());
    }
    words.addAll(keys);
    words.add(owner);
    words.add(lease.toMillis());
    words.addAll(mode);
    return words;
  }
}
