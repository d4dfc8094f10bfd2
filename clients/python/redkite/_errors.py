class RedkiteError(Exception):
    """The base of this package's own errors. Those of redis-py pass through unchanged."""


class NotRedkite(RedkiteError):
    """The server lacks the commands that this package needs."""


class LockTimeout(RedkiteError, TimeoutError):
    """The lock did not become free in time."""


class LockLost(RedkiteError):
    """The lock ended before its release, so someone else may have held it meanwhile."""


class LockModeError(RedkiteError):
    """Waiting could never meet this request, as when a reader asks for the write side."""


class CacheTimeout(RedkiteError, TimeoutError):
    """Someone else was still loading the value when the wait ran out."""
