"""The client for threads."""

import functools
import inspect
import threading
from collections.abc import Callable, Coroutine, Hashable, Sequence
from typing import Any, ParamSpec, Self, TypeVar, Unpack, cast

import redis

from redkite._cache import Policy, key_maker
from redkite._commands import needs_other_server
from redkite._facade import BaseClient, BaseHold, BaseLock, CacheOptions
from redkite._locks import Request
from redkite._runtime import Address, ClusterSettings, Command, Job

P = ParamSpec("P")
T = TypeVar("T")


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that blocks and never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise AssertionError("a coroutine suspended without an event loop")


class ThreadEvent:
    def __init__(self) -> None:
        self._event = threading.Event()

    def set(self) -> None:
        self._event.set()

    def clear(self) -> None:
        self._event.clear()

    async def wait(self, seconds: float | None) -> None:
        self._event.wait(seconds)


class ThreadSubscription:
    def __init__(self, pubsub: Any) -> None:
        self._pubsub = pubsub

    async def subscribe(self, channel: str) -> None:
        self._pubsub.subscribe(channel)

    async def next_message(self, seconds: float) -> dict[str, Any] | None:
        return cast(dict[str, Any] | None, self._pubsub.get_message(timeout=seconds))

    async def ping(self) -> None:
        self._pubsub.ping()

    async def close(self) -> None:
        self._pubsub.close()


class ThreadRuntime:
    def __init__(self, client: redis.Redis | redis.RedisCluster) -> None:
        self._client: Any = client  # Much of redis-py has no annotations.
        self._nodes: dict[Address, Any] = {}
        self.cluster = ClusterSettings.of(client) if isinstance(client, redis.RedisCluster) else None

    async def send(self, address: Address | None, commands: Sequence[Command]) -> list[Any]:
        pool = self._client_of(address).connection_pool
        connection = pool.get_connection()
        replies: list[Any] = []
        try:
            connection.send_packed_command(connection.pack_commands(commands))
            for _ in commands:
                try:
                    replies.append(connection.read_response(disable_decoding=True))
                except redis.ResponseError as error:
                    replies.append(error)
            return replies
        finally:
            if len(replies) < len(commands) or any(map(needs_other_server, replies)):
                connection.disconnect()
            pool.release(connection)

    def new_subscription(self, address: Address | None) -> ThreadSubscription:
        return ThreadSubscription(self._client_of(address).pubsub())

    def new_event(self) -> ThreadEvent:
        return ThreadEvent()

    def start(self, job: Job) -> None:
        threading.Thread(target=lambda: finish(job()), name="redkite", daemon=True).start()

    def caller(self) -> Hashable:
        return threading.current_thread()

    def encode(self, word: str | bytes | int) -> bytes:
        return bytes(self._client.get_encoder().encode(word))

    def decode(self, text: str | bytes) -> str:
        return str(self._client.get_encoder().decode(text, force=True))

    def close(self) -> None:
        for node in list(self._nodes.values()):
            node.close()

    def _client_of(self, address: Address | None) -> Any:
        if address is None:
            return self._client
        if address not in self._nodes:
            node = self._client.nodes_manager.create_redis_node(*address, **self._client.get_connection_kwargs())
            self._nodes.setdefault(address, node)
        return self._nodes[address]


class Hold(BaseHold):
    def release(self) -> None:
        """Raises LockLost if the lock had been lost. Any thread may call it."""
        finish(self._release())


class Lock(BaseLock[Hold]):
    _hold_class = Hold

    def acquire(self) -> Hold:
        """Waits in line, and raises LockTimeout if `wait` runs out."""
        return finish(self._acquire())

    def __enter__(self) -> Hold:
        return finish(self._enter())

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        finish(self._exit(error))


class Redkite(BaseClient[Lock]):
    """Locks and caching on a Redis, a RedisCluster or a client from Sentinel. Threads share one."""

    def __init__(self, client: redis.Redis | redis.RedisCluster) -> None:
        if not isinstance(client, redis.Redis | redis.RedisCluster):
            raise TypeError("Redkite needs a redis.Redis or RedisCluster. With asyncio, use redkite.asyncio.Redkite")
        self._thread_runtime = ThreadRuntime(client)
        super().__init__(self._thread_runtime)

    def cached(
        self, key: str, ttl: float, **options: Unpack[CacheOptions]
    ) -> Callable[[Callable[P, T]], Callable[P, T]]:
        """Caches a function's results under `key`, a template of its parameters such as "users:{user_id}"."""
        policy = Policy(ttl, **options)

        def decorate(function: Callable[P, T]) -> Callable[P, T]:
            if inspect.iscoroutinefunction(function):
                raise TypeError("To cache an async function, use redkite.asyncio.Redkite")
            make_key = key_maker(key, function)

            @functools.wraps(function)
            def read_through(*args: P.args, **kwargs: P.kwargs) -> T:
                async def load() -> T:
                    return function(*args, **kwargs)

                return cast(T, finish(self._parts().cache.get_or_load(make_key(*args, **kwargs), policy, load)))

            return read_through

        return decorate

    def invalidate(self, *keys: str) -> int:
        """Deletes cached values, and stops loads that are under way from storing. Gives the number deleted."""
        return finish(self._invalidate(keys))

    def clear(self, *prefixes: str) -> int:
        """Invalidates every key that starts with one of these prefixes, except locks."""
        return finish(self._clear(prefixes))

    def held_locks(self, pattern: str = "*") -> list[str]:
        """The keys of the locks that anyone holds, sorted."""
        return finish(self._held_locks(pattern))

    def check(self) -> None:
        """Raises NotRedkite unless the server has the commands that this package needs."""
        finish(self._check())

    def close(self) -> None:
        """Ends the background threads, and so all renewals. The redis-py client stays open."""
        self._close()
        self._thread_runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _new_lock(self, request: Request) -> Lock:
        return Lock(self, request)
