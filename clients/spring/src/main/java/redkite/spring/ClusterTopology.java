package redkite.spring;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BooleanSupplier;

/**
 * The slots of a cluster, and a {@link Node} for each primary. Being wrong only costs a redirect.
 *
 * <p>Lettuce's cluster connection would not do. It repeats commands without saying so, and by
 * default never learns of a failover from a node that has died.
 */
final class ClusterTopology implements Topology {
  private record Address(String host, int port) {}

  private final RedisClient client;
  // The application's user, password, TLS and timeout.
  private final RedisURI settings;
  private final Inbox inbox;
  private final BooleanSupplier isApplicationRunning;
  private final Map<Address, Node> nodes = new ConcurrentHashMap<>();
  private final AtomicReferenceArray<Address> owners =
      new AtomicReferenceArray<>(SlotHash.SLOT_COUNT);
  private final AtomicBoolean isRefreshing = new AtomicBoolean();
  private volatile List<Address> members;
  // Guarded by this object's monitor.
  private boolean isClosed;

  /** Connects to each primary that can be reached. */
  ClusterTopology(RedisClusterClient cluster, Inbox inbox, BooleanSupplier isApplicationRunning) {
    this.inbox = inbox;
    this.isApplicationRunning = isApplicationRunning;
    Collection<RedisClusterNode> view = cluster.getPartitions();
    settings = view.iterator().next().getUri();
    client = RedisClient.create(cluster.getResources());
    client.setOptions(cluster.getOptions());
    var first = new Address(settings.getHost(), settings.getPort());
    for (int slot = 0; slot < owners.length(); slot++) {
      owners.set(slot, first);
    }
    learn(view, first);
    try {
      ownersOfSlots().forEach(this::connectAtStart);
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  @Override
  public Destination destinationOf(byte[] key) {
    return ownerOf(SlotHash.getSlot(key));
  }

  @Override
  public CompletableFuture<List<Destination>> findPrimaries() {
    return CompletableFuture.supplyAsync(() -> refresh(null), Background.WORKERS);
  }

  @Override
  public Node follow(Redirect redirect, Node sender) {
    Address from = addressOf(sender);
    String host = redirect.host().isEmpty() ? from.host() : redirect.host();
    var address = new Address(host, redirect.port());
    if (!redirect.isAsk()) {
      owners.set(redirect.slot(), address);
      doubt(sender);
    }
    return nodeAt(address);
  }

  @Override
  public void doubt(Node node) {
    if (!isRefreshing.compareAndSet(false, true)) {
      return;
    }
    CompletableFuture.runAsync(() -> refresh(addressOf(node)), Background.WORKERS)
        .whenComplete(
            (done, failure) ->
                Background.at(Deadline.after(Node.RECONNECT_PAUSE), () -> isRefreshing.set(false)));
  }

  @Override
  public void close() {
    synchronized (this) {
      isClosed = true;
    }
    nodes.values().forEach(Node::close);
    client.shutdownAsync();
  }

  private Destination ownerOf(int slot) {
    return () -> nodeAt(owners.get(slot));
  }

  private Set<Address> ownersOfSlots() {
    var found = new HashSet<Address>();
    for (int slot = 0; slot < owners.length(); slot++) {
      found.add(owners.get(slot));
    }
    return found;
  }

  /** A server of another kind stops the start, but one that is down does not. */
  private void connectAtStart(Address address) {
    Node node = newNode(address);
    nodes.put(address, node);
    try {
      node.connect();
    } catch (RedisConnectionException down) {
      node.connectInBackground();
    }
  }

  private Node nodeAt(Address address) {
    Node known = nodes.get(address);
    return known != null ? known : addNode(address);
  }

  private synchronized Node addNode(Address address) {
    Node node = newNode(address);
    Node known = nodes.putIfAbsent(address, node);
    if (known == null && !isClosed) {
      node.connectInBackground();
    }
    return known != null ? known : node;
  }

  private Node newNode(Address address) {
    RedisURI uri = uriOf(address).build();
    return new Node(() -> Session.withNode(client, uri, inbox), inbox, isApplicationRunning);
  }

  private RedisURI.Builder uriOf(Address address) {
    return RedisURI.builder(settings).withHost(address.host()).withPort(address.port());
  }

  /** Any member's, if the node has been closed meanwhile. */
  private Address addressOf(Node node) {
    return nodes.entrySet().stream()
        .filter(entry -> entry.getValue() == node)
        .map(Map.Entry::getKey)
        .findFirst()
        .orElse(members.get(0));
  }

  /** Asks one member after another, and the doubted one last. Gives the primaries. */
  private List<Destination> refresh(Address doubted) {
    var candidates = new ArrayList<>(members);
    Collections.shuffle(candidates);
    candidates.sort(Comparator.comparing(address -> address.equals(doubted)));
    RedisException lastFailure = null;
    for (Address asked : candidates) {
      try (var connection = client.connect(uriOf(asked).withTimeout(Node.SILENCE).build())) {
        return learn(ClusterPartitionParser.parse(connection.sync().clusterNodes()), asked);
      } catch (RedisException failure) {
        lastFailure = failure;
      }
    }
    throw lastFailure;
  }

  /** Gives the primaries, and closes the connections to all others. */
  private List<Destination> learn(Collection<RedisClusterNode> view, Address asked) {
    var all = new ArrayList<Address>();
    var wanted = new HashSet<Address>();
    var primaries = new ArrayList<Destination>();
    for (RedisClusterNode member : view) {
      if (member.is(NodeFlag.NOADDR) || member.is(NodeFlag.HANDSHAKE)) {
        continue;
      }
      // A node that has met no other does not know its own address.
      RedisURI uri = member.getUri();
      Address address = uri == null ? asked : new Address(uri.getHost(), uri.getPort());
      all.add(address);
      List<Integer> slots = member.getSlots();
      if (!slots.isEmpty()) {
        slots.forEach(slot -> owners.set(slot, address));
        wanted.add(address);
        primaries.add(ownerOf(slots.get(0)));
      } else if (isLivePrimary(member)) {
        // One that is importing its first slot has keys already.
        wanted.add(address);
        primaries.add(() -> nodeAt(address));
      }
    }
    members = all;
    closeNodesExcept(wanted);
    return primaries;
  }

  /** One that was replaced by hand may be dead for a while before it counts as failed. */
  private static boolean isLivePrimary(RedisClusterNode member) {
    return member.getRole().isUpstream()
        && member.isConnected()
        && !member.is(NodeFlag.FAIL)
        && !member.is(NodeFlag.EVENTUAL_FAIL);
  }

  private void closeNodesExcept(Set<Address> wanted) {
    nodes.forEach(
        (address, node) -> {
          if (!wanted.contains(address) && nodes.remove(address, node)) {
            node.close();
          }
        });
  }
}
