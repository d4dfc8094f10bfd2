package redkite.spring;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The starter's own threads. They are daemons and end when idle, so nothing shuts them down. */
final class Background {
  /** For work that may block, and for the application's callbacks. */
  static final Executor WORKERS = Executors.newCachedThreadPool(daemons("redkite-worker-"));

  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, daemons("redkite-timer-"));

  static {
    TIMER.setRemoveOnCancelPolicy(true);
    TIMER.setKeepAliveTime(1, TimeUnit.MINUTES);
    TIMER.allowCoreThreadTimeOut(true);
  }

  private Background() {}

  /** The task must not block: one thread keeps all the leases. */
  static Future<?> at(Deadline when, Runnable task) {
    return TIMER.schedule(task, when.nanosLeft(), TimeUnit.NANOSECONDS);
  }

  private static ThreadFactory daemons(String namePrefix) {
    var threads = new CustomizableThreadFactory(namePrefix);
    threads.setDaemon(true);
    return threads;
  }
}
