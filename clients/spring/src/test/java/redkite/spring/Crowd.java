package redkite.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;

/** Runs a task on many threads at once. A task that fails makes the test fail. */
public final class Crowd {
  /** What each thread does, given its number. */
  public interface Task<T> {
    /** Returns the thread's result. */
    T call(int number) throws Exception;
  }

  private Crowd() {}

  /** Returns the results in the order of the threads' numbers. */
  public static <T> List<T> run(int threads, Task<T> task) throws Exception {
    var start = new CyclicBarrier(threads);
    var futures = new ArrayList<Future<T>>();
    for (int number : IntStream.range(0, threads).toArray()) {
      futures.add(
          start(
              () -> {
                start.await();
                return task.call(number);
              }));
    }
    var results = new ArrayList<T>();
    for (Future<T> future : futures) {
      results.add(future.get());
    }
    return results;
  }

  /** Runs the task on a new thread. */
  static <T> Future<T> start(Callable<T> task) {
    var future = new FutureTask<>(task);
    var thread = new Thread(future);
    thread.setDaemon(true);
    thread.start();
    return future;
  }
}
