"""JSON documents: the usual workloads, their memory, and a row for every command."""

import json
from collections.abc import Iterator
from functools import partial
from random import Random

from bench import every_command, footprint
from bench.model import Dataset, Experiment, Load, Measure, Row
from bench.scripts import quoted

KEY = "doc:{k:10}"


def argument(value: object) -> str:
    """A template's word. The string `NUMBER` becomes a number that differs from key to key."""
    return quoted(json.dumps(value, separators=(",", ":")).replace('"NUMBER"', "{k+1000}"))


def order_line(number: int) -> dict[str, object]:
    price = round(4.95 + number * 7.31 % 300, 2)
    return {"sku": f"SKU-{number:05}", "title": "Item {#12}", "quantity": 1 + number % 4, "price": price}


def customer(lines: int) -> dict[str, object]:
    """With seven lines it has 1 KB, and about 65 values."""
    return {
        "id": "NUMBER",
        "name": "Customer {#10}",
        "email": "{#12}@example.com",
        "active": True,
        "balance": 1234.56,
        "tags": ["retail", "newsletter", "priority", "eu"],
        "address": {"street": "12 Harbour Road", "city": "Portsmouth", "zip": "PO1 3AX", "geo": [50.8036, -1.0872]},
        "notes": 'Prefers "green" delivery.\nLeave parcels at the café, {#60}',
        "lines": [order_line(number) for number in range(lines)],
        "stats": {"visits": 42, "rating": 4.5, "referrer": None, "last_seen": "2026-11-03T09:41:07Z"},
        "created": 1767225600000,
    }


def flat() -> dict[str, object]:
    """Also 1 KB, but no two documents have a value in common. Redis keeps each distinct string only once."""
    return {f"field_{number:02}": "{#12}" for number in range(39)}


def embedded(dimensions: int) -> dict[str, object]:
    random = Random(1)
    vector = [random.gauss(0, 0.05) for _ in range(dimensions)]
    return {"prompt": "What is {#40}?", "response": "It is {#400}.", "embedding": vector}


def documents(count: int, document: object) -> Dataset:
    words = {"key": KEY, "other": KEY.replace("{k", "{j"), "document": argument(document)}
    return Dataset(["JSON.SET <key> $ <document>"], {"k": count, "j": count, "r": 7}, words)


SMALL = documents(20_000, customer(7))
LARGE = documents(200, customer(1320))
PUT, GET = "JSON.SET <key> $ <document>", "JSON.GET <key>"

# 100 requests are in flight, and 10 for large documents.
WORKLOADS = [
    Row("set-1kb", SMALL, Load(PUT, 1, 100), goal=5.0),
    Row("get-1kb", SMALL, Load(GET, 1, 100), goal=3.0),
    Row("get-path", SMALL, Load("JSON.GET <key> $.address.city", 1, 100)),
    Row("set-path", SMALL, Load("JSON.SET <key> $.stats.visits {r+10}", 1, 100)),
    Row("numincrby-path", SMALL, Load("JSON.NUMINCRBY <key> $.stats.visits 1", 1, 100)),
    Row("set-100kb", LARGE, Load(PUT, 1, 10)),
    Row("get-100kb", LARGE, Load(GET, 1, 10)),
]


def memory(name: str, data: Dataset, goal: float | None = None) -> Experiment:
    """Compression waits a minute, so it plays no part."""
    return Experiment(name, partial(footprint.overhead, data, "k", 0), [Measure("", "B in all", goal)])


MEMORY = [
    memory("1kb", documents(100_000, customer(7)), 0.35),
    memory("1kb-flat", documents(100_000, flat()), 0.35),
    memory("100kb", documents(1000, customer(1320))),
    memory("embedding-384", documents(20_000, embedded(384))),
]

# The lines are as in every_command.py.
CUSTOMERS = r"""
JSON.GET <key> $.lines[{r}].price
legacy= JSON.GET <key> .stats
several= JSON.GET <key> $.name $.stats.rating $.tags
whole: filter= JSON.GET <key> $.lines[?(@.price>40&&@.quantity==2)].sku
whole: pattern= JSON.GET <key> "$.lines[?(@.sku=~'0[35]$')].title"
whole: descendants= JSON.GET <key> $..price
whole: indented= JSON.GET <key> INDENT __ SPACE _
JSON.MGET <key> <other> absent $.address
JSON.TYPE <key> $.balance
JSON.STRLEN <key> $.notes
JSON.ARRLEN <key> $.lines
JSON.OBJLEN <key> $
JSON.OBJKEYS <key> $.address
JSON.ARRINDEX <key> $.tags "\"eu\""
JSON.RESP <key> $.lines[0]
JSON.DEBUG MEMORY <key> $.stats
JSON.SET <key> $.lines[{r}].title "\"{#17}\""
JSON.MSET <key> $.stats.visits {r} <other> $.stats.rating 3.5
JSON.MERGE <key> $ "{\"active\":false,\"stats\":{\"visits\":{r}}}"
JSON.NUMINCRBY <key> $.lines[{r}].quantity 1
whole: all= JSON.NUMINCRBY <key> $.lines[*].quantity 1
JSON.NUMMULTBY <key> $.balance 1
JSON.NUMPOWBY <key> $.id 1
JSON.TOGGLE <key> $.active
JSON.STRAPPEND <key> $.name "\"+\"" ; JSON.SET <key> $.name "\"{#19}\""
JSON.ARRAPPEND <key> $.lines {r} ; JSON.ARRPOP <key> $.lines
JSON.ARRINSERT <key> $.tags 0 {r} ; JSON.ARRTRIM <key> $.tags 1 -1
JSON.SET <key> $.extra [1,2] ; JSON.CLEAR <key> $.extra ; JSON.DEL <key> $.extra
JSON.SET <key> $.stats.extra {r} ; JSON.FORGET <key> $.stats.extra
"""
EMBEDDINGS = f"""
slow: {PUT}
slow: {GET}
"""
# One document, with 100,000 members in an object and as many elements in an array.
HUGE = Dataset(
    [
        "JSON.SET huge $ " + argument({"map": {}, "list": []}),
        "JSON.SET huge $.map.m{m} " + argument({"n": 1, "s": "{#12}"}) + ' ; JSON.ARRAPPEND huge $.list "\\"{#12}\\""',
    ],
    {"m": 100_000},
)
HUGE_LINES = r"""
member= JSON.GET huge $.map.m{m}
element= JSON.GET huge $.list[{m}]
JSON.NUMINCRBY huge $.map.m{m}.n 1
JSON.DEL huge $.map.m{m} ; JSON.SET huge $.map.m{m} "{\"n\":1}"
JSON.ARRAPPEND huge $.list {m} ; JSON.ARRPOP huge $.list 0
"""


def command_rows() -> Iterator[Row]:
    yield from every_command.table("customer", CUSTOMERS, {"small": SMALL, "large": LARGE})
    yield from every_command.table("embedding", EMBEDDINGS, {"384": documents(2000, embedded(384))})
    yield from every_command.table("huge", HUGE_LINES, {"100k": HUGE})


COMMANDS = list(command_rows())
