"""Commands, and what their replies and errors mean."""

import logging
import math
from typing import Any, NamedTuple

from redis import exceptions

from redkite._errors import LockModeError, NotRedkite
from redkite._runtime import Address, Command

log = logging.getLogger("redkite")


class Outcome(NamedTuple):
    replies: list[Any]
    sent_at: float
    answered_by: Address | None = None  # On a cluster, the node that gave the last reply.
    is_retry: bool = False  # An earlier attempt may have reached the server.

    def checked(self) -> list[Any]:
        """The replies, unless one is an error."""
        for reply in self.replies:
            if isinstance(reply, Exception):
                raise explained(reply)
        return self.replies


def milliseconds(seconds: float) -> int:
    return max(math.ceil(seconds * 1000), 1)


def key_of(command: Command) -> str | bytes | int:
    return command[2] if command[0] == "LOCK.MACQUIRE" else command[1]


def is_temporary(error: object) -> bool:
    """Whether a reconnect, a failover or the end of a slot's move may cure it."""
    if isinstance(error, exceptions.AuthenticationError):
        return False
    if isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError) or needs_other_server(error):
        return True
    if isinstance(error, exceptions.AskError | exceptions.TryAgainError | exceptions.ClusterDownError):
        return True
    return isinstance(error, exceptions.ResponseError) and str(error).startswith("BUSY ")


def needs_other_server(reply: object) -> bool:
    """Whether the connection should be made anew, so that the primary is looked up again."""
    if isinstance(reply, exceptions.ReadOnlyError | exceptions.MasterDownError):
        return True
    return isinstance(reply, exceptions.ResponseError) and str(reply).startswith("NOREPLICAS")


def explained(error: Exception) -> Exception:
    text = str(error)
    if text.startswith("unknown command"):
        name = text.partition(",")[0].removeprefix("unknown command ")
        return NotRedkite(f"The server is not redkite, or is too old a version: it has no command {name}")
    if text.startswith("LOCKMODE "):
        return LockModeError(text.removeprefix("LOCKMODE "))
    return error
