package redkite.spring;

import org.aopalliance.intercept.MethodInterceptor;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.core.PriorityOrdered;
import org.springframework.data.redis.cache.CacheStatisticsCollector;
import org.springframework.data.redis.cache.RedisCacheManager;

/**
 * Changes the beans of Spring's caching as they are made, whether Boot or the user defines them.
 */
final class CachingInstaller implements BeanPostProcessor, PriorityOrdered {
  private static final String STOCK_WRITER =
      "org.springframework.data.redis.cache.DefaultRedisCacheWriter";
  private static final Log log = LogFactory.getLog(CachingInstaller.class);

  private final ObjectProvider<Redkite> redkite;

  CachingInstaller(ObjectProvider<Redkite> redkite) {
    this.redkite = redkite;
  }

  /** Advisors can be made while later post-processors are, so this one must be in place first. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof BeanFactoryCacheOperationSourceAdvisor advisor) {
      advisor.setAdvice(new CachedCallInterceptor((MethodInterceptor) advisor.getAdvice()));
    } else if (bean instanceof RedisCacheManager manager) {
      replaceWriter(manager, name);
    }
    return bean;
  }

  /**
   * A manager has no setter for its writer, and building another would lose the user's subclass and
   * settings. So this sets the field, before any cache has been made from it.
   */
  private void replaceWriter(RedisCacheManager manager, String name) {
    var managerFields = new DirectFieldAccessor(manager);
    Object writer = managerFields.getPropertyValue("cacheWriter");
    if (writer instanceof TicketCacheWriter) {
      return;
    }
    Redkite kite = redkite.getObject();
    var writerFields = new DirectFieldAccessor(writer);
    if (!writer.getClass().getName().equals(STOCK_WRITER)
        || writerFields.getPropertyValue("connectionFactory") != kite.factory) {
      log.warn(name + " has its own writer or connection factory, so redkite does not defend it");
      return;
    }
    var statistics = (CacheStatisticsCollector) writerFields.getPropertyValue("statistics");
    managerFields.setPropertyValue(
        "cacheWriter", kite.cacheWriter().withStatisticsCollector(statistics));
  }
}
