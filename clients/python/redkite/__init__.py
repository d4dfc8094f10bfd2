"""Locks and a stampede-proof cache for the redkite server. `redkite.asyncio` has the same for asyncio."""

from redkite._cache import Codec
from redkite._errors import CacheTimeout, LockLost, LockModeError, LockTimeout, NotRedkite, RedkiteError
from redkite._facade import ReadWriteLock
from redkite._leases import Lease
from redkite._sync import Hold, Lock, Redkite

__all__ = [
    "CacheTimeout",
    "Codec",
    "Hold",
    "Lease",
    "Lock",
    "LockLost",
    "LockModeError",
    "LockTimeout",
    "NotRedkite",
    "ReadWriteLock",
    "Redkite",
    "RedkiteError",
]
