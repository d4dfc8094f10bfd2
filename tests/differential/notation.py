"""Writes a reply as one line of text and reads it back, with all its types.

The text is a Python literal. Integers, booleans, bulk strings and arrays stand for themselves. Anything else is a
dictionary of one entry, whose key is its first character in RESP, as in `{'+': 'OK'}` and `{'%': ['name', 1]}`.
"""

import ast
from typing import Any

from differential.normalise import Near
from support.resp import Attribute, BigNumber, Double, Error, Map, Null, Push, Reply, Set, Status, Verbatim

AGGREGATES = {"%": Map, "~": Set, ">": Push, "|": Attribute}
# A plain `str` stands for something that a normaliser has hidden.
TEXTS = {"+": Status, "-": Error, "?": str}
MARKS = {kind: mark for mark, kind in (AGGREGATES | TEXTS).items()}


def to_literal(reply: Reply) -> Any:
    match reply:
        case list():
            items = [to_literal(item) for item in reply]
            return items if type(reply) is list else {MARKS[type(reply)]: items}
        case str():
            return {MARKS[type(reply)]: str(reply)}
        case Verbatim():
            return {"=": reply.decode("latin-1")}
        case bytes():
            return reply.decode("latin-1")
        case Double():
            return {",": reply.text}
        case BigNumber():
            return {"(": int(reply)}
        case Null():
            return {"_": reply.value}
        case Near():
            return {"near": [reply.value, reply.slack]}
    return reply


def from_literal(literal: Any) -> Reply:
    if isinstance(literal, list):
        return [from_literal(item) for item in literal]
    if isinstance(literal, str):
        return literal.encode("latin-1")
    if not isinstance(literal, dict):
        return literal
    [(mark, value)] = literal.items()
    match mark:
        case "=":
            return Verbatim(from_literal(value))
        case ",":
            return Double(from_literal(value))
        case "(":
            return BigNumber(value)
        case "_":
            return Null(value)
        case "near":
            return Near(*value)
    return TEXTS[mark](value) if mark in TEXTS else AGGREGATES[mark](from_literal(value))


def write(reply: Reply) -> str:
    return ascii(to_literal(reply))


def read(text: str) -> Reply:
    return from_literal(ast.literal_eval(text))
