"""Hosts in network namespaces, joined by a bridge in one more, the hub. None has a route to anywhere else."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

HUB_ADDRESS = "10.0.0.254"
# No interface has this one, so what is sent to it vanishes, as over a broken cable.
NOWHERE = "02:00:00:00:00:00"


def ip(*words: str) -> None:
    subprocess.run(["ip", *words], check=True)


def inside(namespace: str) -> list[str]:
    """The start of a command that runs there."""
    return ["ip", "netns", "exec", namespace]


@dataclass(frozen=True)
class Host:
    hub: str
    number: int

    @property
    def namespace(self) -> str:
        return f"{self.hub}-{self.number}"

    @property
    def address(self) -> str:
        return f"10.0.0.{self.number + 1}"

    def cut_link_to(self, other: "Host") -> None:
        """In this direction only. The hub still reaches both."""
        ip("-n", self.namespace, "neighbour", "replace", other.address, "lladdr", NOWHERE, "dev", "eth0")

    def mend_links(self) -> None:
        ip("-n", self.namespace, "neighbour", "flush", "dev", "eth0", "nud", "permanent")


@contextmanager
def network(hub: str, hosts: int) -> Iterator[None]:
    with ExitStack() as cleanup:

        def add_namespace(name: str) -> None:
            ip("netns", "add", name)
            cleanup.callback(ip, "netns", "delete", name)
            ip("-n", name, "link", "set", "lo", "up")

        add_namespace(hub)
        ip("-n", hub, "link", "add", "bridge0", "up", "type", "bridge")
        ip("-n", hub, "address", "add", f"{HUB_ADDRESS}/24", "dev", "bridge0")
        for host in (Host(hub, number) for number in range(hosts)):
            add_namespace(host.namespace)
            port = f"port{host.number}"
            ip("-n", hub, "link", "add", port, "type", "veth", "peer", "name", "eth0", "netns", host.namespace)
            ip("-n", hub, "link", "set", port, "master", "bridge0", "up")
            ip("-n", host.namespace, "address", "add", f"{host.address}/24", "dev", "eth0")
            ip("-n", host.namespace, "link", "set", "eth0", "up")
        yield
