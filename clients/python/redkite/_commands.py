"""Sending commands through reconnects and failovers."""

import logging
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from redis import exceptions

from redkite._errors import LockModeError, NotRedkite
from redkite._runtime import Command, Runtime

log = logging.getLogger("redkite")

FIRST_PAUSE = 0.005
LONGEST_PAUSE = 0.25


class Outcome(NamedTuple):
    replies: list[Any]
    sent_at: float
    is_retry: bool  # An earlier attempt may have reached the server.

    def checked(self) -> list[Any]:
        """The replies, unless one is an error."""
        for reply in self.replies:
            if isinstance(reply, Exception):
                raise explained(reply)
        return self.replies


def milliseconds(seconds: float) -> int:
    return max(math.ceil(seconds * 1000), 1)


def is_temporary(error: object) -> bool:
    """Whether a reconnect or a failover may cure it."""
    if isinstance(error, exceptions.AuthenticationError):
        return False
    if isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError) or needs_other_server(error):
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


async def send(runtime: Runtime, commands: Sequence[Command], *, retry_until: float) -> Outcome:
    """Tries at least twice, since a pooled connection may have died. Every command must be safe to repeat."""
    pause = 0.0
    while True:
        sent_at = time.monotonic()
        try:
            replies = await runtime.send(commands)
            for reply in replies:
                if is_temporary(reply):
                    raise reply
            return Outcome(replies, sent_at, is_retry=pause > 0)
        except exceptions.RedisError as error:
            if not is_temporary(error) or (pause > 0 and time.monotonic() >= retry_until):
                raise
        await runtime.new_event().wait(pause)
        pause = min(max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE)
