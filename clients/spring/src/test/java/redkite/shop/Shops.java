package redkite.shop;

import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;

/** Plain Spring caching. The starter adds the defences against stampedes and stale entries. */
@Service
class Shops {
  private final Database database;

  Shops(Database database) {
    this.database = database;
  }

  @Cacheable("shops")
  public String name(long id) {
    return database.findShopName(id);
  }

  @CacheEvict(cacheNames = "shops", key = "#id")
  public void rename(long id, String name) {
    database.shopNames.put(id, name);
  }
}
