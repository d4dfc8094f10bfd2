package redkite.spring;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Surrounds Spring's cache interceptor, to mark where each {@link CachedCall} starts and ends. */
final class CachedCallInterceptor implements MethodInterceptor {
  private static final Log log = LogFactory.getLog(CachedCallInterceptor.class);

  private final MethodInterceptor springCaching;

  CachedCallInterceptor(MethodInterceptor springCaching) {
    this.springCaching = springCaching;
  }

  @Override
  public Object invoke(MethodInvocation invocation) throws Throwable {
    var call = new CachedCall(invocation.getMethod().getReturnType() == CompletableFuture.class);
    var body = new Body(invocation, call);
    CachedCall outer = CachedCall.makeCurrent(call);
    try {
      Object result = invokeOrServeOld(body, call);
      if (call.returnsFuture && result instanceof CompletableFuture<?> future) {
        return finishAfter(future, call);
      }
      if (body.hasDeferredPuts()) {
        finishAfterTransaction(call);
      } else {
        call.finish();
      }
      return result;
    } catch (Throwable failure) {
      call.finish();
      throw failure;
    } finally {
      CachedCall.makeCurrent(outer);
    }
  }

  /** Only the cache can decode an old value, so Spring's code runs again and finds it as a hit. */
  private Object invokeOrServeOld(Body body, CachedCall call) throws Throwable {
    try {
      return springCaching.invoke(body);
    } catch (Exception failure) {
      if (failure != body.failure || !call.isRefreshing()) {
        throw failure;
      }
      log.warn("Serving the cached value, as its refresh failed: " + body.getMethod(), failure);
      call.serveOldValues();
      return springCaching.invoke(body);
    }
  }

  /** The caller gets a copy, since cancelling the future that finishes the call would skip that. */
  private static Object finishAfter(CompletableFuture<?> future, CachedCall call) {
    return future.whenComplete((value, failure) -> call.finish()).copy();
  }

  private static void finishAfterTransaction(CachedCall call) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            call.finish();
          }

          @Override
          public void afterCompletion(int status) {
            call.finish();
          }
        });
  }

  /** The application's method, as Spring's cache interceptor sees it. */
  private static final class Body implements MethodInvocation {
    private final MethodInvocation invocation;
    private final CachedCall call;
    private Exception failure;
    // How many synchronizations the transaction had before Spring's puts, or 0 outside one.
    private int synchronizationsBeforePuts;

    Body(MethodInvocation invocation, CachedCall call) {
      this.invocation = invocation;
      this.call = call;
    }

    @Override
    public Object proceed() throws Throwable {
      if (call.servesOldValues()) {
        throw failure;
      }
      CachedCall before = CachedCall.makeCurrent(null);
      try {
        Object result = invocation.proceed();
        if (call.returnsFuture && result instanceof CompletableFuture<?> future) {
          return call.relay(future);
        }
        if (call.isLoading() && TransactionSynchronizationManager.isSynchronizationActive()) {
          resumeAtCommit();
        }
        return result;
      } catch (Exception thrown) {
        failure = thrown;
        throw thrown;
      } finally {
        CachedCall.makeCurrent(before);
      }
    }

    /**
     * A transaction-aware cache defers its puts to the commit. Synchronizations run in the order of
     * their registration, so this one makes the call current just before those puts.
     */
    private void resumeAtCommit() {
      TransactionSynchronizationManager.registerSynchronization(
          new TransactionSynchronization() {
            @Override
            public void afterCommit() {
              CachedCall.makeCurrent(call);
            }
          });
      synchronizationsBeforePuts = TransactionSynchronizationManager.getSynchronizations().size();
    }

    boolean hasDeferredPuts() {
      return synchronizationsBeforePuts > 0
          && call.isLoading()
          && TransactionSynchronizationManager.getSynchronizations().size()
              > synchronizationsBeforePuts;
    }

    @Override
    public Method getMethod() {
      return invocation.getMethod();
    }

    @Override
    public Object[] getArguments() {
      return invocation.getArguments();
    }

    @Override
    public Object getThis() {
      return invocation.getThis();
    }

    @Override
    public AccessibleObject getStaticPart() {
      return invocation.getStaticPart();
    }
  }
}
