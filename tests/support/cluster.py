"""Clusters on loopback, whose nodes may be of any make, and a client that follows their redirects."""

import binascii
import itertools
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from support.client import TIMEOUT_SECONDS, Client
from support.replication import PROMPT, wait_for_status
from support.resp import Argument, Error, Reply, to_bytes
from support.server import REDKITE, Server, free_port
from support.wait import wait_until

SLOTS = 16384


def slot_of(key: Argument) -> int:
    name = to_bytes(key)
    tag, closed, _ = name.partition(b"{")[2].partition(b"}")
    return binascii.crc_hqx(tag if tag and closed else name, 0) % SLOTS


def key_in(slots: Sequence[int], prefix: str = "key") -> str:
    """A key of one of these slots."""
    return next(key for number in itertools.count() if slot_of(key := f"{prefix}{number}") in slots)


def share(index: int, primaries: int) -> range:
    """The slots with which a primary starts."""
    return range(index * SLOTS // primaries, (index + 1) * SLOTS // primaries)


@dataclass(frozen=True)
class Member:
    """A line of CLUSTER NODES, without what differs between the views of nodes that agree."""

    id: str
    flags: frozenset[str]
    primary_id: str | None
    epoch: int
    slots: tuple[range, ...]
    is_connected: bool

    @classmethod
    def parse(cls, line: str) -> Self:
        id, _, flags, primary_id, _, _, epoch, link, *ranges = line.split()
        bounds = [each.split("-") for each in ranges if not each.startswith("[")]
        slots = tuple(range(int(each[0]), int(each[-1]) + 1) for each in bounds)
        return cls(
            id,
            frozenset(flags.split(",")) - {"myself"},
            primary_id.strip("-") or None,
            int(epoch) if slots else 0,
            slots,
            link == "connected",
        )

    def owns(self, slot: int) -> bool:
        return any(slot in each for each in self.slots)


def parse_nodes(reply: bytes) -> dict[str, Member]:
    return {member.id: member for member in map(Member.parse, reply.decode().splitlines())}


class Node(Server):
    """A server in cluster mode. `run` uses a connection that the node keeps, and follows no redirect."""

    def __init__(
        self, *args: object, program: Path = REDKITE, host: str = "127.0.0.1", prefix: Sequence[str] = ()
    ) -> None:
        super().__init__(program=program, host=host, prefix=prefix)
        self.program = program
        self.bus_port = next(port for port in iter(free_port, None) if port != self.port)
        self.args = ["--cluster-enabled", "yes", "--cluster-port", self.bus_port, *PROMPT, *args]

    def start(self, *, wait: bool = True) -> Self:
        super().start()
        self.admin = self.client()
        self.id: str = self.run("CLUSTER", "MYID").decode()
        return self

    def run(self, *arguments: Argument) -> Reply:
        return self.admin.run(*arguments)

    def must(self, *arguments: Argument) -> None:
        reply = self.run(*arguments)
        assert not isinstance(reply, Error), f"{arguments[:4]} on port {self.port}: {reply}"

    def cluster_info(self) -> dict[str, str]:
        return dict(line.split(":", 1) for line in self.run("CLUSTER", "INFO").decode().splitlines())

    def view(self) -> dict[str, Member]:
        """The cluster as this node sees it, by node ID."""
        return parse_nodes(self.run("CLUSTER", "NODES"))

    def myself(self) -> Member:
        return self.view()[self.id]


class Cluster:
    """`args` go to every node. Nodes fail after the usual 15 s, so that a busy machine causes no failover."""

    def __init__(self, *args: object) -> None:
        self.nodes: list[Node] = []
        self._args = args
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def running(self) -> list[Node]:
        return [node for node in self.nodes if node.is_running()]

    def form(self, primaries: Sequence[Path], replicas: Sequence[Path] = ()) -> Self:
        """Takes each node's program. The primaries get their `share`, and the replicas follow them in turn."""
        for program in [*primaries, *replicas]:
            self.start_node(program)
        for index, node in enumerate(self.nodes):
            node.must("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for index, node in enumerate(self.nodes[: len(primaries)]):
            slots = share(index, len(primaries))
            node.must("CLUSTER", "ADDSLOTSRANGE", slots[0], slots[-1])
        # Gossip would introduce them too, but takes seconds.
        for node, other in itertools.combinations(self.nodes, 2):
            node.must("CLUSTER", "MEET", other.host, other.port, other.bus_port)
        for index, replica in enumerate(self.nodes[len(primaries) :]):
            self.replicate(replica, self.nodes[index % len(primaries)])
        self.settle()
        return self

    def new_node(self, program: Path, *args: object) -> Node:
        return Node(*args, program=program)

    def start_node(self, program: Path = REDKITE, *args: object) -> Node:
        """The node knows no other yet."""
        node = self.new_node(program, *self._args, *args)
        self._cleanup.callback(node.close)
        self.nodes.append(node.start())
        return node

    def add_node(self, program: Path = REDKITE, *args: object, primary: Node | None = None) -> Node:
        """A new member: a replica of `primary`, or else a primary without slots."""
        members = self.running
        node = self.start_node(program, *args)
        for member in members:
            node.must("CLUSTER", "MEET", member.host, member.port, member.bus_port)
        if primary:
            self.replicate(node, primary)
        self.settle()
        return node

    def replicate(self, replica: Node, primary: Node) -> None:
        # A node tells those it knows of its new role at once, and any other only at its next ping.
        ids = {node.id for node in self.running}
        wait_until(lambda: all(ids <= node.view().keys() for node in self.running), what="the nodes to meet")
        replica.must("CLUSTER", "REPLICATE", primary.id)

    def settle(self, timeout: float = 60) -> None:
        """Waits until the running nodes agree on every role and slot, serve keys, and replicate."""
        try:
            wait_until(self.agrees, timeout, "the cluster to agree", longest_pause=0.1)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{self.views()}") from None
        for primary in self.running:
            for replica in self.replicas_of(primary):
                wait_for_status(replica.admin, "master_link_status", "up")

    def views(self) -> str:
        return "\n".join(f"{node.host}:{node.port}\n{node.run('CLUSTER', 'NODES').decode()}" for node in self.running)

    def owner(self, slot: int) -> Node:
        return next(node for node in self.running if node.myself().owns(slot))

    def replicas_of(self, primary: Node) -> list[Node]:
        return [node for node in self.running if node.myself().primary_id == primary.id]

    def client(self) -> "ClusterClient":
        return self._cleanup.enter_context(ClusterClient([node.port for node in self.nodes]))

    def reshard(self, slots: Iterable[int], target: Node) -> None:
        """Moves slots and their keys by the steps of `redis-cli --cluster reshard`."""
        for slot in slots:
            if (source := self.owner(slot)) is not target:
                begin_move(slot, source, target)
                move_keys(slot, source, target)
                finish_move(slot, source, target)
        self.settle()

    def fail_over(self, replica: Node, *options: str) -> None:
        """A manual failover, which loses no write unless `options` is FORCE or TAKEOVER."""
        replica.must("CLUSTER", "FAILOVER", *options)
        wait_until(lambda: not replica.myself().primary_id, what="the replica to be promoted")
        self.settle()

    def agrees(self) -> bool:
        nodes = self.running
        ids = {node.id for node in nodes}
        view = nodes[0].view()
        return (
            ids <= view.keys()
            and not any("handshake" in member.flags for member in view.values())
            and all(view[id].is_connected and not view[id].flags & {"fail", "fail?"} for id in ids)
            and all(member.id in ids for member in view.values() if member.slots)
            and all(node.cluster_info()["cluster_state"] == "ok" for node in nodes)
            and all(running_part(node.view(), ids) == running_part(view, ids) for node in nodes[1:])
        )


def running_part(view: dict[str, Member], ids: set[str]) -> set[Member]:
    return {member for member in view.values() if member.id in ids}


def begin_move(slot: int, source: Node, target: Node) -> None:
    target.must("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
    source.must("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)


def move_keys(slot: int, source: Node, target: Node) -> None:
    while keys := source.run("CLUSTER", "GETKEYSINSLOT", slot, 100):
        source.must("MIGRATE", target.host, target.port, "", 0, int(TIMEOUT_SECONDS * 1000), "KEYS", *keys)


def finish_move(slot: int, source: Node, target: Node) -> None:
    target.must("CLUSTER", "SETSLOT", slot, "NODE", target.id)
    # A source that has heard of losing its last slot is a replica by now, and refuses.
    reply = source.run("CLUSTER", "SETSLOT", slot, "NODE", target.id)
    assert reply == "OK" or source.myself().primary_id, reply


class ClusterClient:
    """Follows MOVED and ASK, and waits out TRYAGAIN, CLUSTERDOWN and nodes that refuse to connect.

    If a connection breaks during a command it raises ConnectionError, because the command may have run.
    """

    def __init__(self, ports: Sequence[int]) -> None:
        self.redirects: list[str] = []
        self._ports = itertools.cycle(ports)
        self._port_by_slot: dict[int, int] = {}
        self._connections: dict[int, Client] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections.values():
            connection.close()

    def run(self, *arguments: Argument, key: Argument | None = None) -> Reply:
        """`key` picks the node to try first, and is the first argument unless given."""
        slot = slot_of(arguments[:2][-1] if key is None else key)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        asked_port = None
        while True:
            port = asked_port or self._port_by_slot.setdefault(slot, next(self._ports))
            reply = self._send(port, [("ASKING",), arguments] if asked_port else [arguments])
            asked_port = None
            match reply.split() if isinstance(reply, Error) else None:
                case ["MOVED", _, address]:
                    self._port_by_slot[slot] = int(address.rpartition(":")[2])
                case ["ASK", _, address]:
                    asked_port = int(address.rpartition(":")[2])
                case ["TRYAGAIN" | "CLUSTERDOWN" | "LOADING" | "REFUSED", *_]:
                    del self._port_by_slot[slot]
                    time.sleep(0.02)
                case _:
                    return reply
            self.redirects.append(reply)
            assert time.monotonic() < deadline, f"no node served {arguments[:2]}: {self.redirects[-4:]}"

    def _send(self, port: int, commands: Sequence[Sequence[Argument]]) -> Reply:
        try:
            if port not in self._connections:
                self._connections[port] = Client.connect(("127.0.0.1", port))
        except ConnectionRefusedError:
            return Error(f"REFUSED by port {port}")
        try:
            return self._connections[port].pipeline(commands)[-1]
        except ConnectionError:
            self._connections.pop(port).close()
            raise
