"""A client for a server's HTTP port."""

import base64
import http.client
import re
import socket
import ssl
from dataclasses import dataclass

from support import resp
from support.client import TIMEOUT_SECONDS, Client
from support.resp import Argument, Reply
from support.server import Server

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def replies(self) -> list[Reply]:
        assert self.status == http.HTTPStatus.OK, self.body
        ours, theirs = socket.socketpair()
        with ours, Client(theirs) as reader:
            ours.sendall(self.body + b"+end\r\n")
            return list(iter(reader.read, "end"))


class Metrics:
    def __init__(self, text: str) -> None:
        self.samples: list[tuple[str, dict[str, str], float]] = []
        for line in text.removesuffix("\n").split("\n"):
            if not line.startswith("#"):
                sample = SAMPLE.fullmatch(line)
                assert sample, line
                labels = {name: unescape(value) for name, value in LABEL.findall(sample[2] or "")}
                self.samples.append((sample[1], labels, float(sample[3])))

    def value(self, name: str, **labels: str) -> float:
        """Of the one sample with this name and at least these labels."""
        (found,) = (value for each, own, value in self.samples if each == name and labels.items() <= own.items())
        return found

    def label_values(self, label: str) -> set[str]:
        return {labels[label] for _, labels, _ in self.samples if label in labels}


def unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], value)


def basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


@dataclass
class Site:
    server: Server
    port: int
    tls: ssl.SSLContext | None = None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect(self) -> http.client.HTTPConnection:
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)

    def request(self, method: str, path: str, body: bytes | None = None, **headers: str) -> Response:
        connection = self.connect()
        try:
            connection.request(method, path, body, {name.replace("_", "-"): text for name, text in headers.items()})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path: str, **headers: str) -> Response:
        return self.request("GET", path, None, **headers)

    def post(self, *commands: tuple[Argument, ...], path: str = "/api/commands", **headers: str) -> Response:
        body = b"".join(resp.encode(*command) for command in commands)
        return self.request("POST", path, body, **{"Content_Type": "application/x-resp", **headers})

    def metrics(self, **headers: str) -> Metrics:
        response = self.get("/metrics", **headers)
        assert response.status == http.HTTPStatus.OK, response.body
        return Metrics(response.body.decode())
