package redkite.shop;

import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Order;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;

/** Stands for a slow database that has no locks of its own. */
@Component
class Database {
  final Map<Long, String> shopNames = new ConcurrentHashMap<>();
  final Map<Long, Integer> stock = new ConcurrentHashMap<>();
  final Queue<Order> orders = new ConcurrentLinkedQueue<>();
  final AtomicInteger queries = new AtomicInteger();

  private final Map<Long, Long> fences = new ConcurrentHashMap<>();

  record Order(long voucher, long buyer) {}

  String findShopName(long id) {
    queries.incrementAndGet();
    LockSupport.parkNanos(50_000_000);
    return shopNames.get(id);
  }

  /** Refuses a holder that stalled and was overtaken, as {@code WHERE fence <= :token} would. */
  synchronized void saveOrder(Order order, int stockLeft, long token) {
    Assert.state(fences.merge(order.voucher(), token, Math::max) == token, "A stale token");
    stock.put(order.voucher(), stockLeft);
    orders.add(order);
  }
}
