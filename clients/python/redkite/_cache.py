"""Reading through the cache, by the steps under "Waiting without blocking" in docs/caching.md."""

import inspect
import json
import math
import re
import string
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from redis.exceptions import RedisError

from redkite._commands import log, milliseconds
from redkite._errors import CacheTimeout
from redkite._inbox import Inbox
from redkite._router import Router
from redkite._runtime import Command


class Codec(Protocol):
    """The modules `json` and `pickle` are codecs."""

    def dumps(self, value: Any, /) -> str | bytes: ...

    def loads(self, data: bytes, /) -> Any: ...


@dataclass(frozen=True)
class Policy:
    ttl: float
    none_ttl: float = 30.0
    jitter: int = 10
    refresh: float | None = None
    lease: float = 5.0
    wait: float | None = 30.0
    codec: Codec = json

    def __post_init__(self) -> None:
        if not (0 < self.ttl < math.inf and 0 < self.lease < math.inf and self.none_ttl >= 0):
            raise ValueError("ttl and lease must be positive numbers of seconds, and none_ttl must not be negative")
        if not isinstance(self.jitter, int) or not 0 <= self.jitter <= 100:
            raise ValueError("jitter must be a whole percentage from 0 to 100")
        if self.refresh is not None and not 0 < self.refresh < self.ttl:
            raise ValueError("refresh must be positive, and shorter than ttl")

    def ttl_for(self, value: object) -> float:
        """Zero if it is not to be stored."""
        if value is not None:
            return self.ttl
        if self.none_ttl == 0:
            return 0
        # A None that began inside the refresh window would be loaded again by every call.
        return min(self.none_ttl + (self.refresh or 0), self.ttl)


def key_maker(template: str, function: Callable[..., object]) -> Callable[..., str]:
    """Fills a template such as "users:{user_id}" from a call's arguments, however they were passed."""
    signature = inspect.signature(function)
    for _, field, _, _ in string.Formatter().parse(template):
        if field is not None and re.split(r"[.\[]", field)[0] not in signature.parameters:
            raise ValueError(f"The key {template!r} names {{{field}}}, which is no parameter of the function")

    def make_key(*args: object, **kwargs: object) -> str:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        return template.format_map(call.arguments)

    return make_key


class Cache:
    def __init__(self, router: Router, inbox: Inbox) -> None:
        self._router = router
        self._inbox = inbox

    async def invalidate(self, keys: tuple[str, ...]) -> int:
        outcome = await self._router.ask(*(("UNLINK", *group) for group in self._router.group(keys)))
        return int(sum(outcome.checked()))

    async def clear(self, prefixes: tuple[str, ...]) -> int:
        primaries = await self._router.find_primaries()
        # During the first round, a key may move from a node that is yet to be cleared to one that has been.
        rounds = 2 if len(primaries) > 1 else 1
        deleted = 0
        for primary in list(primaries) * rounds:
            deleted += (await self._router.ask(("CACHE.CLEAR", *prefixes), to=primary)).checked()[0]
        return deleted

    async def get_or_load(self, key: str, policy: Policy, load: Callable[[], Awaitable[Any]]) -> Any:
        data, ticket = await self._get(key, policy)
        if ticket is not None:
            try:
                data = await self._load_and_store(key, ticket, policy, load)
            except Exception:
                if data is None:
                    raise
                log.exception("Could not refresh %s, so the cached value is served", key)
        # Decoded even after a load, so that a miss and a hit give the same types.
        return policy.codec.loads(data)

    async def _get(self, key: str, policy: Policy) -> tuple[Any, int | None]:
        """Gives the value, a ticket or both."""
        command: Command = ("CACHE.GET", key, milliseconds(policy.lease))
        if policy.refresh is not None:
            command = (*command, "REFRESH", milliseconds(policy.refresh))
        status, data, ticket = (await self._router.ask(command)).checked()[0]
        if status != b"busy":
            return data, ticket

        give_up_at = time.monotonic() + (math.inf if policy.wait is None else policy.wait)
        with self._inbox.expect(key) as woken:
            while True:
                seconds_left = give_up_at - time.monotonic()
                outcome = await self._router.ask((*command, *self._inbox.notify_option(seconds_left)))
                [(status, data, ticket)] = outcome.checked()
                if status != b"busy":
                    return data, ticket
                if seconds_left <= 0:
                    raise CacheTimeout(f"{key} was still being loaded after {policy.wait} seconds")
                await self._inbox.wait(woken, outcome.answered_by, seconds_left)

    async def _load_and_store(self, key: str, ticket: int, policy: Policy, load: Callable[[], Awaitable[Any]]) -> bytes:
        try:
            value = await load()
            encoded = policy.codec.dumps(value)
            data = encoded.encode() if isinstance(encoded, str) else encoded
        except BaseException:
            await self._abort(key, ticket)
            raise
        ttl = policy.ttl_for(value)
        if ttl == 0:
            await self._abort(key, ticket)
            return data
        try:
            command = ("CACHE.SET", key, ticket, data, milliseconds(ttl), "JITTER", policy.jitter)
            (await self._router.ask(command)).checked()
        except RedisError as error:
            log.warning("Could not store %s: %s", key, error)
            await self._abort(key, ticket)
        return data

    async def _abort(self, key: str, ticket: int) -> None:
        # If this fails, the next caller gets its ticket when the lease ends.
        with suppress(RedisError):
            await self._router.send([("CACHE.ABORT", key, ticket)], retry_until=0)
