"""The subscriptions that wake a client's waiters: one for each server on which any of them has waited.

A message only means "ask again". So one that is late or doubled does no harm, and a lost one costs a short delay.
"""

import functools
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from redkite._commands import log, milliseconds
from redkite._runtime import Address, Command, Event, Runtime, Subscription

# A waiter asks again this often, message or no message.
POLL_SECONDS = 1.0
# The server forgets a waiter that has not asked again for this long.
PLACE_SECONDS = 30.0
QUIET_SECONDS_BEFORE_PING = 2.0
SECONDS_BEFORE_RECONNECT = 0.1


class Inbox:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._channel = f"redkite:wake:{uuid.uuid4().hex}"
        self._mutex = threading.Lock()
        self._waiters: dict[str, set[Event]] = {}
        self._waits: Counter[Address | None] = Counter()
        self._listened_to: set[Address | None] = set()
        self._subscribed_to: set[Address | None] = set()
        self._is_closed = False
        self._has_warned = False

    @contextmanager
    def expect(self, name: str) -> Iterator[Event]:
        """An event that is set by a message about this cache key or lock owner, and by each new subscription."""
        event = self._runtime.new_event()
        with self._mutex:
            self._waiters.setdefault(name, set()).add(event)
        try:
            yield event
        finally:
            with self._mutex:
                self._waiters[name].remove(event)
                if not self._waiters[name]:
                    del self._waiters[name]

    def notify_option(self, seconds_left: float) -> Command:
        """The words that ask for a message. There are none until a subscription stands.

        It may be on another node than the one that is asked. Then `wait` subscribes there, and the waiter asks again.
        """
        if not self._subscribed_to or seconds_left <= 0:
            return ()
        return ("WAIT", milliseconds(min(seconds_left, PLACE_SECONDS)), "NOTIFY", self._channel)

    async def wait(self, event: Event, address: Address | None, seconds: float) -> None:
        """`address` is that of the server that has just refused."""
        with self._mutex:
            self._waits[address] += 1
            if address not in self._listened_to:
                self._listened_to.add(address)
                self._runtime.start(functools.partial(self._listen, address))
        try:
            await event.wait(min(seconds, POLL_SECONDS))
        finally:
            with self._mutex:
                self._waits[address] -= 1
        event.clear()

    def close(self) -> None:
        self._is_closed = True

    async def _listen(self, address: Address | None) -> None:
        while not self._is_closed:
            subscription = self._runtime.new_subscription(address)
            try:
                await subscription.subscribe(self._channel)
                await self._read_messages(subscription, address)
            except Exception as error:
                if not self._has_warned and not self._is_closed:
                    log.warning("Waiters will poll until the subscription is back: %s", error)
                self._has_warned = True
            finally:
                self._subscribed_to.discard(address)
                await subscription.close()
            await self._runtime.new_event().wait(SECONDS_BEFORE_RECONNECT)
            with self._mutex:
                # A node may have gone for good.
                if not self._waits[address]:
                    self._listened_to.remove(address)
                    return

    async def _read_messages(self, subscription: Subscription, address: Address | None) -> None:
        is_ping_unanswered = False
        while not self._is_closed:
            message = await subscription.next_message(QUIET_SECONDS_BEFORE_PING)
            if message is None:
                if is_ping_unanswered:
                    raise TimeoutError("the server has stopped answering")
                await subscription.ping()
            elif message["type"] == "subscribe":
                self._subscribed_to.add(address)
                self._has_warned = False
                self._wake_everyone()
            elif message["type"] == "message":
                text = self._runtime.decode(message["data"])
                # It is either a cache key, or a token and an owner.
                self._wake(text, text.partition(" ")[2])
            is_ping_unanswered = message is None

    def _wake_everyone(self) -> None:
        with self._mutex:
            names = list(self._waiters)
        self._wake(*names)

    def _wake(self, *names: str) -> None:
        with self._mutex:
            for name in names:
                for event in self._waiters.get(name, ()):
                    event.set()
