"""Puts one cluster through faults, while watching who claims each slot."""

import itertools
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from partitions.network import Host, inside
from support.cluster import Cluster, Node, key_in, share
from support.replication import catch_up
from support.server import REDIS

PRIMARIES = 3
NODES = 6
NODE_TIMEOUT_SECONDS = 2
SECONDS_BETWEEN_LOOKS = 0.05
LONGEST_WAIT_SECONDS = 60


@dataclass
class Report:
    seconds_by_fault: dict[str, list[float]] = field(default_factory=dict)
    seconds_to_settle: list[float] = field(default_factory=list)
    views: int = 0
    epochs: int = 0


class HostedCluster(Cluster):
    """Each node has a host of its own."""

    def __init__(self, hosts: Sequence[Host]) -> None:
        super().__init__("--cluster-node-timeout", NODE_TIMEOUT_SECONDS * 1000, "--protected-mode", "no")
        self.hosts = hosts

    def new_node(self, program: Path, *args: object) -> Node:
        host = self.hosts[len(self.nodes)]
        return Node(*args, program=program, host=host.address, prefix=inside(host.namespace))

    def cut(self, senders: Sequence[Node], receivers: Sequence[Node]) -> None:
        for sender, receiver in itertools.product(senders, receivers):
            self.hosts[self.nodes.index(sender)].cut_link_to(self.hosts[self.nodes.index(receiver)])

    def split_off(self, side: Sequence[Node]) -> None:
        rest = [node for node in self.nodes if node not in side]
        self.cut(side, rest)
        self.cut(rest, side)

    def heal(self) -> None:
        for node, host in zip(self.nodes, self.hosts, strict=True):
            host.mend_links()
            if not node.is_running():
                node.restart()


class Trial:
    def __init__(self, cluster: HostedCluster, seed: int) -> None:
        self.report = Report()
        self._cluster = cluster
        self._random = random.Random(seed)
        self._claims_by_epoch: dict[int, set[tuple[range, str]]] = {}

    def time_failovers(self, count: int) -> None:
        """From the fault until the replica accepts a write. The primaries take turns."""
        faults: dict[str, Callable[[Node], None]] = {
            "crash": Node.kill,
            "partition": lambda node: self._cluster.split_off([node]),
        }
        turns = itertools.cycle(range(PRIMARIES))
        for _, (name, fault) in itertools.product(range(count), faults.items()):
            slots = share(next(turns), PRIMARIES)
            primary = self._cluster.owner(slots[0])
            [replica] = self._cluster.replicas_of(primary)
            key = key_in(slots)
            # The fault may come at any moment between two pings.
            self._watch_for(1 + self._random.random())
            fault(primary)
            seconds = self._watch_until_written(replica, key)
            self.report.seconds_by_fault.setdefault(name, []).append(seconds)
            self._heal()

    def cause_havoc(self, rounds: int) -> None:
        """Each round piles up faults that last from much less than the node timeout to much more."""
        for _ in range(rounds):
            for _ in range(self._random.randint(1, 3)):
                self._cause_a_fault()
                self._watch_for(self._random.uniform(0.2, 2.5) * NODE_TIMEOUT_SECONDS)
            self._heal()

    def _cause_a_fault(self) -> None:
        nodes = self._random.sample(self._cluster.nodes, NODES)
        size = self._random.randint(1, NODES // 2)
        match self._random.choice(["split", "split", "one way", "crash", "heal"]):
            case "split":
                self._cluster.split_off(nodes[:size])
            case "one way":
                self._cluster.cut(nodes[:size], nodes[size : 2 * size])
            case "crash":
                for node in filter(Node.is_running, nodes[: min(size, 2)]):
                    node.kill()
            case "heal":
                self._cluster.heal()

    def _heal(self) -> None:
        """The nodes must agree again, every slot must take writes, and the replicas must get them."""
        self._cluster.heal()
        self.report.seconds_to_settle.append(self._watch_until(self._is_whole, "the cluster to settle"))
        self._cluster.settle()
        for primary in self._cluster.nodes:
            catch_up(primary.admin, *(replica.admin for replica in self._cluster.replicas_of(primary)))

    def _is_whole(self) -> bool:
        shares = (share(index, PRIMARIES) for index in range(PRIMARIES))
        return self._cluster.agrees() and all(
            self._cluster.owner(slots[0]).run("SET", key_in(slots), 1) == "OK" for slots in shares
        )

    def _watch_until_written(self, node: Node, key: str) -> float:
        return self._watch_until(lambda: node.run("SET", key, 1) == "OK", "a failover")

    def _watch_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self._watch_until(lambda: time.monotonic() >= end, "time to pass")

    def _watch_until(self, condition: Callable[[], bool], what: str) -> float:
        """Gives the seconds that it took."""
        start = time.monotonic()
        while not condition():
            assert time.monotonic() - start < LONGEST_WAIT_SECONDS, (
                f"waited in vain for {what}:\n{self._cluster.views()}"
            )
            self._check_claims()
            time.sleep(SECONDS_BETWEEN_LOOKS)
        return time.monotonic() - start

    def _check_claims(self) -> None:
        """No node may ever see a slot with another owner than any node has seen in the same epoch."""
        for node in self._cluster.running:
            self.report.views += 1
            for member in node.view().values():
                # For a moment Redis may list a demoted node with its old slots, and its new primary's epoch.
                if node.program == REDIS and member.primary_id:
                    continue
                for slots in member.slots:
                    claims = self._claims_by_epoch.setdefault(member.epoch, set())
                    for other_slots, other in claims:
                        overlaps = slots.start < other_slots.stop and other_slots.start < slots.stop
                        assert other == member.id or not overlaps, (
                            f"{other} and {member.id} own {slots} in epoch {member.epoch}:\n{self._cluster.views()}"
                        )
                    claims.add((slots, member.id))
        self.report.epochs = len(self._claims_by_epoch)
