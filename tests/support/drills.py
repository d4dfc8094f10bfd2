"""The upheavals through which a cluster's clients must carry on. Tests in other languages ask for them over HTTP."""

import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from support.cluster import Cluster, Node, begin_move, finish_move, move_keys, slot_of
from support.replication import catch_up
from support.resp import as_dict
from support.wait import wait_until

# Nodes learn that a replica is ready from its pings, which would otherwise be seconds apart.
BRISK = ("--cluster-ping-interval", 250, "--repl-ping-replica-period", 1)


class Drills:
    """For a cluster in which each primary has a replica. A key picks the primary that serves it."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._moves: list[tuple[int, Node, Node]] = []

    def begin_reshard(self) -> None:
        """Moves every key to the next primary, but leaves the slots open, so that clients get ASK."""
        primaries = [node for node in self.cluster.running if node.myself().slots]
        self._moves = [
            (slot, source, target)
            for source, target in zip(primaries, primaries[1:] + primaries[:1], strict=True)
            for slot in set(map(slot_of, source.run("KEYS", "*")))
        ]
        assert self._moves, "there is no key to move"
        for move in self._moves:
            begin_move(*move)
            move_keys(*move)

    def finish_reshard(self) -> None:
        # Nodes that claim slots at the same moment can pick the same epoch, so each waits for the last to be heard.
        for target in dict.fromkeys(target for _, _, target in self._moves):
            for move in self._moves:
                if move[2] is target:
                    finish_move(*move)
            self.cluster.settle()

    def fail_over(self, key: str) -> None:
        """Redis's nodes vote only once in 30 s about one primary, so a cluster can take this once for each."""
        [replica] = self.cluster.replicas_of(self.cluster.owner(slot_of(key)))
        self.cluster.fail_over(replica)

    def crash(self, key: str) -> None:
        """The replica takes over at once. A timeout short enough to wait for could also fell a healthy node."""
        primary = self.cluster.owner(slot_of(key))
        [replica] = self.cluster.replicas_of(primary)
        assert primary.run("CLIENT", "PAUSE", 60_000, "WRITE") == "OK"
        catch_up(primary.admin, replica.admin)
        primary.kill()
        self.cluster.fail_over(replica, "TAKEOVER")

    def restart(self) -> None:
        for node in self.cluster.nodes:
            if not node.is_running():
                node.restart()
        self.cluster.settle()

    def await_waiter(self, key: str) -> None:
        """Until exactly one caller stands in line for this lock, on the node that has it."""
        client = self.cluster.client()
        wait_until(lambda: as_dict(client.run("LOCK.INFO", key))[b"waiters"] == 1, 60, "a waiter")

    def await_renewal(self, key: str) -> None:
        client = self.cluster.client()
        end = client.run("PEXPIRETIME", key)
        wait_until(lambda: client.run("PEXPIRETIME", key) > end > 0, 60, "a renewal")


@contextmanager
def serve(drills: Drills) -> Iterator[str]:
    """Gives a URL. A GET of `URL/crash/KEY`, say, is answered when that drill is over."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            _, name, *keys = self.path.split("/")
            try:
                getattr(drills, name)(*keys)
                self.send_response(200)
            except Exception:
                traceback.print_exc()
                self.send_response(500)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
