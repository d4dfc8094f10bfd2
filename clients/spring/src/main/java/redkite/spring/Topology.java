package redkite.spring;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Knows which server a command goes to. */
interface Topology extends AutoCloseable {
  /** Is asked anew for each attempt, so a command that is sent again follows a failover. */
  interface Destination {
    Node node();
  }

  Destination destinationOf(byte[] key);

  /** Looks afresh, because a command for every primary meets no redirect to a new one. */
  CompletableFuture<List<Destination>> findPrimaries();

  /** Gives the node that {@code sender} named, or null if there is no cluster to follow it in. */
  Node follow(Redirect redirect, Node sender);

  /** For when a node has failed or refused a command, as its slots may be another's by now. */
  void doubt(Node node);

  @Override
  void close();
}
