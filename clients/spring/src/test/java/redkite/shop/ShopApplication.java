package redkite.shop;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;

/** An example: a cache of shops, and a flash sale. Any number of instances can run it. */
@SpringBootApplication
@EnableCaching
public class ShopApplication {}
