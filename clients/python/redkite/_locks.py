"""Taking and releasing locks, by the steps under "Writing a client" in docs/locks.md."""

import math
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass

from redis.exceptions import RedisError

from redkite._commands import log, milliseconds
from redkite._errors import LockModeError, LockTimeout, RedkiteError
from redkite._inbox import Inbox
from redkite._leases import Lease, Leases
from redkite._router import Router
from redkite._runtime import Command, Runtime

Mode = tuple[str | int, ...]  # The words of LOCK.ACQUIRE that ask for it.
EXCLUSIVE: Mode = ()
SHARED: Mode = ("SHARED",)


@dataclass(frozen=True)
class Request:
    keys: tuple[str, ...]
    mode: Mode
    lease: float = 30.0
    wait: float | None = None
    reentrant: bool = True
    on_lost: Callable[[Lease], object] | None = None

    def __post_init__(self) -> None:
        if not self.keys or not all(isinstance(key, str) for key in self.keys):
            raise ValueError("A lock needs one or more keys, each a str")
        if not 0 < self.lease < math.inf:
            raise ValueError("lease must be a positive number of seconds")
        if self.wait is not None and not self.wait >= 0:
            raise ValueError("wait must be None, or 0 or more seconds")

    def command(self, owner: str) -> Command:
        if len(self.keys) > 1:
            return ("LOCK.MACQUIRE", len(self.keys), *self.keys, owner, milliseconds(self.lease))
        return ("LOCK.ACQUIRE", *self.keys, owner, milliseconds(self.lease), *self.mode)


@dataclass(eq=False)
class Grant:
    """A lease with its re-entries, which are counted here so that every command is safe to repeat."""

    request: Request
    caller: Hashable
    lease: Lease
    entries: int = 1

    def covers(self, request: Request) -> bool:
        return set(request.keys) <= set(self.request.keys) and self.request.mode in (EXCLUSIVE, request.mode)


class Locks:
    def __init__(self, runtime: Runtime, router: Router, inbox: Inbox) -> None:
        self._runtime = runtime
        self._router = router
        self._inbox = inbox
        self._leases = Leases(runtime, router)
        self._process_name = f"{socket.gethostname()}:{os.getpid()}"
        self._mutex = threading.Lock()
        self._reentrant_grants: dict[Hashable, list[Grant]] = {}

    async def acquire(self, request: Request) -> Grant:
        caller = self._runtime.caller()
        grant = self._reenter(caller, request) if request.reentrant else None
        if grant is None:
            grant = Grant(request, caller, await self._take(request))
            if request.reentrant:
                with self._mutex:
                    self._reentrant_grants.setdefault(caller, []).append(grant)
        if request.on_lost is not None and request.on_lost not in grant.lease._on_lost:
            grant.lease._on_lost.append(request.on_lost)
        if grant.entries == 1:
            self._leases.add(grant.lease)
        return grant

    async def release(self, grant: Grant) -> None:
        lease = grant.lease
        if self._leave(grant) == 0:
            self._leases.remove(lease)
            retry_until = 0 if lease.lost else lease._ends_at
            lease._ends_at = math.inf  # From here on, time alone cannot make it lost.
            if not await self._free(lease, retry_until):
                lease._is_lost = True
        if lease.lost:
            raise lease._error()

    async def held(self, pattern: str) -> list[str]:
        keys: set[str] = set()
        for primary in await self._router.find_primaries():
            cursor = None
            while cursor != b"0":
                command = ("LOCK.LIST", cursor or 0, "MATCH", pattern, "COUNT", 1000)
                [(cursor, page)] = (await self._router.ask(command, to=primary)).checked()
                keys.update(map(self._runtime.decode, page))
        return sorted(keys)

    async def check_servers(self) -> None:
        for primary in await self._router.find_primaries():
            (await self._router.ask(("LOCK.LIST", 0, "COUNT", 1), to=primary)).checked()

    def close(self) -> None:
        self._leases.close()

    def _reenter(self, caller: Hashable, request: Request) -> Grant | None:
        with self._mutex:
            for grant in self._reentrant_grants.get(caller, ()):
                if set(request.keys).isdisjoint(grant.request.keys):
                    continue
                if not grant.covers(request):
                    held = ", ".join(grant.request.keys)
                    raise LockModeError(f"The caller would wait for its own lock on {held}. Release that first")
                if grant.lease.lost:
                    raise grant.lease._error()
                grant.entries += 1
                return grant
        return None

    def _leave(self, grant: Grant) -> int:
        """Gives the number of entries left."""
        with self._mutex:
            grants = self._reentrant_grants.get(grant.caller, [])
            grant.entries -= 1
            if grant.entries == 0 and grant in grants:
                grants.remove(grant)
                if not grants:
                    del self._reentrant_grants[grant.caller]
            return grant.entries

    async def _take(self, request: Request) -> Lease:
        owner = f"{self._process_name}:{uuid.uuid4().hex}"
        try:
            return await self._wait_in_line(request, owner)
        except BaseException:
            # This gives up the place in line, or the lock if the grant came first.
            with suppress(RedisError, RedkiteError):
                await self._router.send([("LOCK.RELEASE", key, owner) for key in request.keys], retry_until=0)
            raise

    async def _wait_in_line(self, request: Request, owner: str) -> Lease:
        give_up_at = time.monotonic() + (math.inf if request.wait is None else request.wait)
        with self._inbox.expect(owner) as woken:
            while True:
                now = time.monotonic()
                command = (*request.command(owner), *self._inbox.notify_option(give_up_at - now))
                outcome = await self._router.send([command], retry_until=min(give_up_at, now + request.lease))
                [token] = outcome.checked()
                if token is not None:
                    return Lease(request.keys, owner, token, request.lease, outcome.sent_at)
                seconds_left = give_up_at - time.monotonic()
                if seconds_left <= 0:
                    raise LockTimeout(f"Could not lock {', '.join(request.keys)} in {request.wait} seconds")
                await self._inbox.wait(woken, outcome.answered_by, min(seconds_left, request.lease / 3))

    async def _free(self, lease: Lease, retry_until: float) -> bool:
        """Returns false if the server says that the lock had been lost."""
        commands = [("LOCK.RELEASE", key, lease.owner, "TOKEN", lease.token) for key in lease.keys]
        try:
            outcome = await self._router.send(commands, retry_until=retry_until)
        except RedisError as error:
            log.warning("Could not release %s, which will end with its lease: %s", ", ".join(lease.keys), error)
            return True
        if any(str(reply).startswith("WRONGTYPE") for reply in outcome.replies):
            return False
        return outcome.is_retry or None not in outcome.checked()
