package redkite.shop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import redkite.spring.Apps;
import redkite.spring.Crowd;
import redkite.spring.Server;

class ShopTest {
  private static Server server;
  private static ConfigurableApplicationContext app;

  private final Database database = app.getBean(Database.class);

  @BeforeAll
  static void start() throws Exception {
    server = Server.redkite();
    app =
        Apps.start(
            ShopApplication.class,
            server.url(),
            "spring.cache.redis.time-to-live=30m",
            "redkite.cache.lease=1m");
  }

  @AfterAll
  static void stop() throws Exception {
    app.close();
    server.close();
  }

  @Test
  void crowdsCostOneQueryForEachShopEvenIfItDoesNotExist() throws Exception {
    Shops shops = app.getBean(Shops.class);
    shops.rename(1, "Tea House");
    assertThat(Crowd.run(64, n -> shops.name(1))).containsOnly("Tea House");
    assertThat(Crowd.run(64, n -> shops.name(404))).containsOnlyNulls();
    assertThat(database.queries).hasValue(2);

    shops.rename(1, "Noodle Bar");
    assertThat(shops.name(1)).isEqualTo("Noodle Bar");
  }

  @Test
  void saleSellsExactlyItsStockThoughEveryBuyerClicksTwice() throws Exception {
    FlashSale sale = app.getBean(FlashSale.class);
    database.stock.put(7L, 50);
    List<FlashSale.Outcome> outcomes = Crowd.run(200, n -> sale.buy(7, n / 2));
    assertThat(Collections.frequency(outcomes, FlashSale.Outcome.SOLD)).isEqualTo(50);
    assertThat(database.orders).hasSize(50).doesNotHaveDuplicates();
    assertThat(database.stock).containsEntry(7L, 0);
  }
}
