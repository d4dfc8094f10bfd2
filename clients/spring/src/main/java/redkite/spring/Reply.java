package redkite.spring;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The server's answer.
 *
 * @param values its strings, integers and nulls, with arrays flattened
 * @param askedAt when the attempt that got it was sent
 * @param isRetry whether an earlier attempt at the command may also have reached the server
 */
record Reply(List<Object> values, Deadline askedAt, boolean isRetry) {
  byte[] bytes(int index) {
    return (byte[]) values.get(index);
  }

  Long integer(int index) {
    return (Long) values.get(index);
  }

  boolean isNull() {
    return values.isEmpty() || values.get(0) == null;
  }

  /** Collects the values for Lettuce, alike in RESP2 and RESP3. */
  static final class Output extends CommandOutput<byte[], byte[], List<Object>> {
    Output() {
      super(ByteArrayCodec.INSTANCE, new ArrayList<>(3));
    }

    @Override
    public void set(ByteBuffer bytes) {
      output.add(bytes == null ? null : codec.decodeValue(bytes));
    }

    @Override
    public void set(long integer) {
      output.add(integer);
    }
  }
}
