"""Keeps out the calls on which two runs of Redis itself may disagree, or that need huge replies."""

import itertools
import re
from collections.abc import Callable, Sequence

Words = Sequence[bytes]

WHOLE_SCAN = [b"COUNT", b"100000"]
SCANS = {b"SCAN", b"SSCAN", b"HSCAN", b"ZSCAN"}
ALWAYS_BLOCKING = set(b"BLPOP BRPOP BRPOPLPUSH BLMOVE BLMPOP BZPOPMIN BZPOPMAX BZMPOP".split())
EQUAL_SCORE_KEYS = [b"lex1", b"lex2"]
NUMBER = re.compile(rb"#?(-?\d+)")


def any_between(words: Words, low: int, high: int) -> bool:
    return any((number := NUMBER.fullmatch(word)) and low <= int(number[1]) <= high for word in words)


def after(args: Words, *tokens: bytes) -> Words:
    return [word for before, word in itertools.pairwise(args) if before in tokens]


def is_soon(words: Words) -> bool:
    return any_between(words, 1, 99999)


def is_partial_scan(args: Words) -> bool:
    cursor = args[1:2] if args[0] == b"SCAN" else args[2:3]
    return list(args[-2:]) != WHOLE_SCAN or list(cursor) not in ([b"0"], [b"X"])


def is_answered_twice(args: Words) -> bool:
    """Redis 8.8 sends both the old value and an error."""
    return b"GET" in args and any(len(digest) != 16 for digest in after(args, b"IFDEQ", b"IFDNE"))


def overflows_bitfield(args: Words) -> bool:
    """Redis wraps a huge offset in fields, and saturates the lowest values upward."""
    in_fields = [word for word in args if word.startswith(b"#")]
    return any_between(in_fields, 2**56, 2**63) or (b"SAT" in args and any_between(args, -(2**63), -(2**62)))


def lex_source(args: Words) -> slice | None:
    """Where the key of a range by member is. Such a range is defined only if all scores are equal."""
    if args[0] in (b"ZRANGE", b"ZRANGESTORE") and b"BYLEX" in map(bytes.upper, args):
        return slice(1, 2) if args[0] == b"ZRANGE" else slice(2, 3)
    return slice(1, 2) if b"LEX" in args[0] and args[0].startswith(b"Z") else None


def sorts_ties(args: Words) -> bool:
    return any(b"ALPHA" in args or b"*" not in pattern for pattern in after(args, b"BY"))


# Each rule sees the words in upper case.
COMMANDS_BY_RULE: dict[Callable[[Words], bool], str] = {
    lambda args: is_soon(args[2:3]): "EXPIRE PEXPIRE SETEX PSETEX HEXPIRE HPEXPIRE",
    lambda args: is_soon(after(args, b"EX", b"PX")): "GETEX INCREX HGETEX HSETEX",
    lambda args: is_soon(after(args, b"EX", b"PX")) or is_answered_twice(args): "SET",
    # Given a past deadline, Redis stores the keys and expires them when it next looks.
    lambda args: (
        is_soon(after(args, b"EX", b"PX", b"EXAT")) or any_between(after(args, b"PXAT"), 1, 2 * 10**12)
    ): "MSETEX",
    lambda args: is_soon(args[4:5]): "XCLAIM XAUTOCLAIM",
    lambda args: is_soon(after(args, b"IDLE")): "XPENDING",
    # Entries are claimed in the order of their delivery times.
    lambda args: any_between(after(args, b"CLAIM"), -(2**63), 99999): "XREADGROUP",
    lambda args: b"*" in args or b"~" in args: "XADD XTRIM",
    lambda args: len(args) == 2 or any_between(args[2:], 1, 999): "SPOP",
    lambda args: any_between(args[2:3], -(2**63) + 1, -1001): "SRANDMEMBER HRANDFIELD ZRANDMEMBER",
    lambda args: any_between(args[2:], 2000, 2**32 - 1): "SETRANGE SETBIT",
    lambda args: any_between(args[2:], 2000, 2**32 - 1) or overflows_bitfield(args): "BITFIELD",
    # In a short list, Redis looks only at the low 32 bits of the index.
    lambda args: any_between([word.lstrip(b"-") for word in args[2:3]], 2**31, 2**63): "LSET",
    lambda args: (
        b"COUNT" in args
    ): "GEOSEARCH GEOSEARCHSTORE GEORADIUS GEORADIUS_RO GEORADIUSBYMEMBER GEORADIUSBYMEMBER_RO",
    is_partial_scan: "SCAN SSCAN HSCAN ZSCAN",
    sorts_ties: "SORT SORT_RO",
}
RULES = {name.encode(): rule for rule, names in COMMANDS_BY_RULE.items() for name in names.split()}


def is_repeatable(args: Words) -> bool:
    if (source := lex_source(args)) and not set(args[source]).issubset(EQUAL_SCORE_KEYS):
        return False
    rule = RULES.get(args[0])
    return not (rule and rule([word.upper() for word in args]))


def may_block(args: Words) -> bool:
    """Such a call is only sent inside MULTI, where it answers at once."""
    return args[0] in ALWAYS_BLOCKING or (args[0].startswith(b"XREAD") and b"BLOCK" in map(bytes.upper, args))
