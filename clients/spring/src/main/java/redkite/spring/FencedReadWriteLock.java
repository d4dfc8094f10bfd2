package redkite.spring;

import java.util.concurrent.locks.ReadWriteLock;

/** Any number of readers, or one writer. A waiting writer keeps later readers out. */
public final class FencedReadWriteLock implements ReadWriteLock {
  private final FencedLock readLock;
  private final FencedLock writeLock;

  FencedReadWriteLock(FencedLock readLock, FencedLock writeLock) {
    this.readLock = readLock;
    this.writeLock = writeLock;
  }

  @Override
  public FencedLock readLock() {
    return readLock;
  }

  @Override
  public FencedLock writeLock() {
    return writeLock;
  }
}
