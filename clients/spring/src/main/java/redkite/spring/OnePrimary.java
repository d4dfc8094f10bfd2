package redkite.spring;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A single server, or the one that Sentinel names. Lettuce looks it up for each session. */
record OnePrimary(Node node) implements Topology, Topology.Destination {
  OnePrimary {
    node.connect();
  }

  @Override
  public Destination destinationOf(byte[] key) {
    return this;
  }

  @Override
  public CompletableFuture<List<Destination>> findPrimaries() {
    return CompletableFuture.completedFuture(List.of(this));
  }

  @Override
  public Node follow(Redirect redirect, Node sender) {
    return null;
  }

  @Override
  public void doubt(Node failed) {}

  @Override
  public void close() {
    node.close();
  }
}
