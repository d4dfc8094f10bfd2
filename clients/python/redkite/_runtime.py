"""All that differs between threads and asyncio.

The package's logic is written once, as coroutines on this interface. With threads, each of these calls blocks
instead of suspending, so a coroutine runs to its end in one step and needs no event loop.
"""

from collections.abc import Callable, Coroutine, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

Address = tuple[str, int]
Command = Sequence[str | bytes | int]
Job = Callable[[], Coroutine[Any, Any, None]]


class ClusterSettings(NamedTuple):
    seeds: list[Address]
    remap: Callable[[str, int], Address]  # From what a node announces to what this client can reach.

    @classmethod
    def of(cls, client: Any) -> "ClusterSettings":
        """Takes a RedisCluster of either kind."""
        nodes = client.nodes_manager
        return cls([(node.host, int(node.port)) for node in nodes.startup_nodes.values()], nodes.remap_host_port)


class Event(Protocol):
    def set(self) -> None: ...

    def clear(self) -> None: ...

    async def wait(self, seconds: float | None) -> None:
        """Returns once the event is set, or the time has passed."""


class Subscription(Protocol):
    async def subscribe(self, channel: str) -> None: ...

    async def next_message(self, seconds: float) -> dict[str, Any] | None: ...

    async def ping(self) -> None: ...

    async def close(self) -> None: ...


class Runtime(Protocol):
    """An address is that of a cluster's node, or None for the one server of any other client."""

    cluster: ClusterSettings | None

    async def send(self, address: Address | None, commands: Sequence[Command]) -> list[Any]:
        """Sends a pipeline exactly once, and gives its replies undecoded. An error reply comes as an exception object.

        redis-py's own retries are left out, because the meaning of a reply can depend on whether it was a retry.
        """

    def new_subscription(self, address: Address | None) -> Subscription: ...

    def new_event(self) -> Event: ...

    def start(self, job: Job) -> None:
        """Runs a job in the background."""

    def caller(self) -> Hashable:
        """The thread or task that is running."""

    def encode(self, word: str | bytes | int) -> bytes: ...

    def decode(self, text: str | bytes) -> str: ...
