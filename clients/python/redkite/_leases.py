"""Keeps a client's locks alive, and notices when one is lost.

One job for each server renews its leases, so a node that does not answer holds up no other. One more job never touches
the network, so it can report that a lease has run out even while the others are stuck.
"""

import functools
import math
import threading
import time
from collections.abc import Awaitable, Callable

from redis.exceptions import RedisError

from redkite._commands import log, milliseconds
from redkite._errors import LockLost
from redkite._router import Router
from redkite._runtime import Address, Runtime

# Renewing more often than the lease needs finds a loss sooner, and leaves more of the lease for a failover.
LONGEST_RENEWAL_INTERVAL = 1.0
SECONDS_BEFORE_RETRY = 0.05


class Lease:
    """One grant of a lock, as its holder sees it."""

    def __init__(self, keys: tuple[str, ...], owner: str, token: int, seconds: float, sent_at: float) -> None:
        self.keys = keys
        self.owner = owner
        self.token = token
        self._seconds = seconds
        self._on_lost: list[Callable[[Lease], object]] = []
        self._is_lost = False
        self._start_at(sent_at)

    @property
    def lost(self) -> bool:
        """Whether someone else may hold the lock by now. Once true, it stays true."""
        if time.monotonic() >= self._ends_at:
            self._is_lost = True
        return self._is_lost

    def _start_at(self, sent_at: float) -> None:
        # The server starts its count later than this, so the lease always ends here first.
        self._ends_at = sent_at + self._seconds
        self._renew_at = sent_at + min(self._seconds / 3, LONGEST_RENEWAL_INTERVAL)

    def _error(self) -> LockLost:
        return LockLost(f"The lock on {', '.join(self.keys)} with token {self.token} was lost")


class Alarm:
    """Calls `action` in the background at the earliest time asked for. The action gives the next time."""

    def __init__(self, runtime: Runtime, action: Callable[[], Awaitable[float]]) -> None:
        self._runtime = runtime
        self._action = action
        self._mutex = threading.Lock()
        self._changed = runtime.new_event()
        self._due_at = math.inf
        self._is_started = False
        self._is_closed = False

    def ring_by(self, due_at: float) -> None:
        with self._mutex:
            if due_at >= self._due_at:
                return
            self._due_at = due_at
            self._changed.set()
            if not self._is_started:
                self._is_started = True
                self._runtime.start(self._run)

    def close(self) -> None:
        self._is_closed = True
        self._changed.set()

    async def _run(self) -> None:
        while True:
            with self._mutex:
                self._changed.clear()
                seconds = self._due_at - time.monotonic()
                if seconds <= 0:
                    self._due_at = math.inf
            if self._is_closed:
                return
            if seconds > 0:
                await self._changed.wait(None if seconds == math.inf else seconds)
            else:
                self.ring_by(await self._action())


class Leases:
    def __init__(self, runtime: Runtime, router: Router) -> None:
        self._runtime = runtime
        self._router = router
        self._mutex = threading.Lock()
        self._live: set[Lease] = set()
        self._is_closed = False
        self._renewers: dict[Address | None, Alarm] = {}
        self._watcher = Alarm(runtime, self._report_losses)

    def add(self, lease: Lease) -> None:
        with self._mutex:
            self._live.add(lease)
        self._plan_renewal(lease)
        self._watcher.ring_by(lease._ends_at)

    def remove(self, lease: Lease) -> bool:
        """Returns whether it was still being renewed."""
        with self._mutex:
            was_live = lease in self._live
            self._live.discard(lease)
        return was_live

    def close(self) -> None:
        with self._mutex:
            self._is_closed = True
            for alarm in (self._watcher, *self._renewers.values()):
                alarm.close()

    def _all(self) -> list[Lease]:
        with self._mutex:
            return list(self._live)

    def _address_of(self, lease: Lease) -> Address | None:
        return self._router.address_of(lease.keys[0])

    def _plan_renewal(self, lease: Lease) -> None:
        address = self._address_of(lease)
        with self._mutex:
            if self._is_closed:
                return
            if address not in self._renewers:
                self._renewers[address] = Alarm(self._runtime, functools.partial(self._renew, address))
            renewer = self._renewers[address]
        renewer.ring_by(lease._renew_at)

    async def _renew(self, address: Address | None) -> float:
        # Those that are nearly due go along, so that many leases share few round trips.
        soon = time.monotonic() + LONGEST_RENEWAL_INTERVAL / 10
        due = [lease for lease in self._all() if lease._renew_at <= soon and not lease.lost]
        due = [lease for lease in due if self._address_of(lease) == address]
        try:
            if due:
                await self._extend(due)
        except Exception as error:
            # Whatever it was, this job must live on for the other leases.
            log.debug("Could not renew %d locks: %r", len(due), error, exc_info=not isinstance(error, RedisError))
            for lease in due:
                lease._renew_at = time.monotonic() + SECONDS_BEFORE_RETRY
        # Any lease may be another server's by now.
        for lease in self._all():
            if not lease.lost:
                self._plan_renewal(lease)
        return math.inf

    async def _extend(self, leases: list[Lease]) -> None:
        commands = [
            ("LOCK.EXTEND", key, lease.owner, milliseconds(lease._seconds), "TOKEN", lease.token)
            for lease in leases
            for key in lease.keys
        ]
        outcome = await self._router.send_once(commands)
        replies = iter(outcome.replies)
        for lease in leases:
            own = [next(replies) for _ in lease.keys]
            with self._mutex:
                if lease not in self._live or lease.lost:
                    continue
                if all(reply == 1 for reply in own):
                    lease._start_at(outcome.sent_at)
                elif any(is_not_held(reply) for reply in own):
                    lease._is_lost = True
                    self._watcher.ring_by(0)
                else:
                    lease._renew_at = time.monotonic() + SECONDS_BEFORE_RETRY

    async def _report_losses(self) -> float:
        for lease in self._all():
            if lease.lost and self.remove(lease):
                log.warning("%s", lease._error())
                for callback in lease._on_lost:
                    try:
                        callback(lease)
                    except Exception:
                        log.exception("An on_lost callback failed")
        return min((lease._ends_at for lease in self._all()), default=math.inf)


def is_not_held(reply: object) -> bool:
    """For a reply to LOCK.EXTEND."""
    return reply == 0 or (isinstance(reply, Exception) and str(reply).startswith("WRONGTYPE"))
