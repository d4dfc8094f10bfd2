package redkite.clients;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Sends any command, on a connection that nobody else uses meanwhile. */
record Commands(LettuceConnection connection) implements AutoCloseable {
  static Commands open(LettuceConnectionFactory factory) {
    if (factory.getShareNativeConnection()) {
      throw new IllegalArgumentException("WAIT would block the shared connection");
    }
    return new Commands((LettuceConnection) factory.getConnection());
  }

  /** A reply that is no array comes as a list of one. */
  List<?> send(String name, Object... words) {
    byte[][] bytes =
        Arrays.stream(words)
            .map(word -> word.toString().getBytes(StandardCharsets.UTF_8))
            .toArray(byte[][]::new);
    return (List<?>) connection.execute(name, new ArrayOutput<>(ByteArrayCodec.INSTANCE), bytes);
  }

  @Override
  public void close() {
    connection.close();
  }
}
