package redkite.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.stream.Consumer;
import org.springframework.data.redis.connection.stream.MapRecord;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.connection.stream.StreamReadOptions;
import org.springframework.data.redis.core.script.RedisScript;

/** A script admits buyers and queues their orders; a consumer group fulfils them. */
class FlashSaleTest extends SpringScenario {
  private static final int STOCK = 100;
  private static final int BUYERS = 2000;
  private static final String ORDERS = "orders";
  private static final String GROUP = "packers";

  // Applications commonly build the key names in the script, and declare none.
  private static final RedisScript<String> BUY =
      RedisScript.of(
          """
          local sale, buyer, order = 'sale:' .. ARGV[1], ARGV[2], ARGV[3]
          if tonumber(redis.call('GET', sale .. ':stock')) < 1 then return 'sold out' end
          if redis.call('SADD', sale .. ':buyers', buyer) == 0 then return 'repeat' end
          redis.call('DECR', sale .. ':stock')
          redis.call('XADD', 'orders', '*', 'buyer', buyer, 'order', order)
          return 'accepted'
          """,
          String.class);

  private final Queue<Object> served = new ConcurrentLinkedQueue<>();

  @Test
  void generatedIdsAreUnique() throws Exception {
    assertThat(Crowd.collect(1000, n -> nextId())).doesNotHaveDuplicates();
    assertThat(redis.opsForValue().get("order-sequence")).isEqualTo("1000");
  }

  @Test
  void sellsExactlyTheStockOnePerBuyerThoughOnePackerCrashes() throws Exception {
    redis.opsForValue().set("sale:1:stock", String.valueOf(STOCK));
    redis.opsForStream().createGroup(ORDERS, ReadOffset.from("0"), GROUP);
    var packing = CompletableFuture.supplyAsync(this::crashAndLeaveTheRestToAnother);

    // Every buyer clicks twice.
    List<String> answers =
        Crowd.collect(
            2 * BUYERS, n -> redis.execute(BUY, List.of(), "1", "buyer" + n / 2, "" + nextId()));

    assertThat(Collections.frequency(answers, "accepted")).isEqualTo(STOCK);
    assertThat(answers).containsOnly("accepted", "repeat", "sold out");
    assertThat(redis.opsForValue().get("sale:1:stock")).isEqualTo("0");

    var abandoned = packing.get();
    assertThat(pending()).isEqualTo(abandoned.size()).isPositive();
    var recovered = take("crasher", ReadOffset.from("0"));
    assertThat(recovered).isEqualTo(abandoned);
    recovered.forEach(this::fulfil);

    assertThat(pending()).isZero();
    assertThat(redis.opsForStream().size(ORDERS)).isEqualTo(STOCK);
    assertThat(served)
        .hasSize(STOCK)
        .containsExactlyInAnyOrderElementsOf(redis.opsForSet().members("sale:1:buyers"));
  }

  /** Returns the orders that the first packer took and never acknowledged. */
  private List<MapRecord<String, Object, Object>> crashAndLeaveTheRestToAnother() {
    var abandoned = take("crasher", ReadOffset.lastConsumed());
    while (served.size() + abandoned.size() < STOCK) {
      take("steady", ReadOffset.lastConsumed()).forEach(this::fulfil);
    }
    return abandoned;
  }

  @SuppressWarnings("unchecked") // The offsets are generic varargs.
  private static List<MapRecord<String, Object, Object>> take(String packer, ReadOffset from) {
    var options = StreamReadOptions.empty().count(5).block(Duration.ofSeconds(20));
    var orders =
        redis
            .opsForStream()
            .read(Consumer.from(GROUP, packer), options, StreamOffset.create(ORDERS, from));
    assertThat(orders).isNotEmpty();
    return orders;
  }

  private void fulfil(MapRecord<String, Object, Object> order) {
    served.add(order.getValue().get("buyer"));
    assertThat(redis.opsForStream().acknowledge(GROUP, order)).isEqualTo(1);
  }

  private static long pending() {
    return redis.opsForStream().pending(ORDERS, GROUP).getTotalPendingMessages();
  }

  /** The time in the high bits and a shared counter in the low ones. */
  private static long nextId() {
    return Instant.now().getEpochSecond() << 24 | redis.opsForValue().increment("order-sequence");
  }
}
