"""Valid inputs for each target to start from. The binary ones are made by real servers."""

import re
import shutil
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

from differential.fuzz import vector_set_fuzzer
from differential.fuzz.json_grammar import Grammar
from differential.fuzz.search_grammar import SearchGrammar
from differential.script import split_words
from support.resp import encode
from support.server import REDIS, ROOT, Server

SEAL_BYTES = 10
# Low thresholds, so that small values have each encoding.
SMALL_ENCODINGS = [f"--{name}-max-listpack-entries 4" for name in ("hash", "set", "zset")]
WRITES = [
    "SET text {40*ab}",
    "SET number 70000 PXAT 4000000000000",
    "RPUSH list a 1 -5000 {70*x} a",
    "SADD integers 1 2 70000",
    "SADD set a b 1",
    "SADD table {1..6 m#}",
    "HSET hash a 1 b two",
    "HSET fields {1..6 m# #}",
    "HSETEX timed PXAT 4000000000000 FIELDS 2 a 1 b 2",
    "HSETEX timed_fields PXAT 4000000000000 FIELDS 5 {1..5 m# #}",
    "ZADD scores 1 a 2.5 b inf c",
    "ZADD ranked {1..6 # m#}",
    "XADD stream 1-0 a 1",
    "XADD stream 2-0 a 2",
    "XADD stream 3-0 b 3 c 4",
    "XDEL stream 2-0",
    "XGROUP CREATE stream g 0",
    "XREADGROUP GROUP g c STREAMS stream >",
    "XNACK stream g FAIL IDS 1 1-0",
    "XADD idempotent IDMP p i * a 1",
    "PFADD visitors a b c",
    "ARINSERT array short 12 1.5 {9*long}",
    "ARSET array 4000000000000 far",
    *(f"VADD vectors VALUES 2 1 {at} {name} M 4 SETATTR {at}" for at, name in enumerate("abcdefghijklmn")),
    "VADD floats REDUCE 2 VALUES 3 1 2 3 a NOQUANT",
    "VADD bits VALUES 2 1 -1 a BIN",
]
COMMANDS = [list(split_words(line)) for line in WRITES]
REQUESTS = [encode(*command) for command in COMMANDS]


def rdb() -> list[bytes]:
    with Server(*SMALL_ENCODINGS, program=REDIS) as redis:
        client = redis.client()
        client.pipeline([*COMMANDS, ["SAVE"]])
        payloads = [client.run("DUMP", key)[:-SEAL_BYTES] for key in client.run("KEYS", "*")]
        return [*payloads, (redis.dir / "dump.rdb").read_bytes()]


def aof() -> list[bytes]:
    manifest = b'file a.1.base.rdb seq 1 type b\nfile "a 1" seq 1 type h\nfile a.2.incr.aof seq 2 type i\n'
    transaction = b"#TS:1\r\n" + encode("MULTI") + encode("SELECT", 1) + REQUESTS[0] + encode("EXEC")
    return [manifest, transaction, b"".join(REQUESTS), rdb()[-1] + transaction, *REQUESTS]


def conf() -> list[bytes]:
    defaults = re.findall(rb"^\| `([\w-]+)`[^|]*\| `([^`]*)` \|", (ROOT / "docs/settings.md").read_bytes(), re.M)
    others = [b"\xef\xbb\xbf# x\r\nuser a on >b ~*\r\n", b"rename-command get ''", b"replicaof localhost 1"]
    return [b"%s %s\n" % pair for pair in defaults] + others


def sketches() -> list[bytes]:
    with Server() as server:
        client = server.client()
        lines = ["PFADD sparse a b c", "PFADD dense {1..4000 #}", "BF.INSERT b CAPACITY 2 ITEMS a b c d"]
        lines += ["CF.INSERT c CAPACITY 4 ITEMS a b c d e f", "CMS.INITBYDIM m 3 2", "TOPK.RESERVE t 2 2 2 0.9"]
        lines += ["TOPK.ADD t a b c", "TDIGEST.CREATE d COMPRESSION 1", "TDIGEST.ADD d {1..20 #}"]
        client.pipeline(list(split_words(line)) for line in lines)
        seeds = [client.run("GET", key) for key in ("sparse", "dense")]
        seeds += [client.run("DUMP", key)[:-10] for key in "bcmtd"]  # Without the version and checksum.
        seeds += [client.run("BF.SCANDUMP", "b", 0)[1], client.run("CF.SCANDUMP", "c", 0)[1]]
    with TemporaryDirectory() as folder:
        shutil.copy(ROOT / "tests/fixtures/redkite-0.1.0/dump.rdb", folder)
        with Server(dir=Path(folder)) as server:
            return [*seeds, *filter(None, server.client().run("MGET", "bloom:1", "bloom:2"))]


