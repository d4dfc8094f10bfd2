package redkite.clients;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Runs numbered tasks on many threads at once. A task that fails makes the test fail. */
final class Crowd {
  private static final int THREADS = 32;

  interface Task<T> {
    T call(int number) throws Exception;
  }

  interface Action {
    void run(int number) throws Exception;
  }

  private Crowd() {}

  /** Returns the results in the order of the task numbers. */
  static <T> List<T> collect(int count, Task<T> task) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      var start = new CountDownLatch(1);
      var futures = new ArrayList<Future<T>>();
      for (int number : IntStream.range(0, count).toArray()) {
        futures.add(
            threads.submit(
                () -> {
                  start.await();
                  return task.call(number);
                }));
      }
      start.countDown();
      var results = new ArrayList<T>();
      for (Future<T> future : futures) {
        results.add(future.get());
      }
      return results;
    } finally {
      threads.shutdownNow();
    }
  }

  static void run(int count, Action action) throws Exception {
    collect(
        count,
        number -> {
          action.run(number);
          return null;
        });
  }

  /** Counts the tasks that answer true. */
  static int successes(int count, Task<Boolean> task) throws Exception {
    return Collections.frequency(collect(count, task), true);
  }
}
