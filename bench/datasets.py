"""The data that rows run on. {k} picks a key, {m} a member, {j} a second key and {r} any number."""

import re
from dataclasses import dataclass, replace

from bench.model import Dataset

NOTHING = Dataset(variables={"k": 1_500_000, "r": 1000})
LARGEST_SINGLE_COMMAND = 5000

# How to add elements to each type: the command, and one element's arguments.
ADDERS = {
    "hash": ("HSET", "<member> <value>"),
    "list": ("RPUSH", "<member>"),
    "set": ("SADD", "<member>"),
    "zset": ("ZADD", "{m} <member>"),
    "geo": ("GEOADD", "13.{m+1000} 52.{m+5000} <member>"),
    "hyperloglog": ("PFADD", "<member>"),
    "stream": ("XADD", "{m+1}-1 reading <value>"),
}


def strings(keys: int, value: str, key: str = "key:{k:10}", options: str = "") -> Dataset:
    words = {"key": key, "other": key.replace("{k", "{j"), "value": value}
    return Dataset([f"SET <key> <value> {options}"], {"k": keys, "j": keys, "r": 100}, words)


def with_fills(data: Dataset, *fills: str) -> Dataset:
    return replace(data, fills=[*data.fills, *fills])


def at(template: str, member: int) -> str:
    """The template with {m} settled."""
    return re.sub(
        r"\{m(?:\+(\d+))?(?::(\d+))?\}",
        lambda match: str(member + int(match[1] or 0)).zfill(int(match[2] or 0)),
        template,
    )


@dataclass(frozen=True)
class Shape:
    keys: int
    members: int
    key: str = ":{k:8}"
    member: str = "m{m:6}"
    value: str = "{#14}"
    others: int = 0  # Keys for two-key commands; they share half their members with the rest.

    def of(self, kind: str) -> Dataset:
        words = {
            "key": kind + self.key,
            "other": kind + ":other:{j}",
            "member": self.member,
            "far": self.member.replace("{m", "{m+9"),
            "first": at(self.member, 0),
            "last": at(self.member, self.members - 1),
            "size": str(self.members),
            "value": self.value,
        }
        data = Dataset([], {"k": self.keys, "m": self.members, "j": self.others, "r": 1_000_000}, words)
        command, element = ADDERS[kind][0], data.expand(ADDERS[kind][1])
        if kind == "stream":
            return replace(data, fills=[f"{command} <key> {element}"], order="sorted")
        if self.members > LARGEST_SINGLE_COMMAND:
            return with_fills(data, f"{command} <key> {element}")

        def add_all(key: str, first: int) -> str:
            return " ".join([command, key, *(at(element, first + m) for m in range(self.members))])

        others = [add_all("<other>", self.members // 2)] if self.others else []
        return with_fills(data, add_all("<key>", 0), *others)


def mixed(keys: int) -> list[Dataset]:
    """Four fifths strings, half of them with a TTL, and one fifth small containers."""
    return [
        strings(keys * 2 // 5, "{#24}"),
        strings(keys * 2 // 5, "{#100}", "session:{k:10}", "EX 86400"),
        *(Shape(keys // 20, 8).of(kind) for kind in ("hash", "list", "set", "zset")),
    ]