def queries() -> list[bytes]:
    searches = (SearchGrammar(seed).search() for seed in range(300))
    return [f"{search[-1]!s}{search[2]!s}".encode() for search in searches]


def json_encodings() -> list[bytes]:
    tree = b"\2\x20\2\1\2\x40\x80\5\1a\2\x40\x40\2\3\2\1\2\x08\2\7\2\x10\5\x011"
    typed_arrays = b"".join(b"\xd8%c\x48\0\x3c\0\x3c\1\2\3\4" % tag for tag in (64, 77, 79, 84, 85, 86))
    cbor = b"\xa2\x61a\x83\x38\x63\xf9\x3e\0\xf6\x61b\x87" + typed_arrays + b"\xda\0\1\0\0\x42\x80\x3f"
    return [b"\0" + tree, b"\2\5\3[1]\2\0", b"\3\5\2{}", b"\4" + cbor]


def json_filters() -> list[bytes]:
    attributes = '{"a": 1, "b": "x\\n", "c": [true, null]}'
    return [f"{vector_set_fuzzer.Grammar(seed).filter(2)}\n{attributes}".encode() for seed in range(100)]


def bus() -> list[bytes]:
    a, b, c, d, e = (letter.encode() * 40 for letter in "abcde")

    def message(
        type: int, sender: bytes, primary: bytes = b"", body: bytes = b"", rumours: int = 0, extensions: int = 0
    ) -> bytes:
        start = struct.pack(">4sIHHHHQQQ", b"RCmb", 2256 + len(body), 1, 1, type, rumours, 5, 4, 0)
        names = struct.pack(">40s2048s40s46sH30x", sender, b"\xff\xff\x0f", primary, b"", extensions)
        return start + names + struct.pack(">HHHBB2x", 0, 3, 1, 0, 6) + body

    rumours = b"".join(struct.pack(">40sII46sHHHH2x", id, 0, 1, b"h", 1, 2, 5, 0) for id in (c, e))
    extensions = struct.pack(">IH2x8sIH2x40sQIH2x40s", 16, 0, b"name", 56, 2, d, 60, 48, 3, e)
    ping = message(0, b, body=rumours + extensions, rumours=2, extensions=3)
    return [
        ping + message(1, b, c) + message(2, e),
        message(3, d, a, b) + message(5, c, b) + message(8, d, a),
        ping + message(3, c, b, b) + message(6, c),
        message(4, b, body=struct.pack(">II", 1, 2) + b"abc"),
        message(7, b, body=struct.pack(">Q40s2048s", 9, d, b"\xff\x03")),
        b"%s h:1@2,n,tls-port=3,shard-id=%s myself,master - 0 0 1 connected 0-9 [1->-%s]\n" % (a, c, b)
        + b"%s :0@0 slave,fail %s 0 0 1 connected\nvars currentEpoch 2 lastVoteEpoch 1\n" % (b, a),
    ]


SEEDS = {
    "aof": aof,
    "bus": bus,
    "codecs": lambda: [
        b">bBhHi4I8lLTfd\n" + bytes(range(60)),
        b"<!4sBc0xc3\nabc\0\2defghi",
        b"\n\x93\x01\xcb\x3f\xf8\0\0\0\0\0\0\x82\xa1a\xc3\xd1\xff\0\xdc\0\1\xc0",
        b'\n{"a": [1, -2.5e3, null, true, "\\u00e9\\ud83d\\ude00\\n"]}',
    ],
    "conf": conf,
    "expression": lambda: [
        b"case(exists(@a) && !(@b <= -1.5e2), @b ^ 2 % 3 - 1, NULL) != 'x\\'' || abs(log2(@d)) / 2\n12",
        b'format("%s%%", substr(upper(@d), -2, strlen(@d)), contains(@d, "a"), split(@d, ",", " "))\na, b',
        b'parsetime(timefmt(month(@d), "%F %T"), "%Y-%m") + geodistance("1,2", to_number(@d), 4)\n1700000000',
    ],
    "glob": lambda: [b"a*[^b-d]?\\*\naxxeq*", b"*a*[a\\]]\nbanana"],
    "json": lambda: [Grammar(seed).value(3).encode() for seed in range(100)],
    "json_encodings": json_encodings,
    "series_chunks": lambda: [
        b"\0\2\1\2\1\2\x10\5\x10" + struct.pack("<Qd", 1, 2.5),
        b"\1\2\x08\2\3\2\x0a" + b"\2\0" * 7 + b"\5\x08\x05" + bytes(7),
    ],
    "json_filters": json_filters,
    "json_paths": lambda: [Grammar(seed).path().encode() for seed in range(300)],
    "query": queries,
    "rdb": rdb,
    "resp": lambda: [*REQUESTS, b"SET \"a\\x00\\n\" 'b c'\r\n\r\n*0\r\n*-1\r\nPING\n"],
    "sketches": sketches,
}


def plant(target: str, corpus: Path) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
