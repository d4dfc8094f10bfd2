"""What an open console and a scraper cost the traffic beside them."""

import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from bench.lab import BenchError, Lab, cpu_seconds
from bench.model import Row
from bench.traffic import Filler, Traffic
from support.resp import Argument
from support.server import Server, free_port
from support.web import Site

# One refresh of the Overview screen and one of the Families screen, request by request.
REQUESTS: list[list[tuple[Argument, ...]]] = [
    [("CACHE.DOCTOR", "FINDINGS")],
    [("INFO", "default", "commandstats"), ("LATENCY", "HISTOGRAM")],
    [("CACHE.STATS",), ("CACHE.CURVE",)],
    [("CACHE.EXPIRIES", "INTERVAL", 60, "COUNT", 60)],
]
ROUND_SECONDS = 0.125
ROUNDS_PER_REFRESH = 16  # Two seconds, as in the console.
ROUNDS = 2 * ROUNDS_PER_REFRESH


def refresh(site: Site) -> None:
    for response in [*(site.post(*commands) for commands in REQUESTS), site.get("/metrics")]:
        if response.status != 200 or response.body.startswith(b"-"):
            raise BenchError(response.body)


def loss(traffic: Traffic, watched: Site, unwatched: Server) -> float:
    """Rounds are added up, since a median would leave out the few in which the console asks."""
    commands, seconds = [0.0, 0.0], [0.0, 0.0]
    with ThreadPoolExecutor(1) as browser:
        refresh(watched)
        for number in range(ROUNDS):
            for side, server in enumerate((watched.server, unwatched)):
                traffic.connect(server.port)
                before = cpu_seconds(server.pid)
                traffic.start(ROUND_SECONDS)
                is_due = side == 0 and number % ROUNDS_PER_REFRESH == ROUNDS_PER_REFRESH - 1
                refreshing = browser.submit(refresh, watched) if is_due else None
                commands[side] += traffic.outcome()["commands"]
                if refreshing:
                    refreshing.result()
                seconds[side] += cpu_seconds(server.pid) - before
    return 100 * (1 - (commands[0] / seconds[0]) / (commands[1] / seconds[1]))


def losses(rows: Sequence[Row], lab: Lab, program: Path) -> list[float]:
    """The mean, and then each row's. The other side is the same server left alone, or else `--baseline`."""
    each = []
    for row in rows:
        with ExitStack() as stack:
            port = free_port()
            site = Site(stack.enter_context(lab.server(program, "--http-port", port)), port)
            other = stack.enter_context(lab.server(lab.baseline)) if lab.baseline else site.server
            with Filler(lab, row.data) as filler:
                for server in {site.server, other}:
                    filler.fill(server)
            each.append(loss(stack.enter_context(Traffic(lab, row.data, row.load)), site, other))
    return [statistics.mean(each), *each]
