"""A TCP relay on loopback, to stand for a network that breaks."""

import socket
import threading
from contextlib import suppress
from typing import Self

from support.server import free_port


class Relay:
    """Passes each connection to `port` on to the target port. With `once`, it refuses all after the first."""

    def __init__(self, target_port: int, *, once: bool = False) -> None:
        self.port = free_port()
        self.cuts = 0
        self._target_port = target_port
        self._once = once
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._sockets: list[socket.socket] = []
        self._allowance: int | None = None
        self._flowing = threading.Event()
        self._flowing.set()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_listening()
        self._acceptor.join()
        self.heal()
        self._listener.close()

    def cut(self) -> None:
        """Breaks the present connections. New ones work."""
        doomed, self._sockets = self._sockets, []
        for each in doomed:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self.cuts += 1

    def cut_after(self, byte_count: int) -> None:
        """Cuts once exactly this many more bytes have come from the target."""
        self._allowance = byte_count

    def partition(self) -> None:
        """From now on all bytes vanish, and neither side is told."""
        self._flowing.clear()

    def heal(self) -> None:
        self._allowance = None
        self.cut()
        self._flowing.set()

    def _stop_listening(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._once:
                    self._stop_listening()
                threading.Thread(target=self._serve, args=[near], daemon=True).start()

    def _serve(self, near: socket.socket) -> None:
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._target_port)) as far:
            for each in (near, far):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets.append(each)
            requests = threading.Thread(target=self._pump, args=[near, far, False], daemon=True)
            requests.start()
            self._pump(far, near, True)
            requests.join()

    def _pump(self, source: socket.socket, sink: socket.socket, metered: bool) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self._flowing.is_set():
                    continue
                allowance = self._allowance if metered else None
                if allowance is not None:
                    self._allowance = allowance - len(data) if allowance > len(data) else None
                sink.sendall(data[:allowance])
                if allowance is not None and allowance <= len(data):
                    self.cut()
        if self._flowing.is_set():
            with suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)
