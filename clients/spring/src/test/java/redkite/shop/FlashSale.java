package redkite.shop;

import java.time.Duration;
import org.springframework.stereotype.Service;
import redkite.spring.Hold;
import redkite.spring.Redkite;

/** Sells no more vouchers than there are, and one to each buyer. */
@Service
class FlashSale {
  enum Outcome {
    SOLD,
    SOLD_OUT,
    ALREADY_BOUGHT
  }

  private final Redkite kite;
  private final Database database;

  FlashSale(Redkite kite, Database database) {
    this.kite = kite;
    this.database = database;
  }

  Outcome buy(long voucher, long buyer) {
    var order = new Database.Order(voucher, buyer);
    try (Hold hold = kite.lock("lock:voucher:" + voucher).acquire(Duration.ofSeconds(30))) {
      if (database.orders.contains(order)) {
        return Outcome.ALREADY_BOUGHT;
      }
      int stock = database.stock.get(voucher);
      if (stock == 0) {
        return Outcome.SOLD_OUT;
      }
      database.saveOrder(order, stock - 1, hold.token());
      return Outcome.SOLD;
    }
  }
}
