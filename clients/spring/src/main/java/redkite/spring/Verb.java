package redkite.spring;

import io.lettuce.core.protocol.ProtocolKeyword;
import java.nio.charset.StandardCharsets;

/** The commands that the starter sends. */
enum Verb implements ProtocolKeyword {
  ASKING,
  CACHE_ABORT,
  CACHE_CLEAR,
  CACHE_GET,
  CACHE_SET,
  DEL,
  GET,
  LOCK_ACQUIRE,
  LOCK_EXTEND,
  LOCK_LIST,
  LOCK_MACQUIRE,
  LOCK_RELEASE,
  PERSIST,
  PEXPIRE,
  PING,
  SCAN,
  SET;

  private final byte[] bytes = name().replace('_', '.').getBytes(StandardCharsets.US_ASCII);

  @Override
  public byte[] getBytes() {
    return bytes;
  }
}
