"""Which node of a cluster serves which slot, as far as this client knows."""

import math
import random
import time
from contextlib import suppress
from typing import Any

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.exceptions import RedisError

from redkite._runtime import Address, ClusterSettings, Runtime

SECONDS_BETWEEN_REFRESHES = 0.1

# A slot stands for whichever node serves it, so a command that is sent again follows a failover.
Destination = int | Address


class Topology:
    """It starts by taking one seed for the owner of every slot. Being wrong only costs a redirect."""

    def __init__(self, runtime: Runtime, settings: ClusterSettings) -> None:
        self._runtime = runtime
        self._settings = settings
        self._members = list(settings.seeds)
        self._owners = [settings.seeds[0]] * REDIS_CLUSTER_HASH_SLOTS
        self._refreshed_at = -math.inf

    def slot_of(self, key: str | bytes | int) -> int:
        return key_slot(self._runtime.encode(key))

    def address_of(self, destination: Destination) -> Address:
        return self._owners[destination] if isinstance(destination, int) else destination

    def address_named(self, host: str | None, port: int, by: Address) -> Address:
        """A node leaves out the host if it is the one that the client has just used."""
        return self._settings.remap(host or by[0], port)

    def note_owner(self, slot: int, address: Address) -> None:
        self._owners[slot] = address

    async def refresh(self, avoiding: Address) -> None:
        """Does nothing if it has just been done, or if the node that it asks fails too."""
        if time.monotonic() - self._refreshed_at < SECONDS_BETWEEN_REFRESHES:
            return
        self._refreshed_at = time.monotonic()
        others = [address for address in self._members if address != avoiding]
        with suppress(RedisError):
            await self._learn_from(random.choice(others or self._members))

    async def find_primaries(self) -> list[Destination]:
        """Asks afresh, because a command for every primary meets no redirect that would reveal a new one."""
        *others, last = random.sample(self._members, len(self._members))
        for address in others:
            with suppress(RedisError):
                return await self._learn_from(address)
        return await self._learn_from(last)

    async def _learn_from(self, asked: Address) -> list[Destination]:
        """Gives the primaries."""
        ranges, nodes = replies = await self._runtime.send(asked, [("CLUSTER", "SLOTS"), ("CLUSTER", "NODES")])
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        members = set(self._settings.seeds)
        slot_by_primary = {}
        for first, last, *servers in ranges:
            shard = [self.address_named(host and host.decode(), port, asked) for host, port, *_ in servers]
            self._owners[first : last + 1] = [shard[0]] * (last + 1 - first)
            slot_by_primary[shard[0]] = first
            members.update(shard)
        self._members = list(members)
        return [*slot_by_primary.values(), *self._primaries_without_slots(nodes, asked)]

    def _primaries_without_slots(self, nodes: Any, asked: Address) -> list[Address]:
        """One that is importing its first slot has keys already, though CLUSTER SLOTS leaves it out."""
        found = []
        for line in nodes.decode().splitlines():
            _, address, flags, _, _, _, _, link, *slots = line.split()
            # One that was replaced by hand may be dead for a while before it counts as failed.
            is_live_primary = flags.removeprefix("myself,") == "master" and link == "connected"
            if is_live_primary and all(each.startswith("[") for each in slots):
                host, _, port = address.partition("@")[0].rpartition(":")
                found.append(self.address_named(host, int(port), asked))
        return found
