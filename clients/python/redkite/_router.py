"""Sending commands to the right server, through reconnects, redirects and failovers."""

import time
from collections.abc import Sequence
from typing import Any

from redis import exceptions

from redkite._commands import Outcome, is_temporary, key_of
from redkite._runtime import Address, Command, Runtime
from redkite._topology import Destination, Topology

# A request should fail rather than wait out a long outage.
BRIEF_OUTAGE_SECONDS = 2.0
FIRST_PAUSE = 0.005
LONGEST_PAUSE = 0.25
# Nodes that disagree for a moment can send a command in a circle.
MOST_REDIRECTS = 4


class Router:
    """For a single server, or one that Sentinel names. Its address is None, as redis-py finds it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def address_of(self, key: str) -> Address | None:
        return None

    def may_share_a_command(self, keys: Sequence[str]) -> bool:
        return True

    def group(self, keys: Sequence[str]) -> list[Sequence[str]]:
        """Splits the keys among as few commands as can be served at any time."""
        return [keys]

    async def find_primaries(self) -> Sequence[Destination | None]:
        return [None]

    async def ask(self, *commands: Command, to: Destination | None = None) -> Outcome:
        """Tries through a brief outage."""
        return await self.send(commands, retry_until=time.monotonic() + BRIEF_OUTAGE_SECONDS, to=to)

    async def send(self, commands: Sequence[Command], *, retry_until: float, to: Destination | None = None) -> Outcome:
        """Tries at least twice, since a pooled connection may have died. Every command must be safe to repeat.

        `to` is one of the primaries, for commands that have no key.
        """
        pause = 0.0
        while True:
            outcome = await self.send_once(commands, to)
            error = next(filter(is_temporary, outcome.replies), None)
            if error is None:
                return outcome._replace(is_retry=pause > 0)
            if pause > 0 and time.monotonic() >= retry_until:
                raise error
            await self._runtime.new_event().wait(pause)
            pause = min(max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE)

    async def send_once(self, commands: Sequence[Command], to: Destination | None = None) -> Outcome:
        """A temporary failure takes the place of the replies that it prevented."""
        sent_at = time.monotonic()
        return Outcome(await self._exchange(None, commands), sent_at)

    async def _exchange(self, address: Address | None, commands: Sequence[Command]) -> list[Any]:
        try:
            return await self._runtime.send(address, commands)
        except exceptions.RedisError as error:
            if not is_temporary(error):
                raise
            return [error] * len(commands)


class ClusterRouter(Router):
    """redis-py's own routing would not do. It repeats commands without saying so, and hides which node answered."""

    def __init__(self, runtime: Runtime, topology: Topology) -> None:
        super().__init__(runtime)
        self._topology = topology

    def address_of(self, key: str) -> Address:
        return self._topology.address_of(self._topology.slot_of(key))

    def may_share_a_command(self, keys: Sequence[str]) -> bool:
        return len(set(map(self._topology.slot_of, keys))) == 1

    def group(self, keys: Sequence[str]) -> list[Sequence[str]]:
        # Even the keys of one slot are apart while it moves.
        return [[key] for key in keys]

    async def find_primaries(self) -> Sequence[Destination]:
        return await self._topology.find_primaries()

    async def send_once(self, commands: Sequence[Command], to: Destination | None = None) -> Outcome:
        sent_at = time.monotonic()
        batches: dict[Address, list[int]] = {}
        for index, command in enumerate(commands):
            destination = self._topology.slot_of(key_of(command)) if to is None else to
            batches.setdefault(self._topology.address_of(destination), []).append(index)

        replies: list[Any] = [None] * len(commands)
        answered_by = None
        for address, indexes in batches.items():
            first_replies = await self._exchange(address, [commands[index] for index in indexes])
            for index, reply in zip(indexes, first_replies, strict=True):
                replies[index], answered_by = await self._follow_redirects(commands[index], reply, address)
            if any(is_temporary(reply) and not is_passing(reply) for reply in first_replies):
                await self._topology.refresh(avoiding=address)
        return Outcome(replies, sent_at, answered_by)

    async def _follow_redirects(self, command: Command, reply: Any, address: Address) -> tuple[Any, Address]:
        """Gives the last reply, and the node that it came from."""
        for _ in range(MOST_REDIRECTS):
            if not isinstance(reply, exceptions.AskError):
                break
            address = self._topology.address_named(reply.host, reply.port, by=address)
            if isinstance(reply, exceptions.MovedError):
                self._topology.note_owner(reply.slot_id, address)
                [reply] = await self._exchange(address, [command])
            else:
                _, reply = await self._exchange(address, [("ASKING",), command])
        return reply, address


def is_passing(reply: object) -> bool:
    """Whether it only means that a slot is on the move, and still has its owner."""
    return type(reply) in (exceptions.AskError, exceptions.TryAgainError)


def router_for(runtime: Runtime) -> Router:
    return ClusterRouter(runtime, Topology(runtime, runtime.cluster)) if runtime.cluster else Router(runtime)
