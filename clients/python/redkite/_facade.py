"""The part of the public classes that is the same with threads and with asyncio."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypedDict, TypeVar, Unpack

from redkite._cache import Cache, Codec
from redkite._errors import LockLost, RedkiteError
from redkite._inbox import Inbox
from redkite._leases import Lease
from redkite._locks import EXCLUSIVE, SHARED, Grant, Locks, Request
from redkite._router import router_for
from redkite._runtime import Runtime


class PermitOptions(TypedDict, total=False):
    lease: float
    wait: float | None
    on_lost: Callable[[Lease], object] | None


class LockOptions(PermitOptions, total=False):
    reentrant: bool


class CacheOptions(TypedDict, total=False):
    none_ttl: float
    jitter: int
    refresh: float | None
    lease: float
    wait: float | None
    codec: Codec


class Parts:
    """What belongs to one process: a forked child has neither the parent's threads nor its locks."""

    def __init__(self, runtime: Runtime) -> None:
        self.inbox = Inbox(runtime)
        self.router = router_for(runtime)
        self.locks = Locks(runtime, self.router, self.inbox)
        self.cache = Cache(self.router, self.inbox)


class BaseHold:
    """One entry into a lock."""

    def __init__(self, locks: Locks, grant: Grant) -> None:
        self._locks = locks
        self._grant = grant
        self._pid = os.getpid()
        self._is_released = False

    @property
    def token(self) -> int:
        """The fencing token, which is larger than that of any earlier grant."""
        return self._grant.lease.token

    @property
    def lost(self) -> bool:
        """Whether someone else may hold the lock by now."""
        return self._grant.lease.lost

    def check(self) -> None:
        """Raises LockLost if the lock is lost."""
        if self.lost:
            raise self._grant.lease._error()

    async def _release(self) -> None:
        if self._is_released:
            raise RedkiteError("This hold has been released already")
        self._is_released = True
        if self._pid == os.getpid():  # A forked child must not free its parent's lock.
            await self._locks.release(self._grant)


HoldT = TypeVar("HoldT", bound=BaseHold)
LockT = TypeVar("LockT")


class BaseLock(Generic[HoldT]):
    """Any number of threads or tasks may share one of these."""

    _hold_class: type[HoldT]

    def __init__(self, client: "BaseClient[object]", request: Request) -> None:
        self._client = client
        self._request = request
        self._entered: dict[Hashable, list[HoldT]] = {}

    async def _acquire(self) -> HoldT:
        locks = self._client._parts().locks
        return self._hold_class(locks, await locks.acquire(self._request))

    async def _enter(self) -> HoldT:
        hold = await self._acquire()
        self._entered.setdefault(self._client._runtime.caller(), []).append(hold)
        return hold

    async def _exit(self, error: BaseException | None) -> None:
        caller = self._client._runtime.caller()
        # A framework may enter a block in one thread or task, and leave it in another.
        if caller not in self._entered and len(self._entered) == 1:
            [caller] = self._entered
        hold = self._entered[caller].pop()
        if not self._entered[caller]:
            del self._entered[caller]
        try:
            await hold._release()
        except LockLost:
            if error is None:
                raise


@dataclass(frozen=True)
class ReadWriteLock(Generic[LockT]):
    read: LockT
    write: LockT


LockT_co = TypeVar("LockT_co", covariant=True)


class BaseClient(ABC, Generic[LockT_co]):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._parts_by_pid = {os.getpid(): Parts(runtime)}
        self._is_closed = False

    def lock(self, key: str, **options: Unpack[LockOptions]) -> LockT_co:
        """A lock with one holder at a time."""
        return self._new_lock(Request((key,), EXCLUSIVE, **options))

    def multi_lock(self, *keys: str, **options: Unpack[LockOptions]) -> LockT_co:
        """A lock on all these keys or on none. Their order makes no difference."""
        request = Request(tuple(dict.fromkeys(keys)), EXCLUSIVE, **options)
        if not self._parts().router.may_share_a_command(keys):
            raise ValueError("On a cluster, the keys of a multi-lock must share a {tag}")
        return self._new_lock(request)

    def read_write_lock(self, key: str, **options: Unpack[LockOptions]) -> ReadWriteLock[LockT_co]:
        """Any number of readers, or one writer. Its write side is `lock(key)`."""
        return ReadWriteLock(self._new_lock(Request((key,), SHARED, **options)), self.lock(key, **options))

    def semaphore(self, key: str, permits: int, **options: Unpack[PermitOptions]) -> LockT_co:
        """A lock with up to `permits` holders. Each acquisition takes one permit."""
        if permits < 1:
            raise ValueError("permits must be 1 or more")
        return self._new_lock(Request((key,), ("LIMIT", permits), reentrant=False, **options))

    @abstractmethod
    def _new_lock(self, request: Request) -> LockT_co: ...

    def _parts(self) -> Parts:
        if self._is_closed:
            raise RedkiteError("This client has been closed")
        pid = os.getpid()
        return self._parts_by_pid.get(pid) or self._parts_by_pid.setdefault(pid, Parts(self._runtime))

    async def _check(self) -> None:
        await self._parts().locks.check_servers()

    async def _held_locks(self, pattern: str) -> list[str]:
        return await self._parts().locks.held(pattern)

    async def _invalidate(self, keys: tuple[str, ...]) -> int:
        return await self._parts().cache.invalidate(keys) if keys else 0

    async def _clear(self, prefixes: tuple[str, ...]) -> int:
        return await self._parts().cache.clear(prefixes) if prefixes else 0

    def _close(self) -> None:
        self._is_closed = True
        if parts := self._parts_by_pid.get(os.getpid()):
            parts.inbox.close()
            parts.locks.close()
