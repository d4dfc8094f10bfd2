"""Data of every type and encoding, for tests of files and payloads."""

from support.resp import Argument, Error
from support.server import Server

Command = list[Argument]

FAR_FUTURE_MS = 4_070_908_800_000
LIBRARY = "#!lua name=sample\nredis.register_function('one', function() return 1 end)"
NUMBERS: list[Argument] = [sign * 2**bits + step for bits in range(0, 63, 3) for sign in (1, -1) for step in (0, -1)]
TEXTS: list[Argument] = [b"", b"\0\r\n\xff", "007", "x" * 63, "y" * 64, "ab" * 3000, "z" * 16379, "long" * 9000]
# In a stream, Redis 6.2 to 8.6 misread a text of this size.
MISREAD_TEXT = "z" * 16378


def pairs(names: list[Argument]) -> list[Argument]:
    return [word for number, name in enumerate(names) for word in (number, name)]


def plain_data() -> list[Command]:
    """What RDB version 9 can hold."""
    many: list[Argument] = [f"member:{number}" for number in range(3000)]
    commands: list[Command] = [["SET", f"string:{index}", text] for index, text in enumerate([*NUMBERS[::9], *TEXTS])]
    for size, members in {"small": many[:5], "numbers": NUMBERS, "texts": TEXTS, "large": many}.items():
        commands += [
            ["RPUSH", f"list:{size}", *members],
            ["SADD", f"set:{size}", *members],
            ["HSET", f"hash:{size}", *pairs(members)],
            ["ZADD", f"zset:{size}", *pairs(members)],
        ]
        commands += [
            ["XADD", f"stream:{size}", f"{1 + index // 3}-{index % 3}", "same", member, f"n{index % 7 // 6}", index]
            for index, member in enumerate(members[:300])
        ]
    return [
        *commands,
        ["ZADD", "zset:small", "-inf", "low", "inf", "high", 0.1, "tenth"],
        ["RPUSH", "list:texts", MISREAD_TEXT],
        ["PFADD", "sketch", *many],
        ["PEXPIREAT", "list:large", FAR_FUTURE_MS],
        ["SELECT", 15],
        ["SET", "", "empty name", "PXAT", FAR_FUTURE_MS],
        ["SELECT", 0],
    ]


# What each later version adds.
LATER_DATA: dict[int, list[Command]] = {
    10: [["XDEL", "stream:large", "2-1"], ["XGROUP", "CREATE", "stream:large", "group", 0]],
    11: [
        ["XREADGROUP", "GROUP", "group", "reader", "COUNT", 4, "STREAMS", "stream:large", ">"],
        ["XGROUP", "CREATECONSUMER", "stream:large", "group", "idler"],
    ],
    12: [
        ["HPEXPIREAT", f"hash:{size}", FAR_FUTURE_MS + field, "FIELDS", 1, field]
        for size in ("small", "large")
        for field in (1, 2)
    ],
    13: [
        ["XADD", "stream:small", "IDMP", "producer", "message", "*", "same", 1],
        ["XCFGSET", "stream:texts", "IDMP-MAXSIZE", 7],
    ],
    14: [
        ["XNACK", "stream:large", "group", "FAIL", "IDS", 2, "1-2", "1-0"],
        ["XADD", "stream:misread", "1-1", MISREAD_TEXT, MISREAD_TEXT, "after", 1],
    ],
}


def fill(server: Server, version: int) -> None:
    """With all that this version of the format can hold."""
    later = [command for needed, commands in LATER_DATA.items() if needed <= version for command in commands]
    with server.client() as client:
        assert [reply for reply in client.pipeline([*plain_data(), *later]) if isinstance(reply, Error)] == []
