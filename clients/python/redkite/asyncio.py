"""The client for asyncio."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Coroutine, Hashable, Sequence
from contextlib import suppress
from typing import Any, ParamSpec, Self, TypeVar, Unpack, cast

import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from redkite._cache import Policy, key_maker
from redkite._commands import needs_other_server
from redkite._facade import BaseClient, BaseHold, BaseLock, CacheOptions
from redkite._locks import Request
from redkite._runtime import Address, ClusterSettings, Command, Job

__all__ = ["Hold", "Lock", "Redkite"]

P = ParamSpec("P")
T = TypeVar("T")


class TaskEvent:
    def __init__(self) -> None:
        self._event = asyncio.Event()

    def set(self) -> None:
        self._event.set()

    def clear(self) -> None:
        self._event.clear()

    async def wait(self, seconds: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()


class TaskSubscription:
    def __init__(self, pubsub: Any) -> None:
        self._pubsub = pubsub

    async def subscribe(self, channel: str) -> None:
        await self._pubsub.subscribe(channel)

    async def next_message(self, seconds: float) -> dict[str, Any] | None:
        return cast(dict[str, Any] | None, await self._pubsub.get_message(timeout=seconds))

    async def ping(self) -> None:
        await self._pubsub.ping()

    async def close(self) -> None:
        await self._pubsub.aclose()


class TaskRuntime:
    def __init__(self, client: redis.asyncio.Redis | redis.asyncio.RedisCluster) -> None:
        self._client: Any = client  # Much of redis-py has no annotations.
        self._nodes: dict[Address, Any] = {}
        self.cluster = ClusterSettings.of(client) if isinstance(client, redis.asyncio.RedisCluster) else None
        self._jobs: set[asyncio.Task[None]] = set()

    async def send(self, address: Address | None, commands: Sequence[Command]) -> list[Any]:
        pool = self._client_of(address).connection_pool
        connection = await pool.get_connection()
        replies: list[Any] = []
        try:
            await connection.send_packed_command(connection.pack_commands(commands))
            for _ in commands:
                try:
                    replies.append(await connection.read_response(disable_decoding=True))
                except redis.ResponseError as error:
                    replies.append(error)
            return replies
        finally:
            if len(replies) < len(commands) or any(map(needs_other_server, replies)):
                await connection.disconnect(nowait=True)
            await pool.release(connection)

    def new_subscription(self, address: Address | None) -> TaskSubscription:
        return TaskSubscription(self._client_of(address).pubsub())

    def new_event(self) -> TaskEvent:
        return TaskEvent()

    def start(self, job: Job) -> None:
        task = asyncio.create_task(job(), name="redkite")
        self._jobs.add(task)
        task.add_done_callback(self._jobs.discard)

    def caller(self) -> Hashable:
        return asyncio.current_task()

    def encode(self, word: str | bytes | int) -> bytes:
        return bytes(self._client.get_encoder().encode(word))

    def decode(self, text: str | bytes) -> str:
        return str(self._client.get_encoder().decode(text, force=True))

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        for node in list(self._nodes.values()):
            await node.aclose()

    def _client_of(self, address: Address | None) -> Any:
        if address is None:
            return self._client
        if address not in self._nodes:
            settings = self._client.get_connection_kwargs() | {"host": address[0], "port": address[1]}
            del settings["response_callbacks"]
            settings["retry"] = Retry(NoBackoff(), 0)
            self._nodes[address] = redis.asyncio.Redis.from_pool(redis.asyncio.ConnectionPool(**settings))
        return self._nodes[address]


class Hold(BaseHold):
    async def release(self) -> None:
        """Raises LockLost if the lock had been lost. Any task may call it."""
        await self._release()


class Lock(BaseLock[Hold]):
    _hold_class = Hold

    async def acquire(self) -> Hold:
        """Waits in line, and raises LockTimeout if `wait` runs out. Cancelling it gives up the place."""
        return await self._acquire()

    async def __aenter__(self) -> Hold:
        return await self._enter()

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        await self._exit(error)


class Redkite(BaseClient[Lock]):
    """Locks and caching on asyncio's Redis, RedisCluster or client from Sentinel. Make one for each loop."""

    def __init__(self, client: redis.asyncio.Redis | redis.asyncio.RedisCluster) -> None:
        if not isinstance(client, redis.asyncio.Redis | redis.asyncio.RedisCluster):
            raise TypeError("This Redkite needs a client from redis.asyncio. With threads, use redkite.Redkite")
        self._task_runtime = TaskRuntime(client)
        super().__init__(self._task_runtime)

    def cached(
        self, key: str, ttl: float, **options: Unpack[CacheOptions]
    ) -> Callable[[Callable[P, Coroutine[Any, Any, T]]], Callable[P, Coroutine[Any, Any, T]]]:
        """Caches an async function's results under `key`, a template of its parameters such as "users:{user_id}"."""
        policy = Policy(ttl, **options)

        def decorate(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Coroutine[Any, Any, T]]:
            if not inspect.iscoroutinefunction(function):
                raise TypeError("To cache a function that is not async, use redkite.Redkite")
            make_key = key_maker(key, function)

            @functools.wraps(function)
            async def read_through(*args: P.args, **kwargs: P.kwargs) -> T:
                load = functools.partial(function, *args, **kwargs)
                return cast(T, await self._parts().cache.get_or_load(make_key(*args, **kwargs), policy, load))

            return read_through

        return decorate

    async def invalidate(self, *keys: str) -> int:
        """Deletes cached values, and stops loads that are under way from storing. Gives the number deleted."""
        return await self._invalidate(keys)

    async def clear(self, *prefixes: str) -> int:
        """Invalidates every key that starts with one of these prefixes, except locks."""
        return await self._clear(prefixes)

    async def held_locks(self, pattern: str = "*") -> list[str]:
        """The keys of the locks that anyone holds, sorted."""
        return await self._held_locks(pattern)

    async def check(self) -> None:
        """Raises NotRedkite unless the server has the commands that this package needs."""
        await self._check()

    async def aclose(self) -> None:
        """Ends the background tasks, and so all renewals. The redis-py client stays open."""
        self._close()
        await self._task_runtime.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _new_lock(self, request: Request) -> Lock:
        return Lock(self, request)
