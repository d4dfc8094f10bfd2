"""Reads and writes the `.redis` scripts that docs/testing.md describes."""

import codecs
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"
RECORDED_SCRIPTS = Path(__file__).parent / "recorded"
PROTOCOLS = (2, 3)

LINE = re.compile(r"(?:@repeat (-?\d+)\.\.(-?\d+) +)?(?:(\w+)> +)?((?:@\w+(?:\([^)]*\))? *)*)(.*)")
DIRECTIVE = re.compile(r"@(\w+)(?:\(([^)]*)\))?")
ACTIONS = {"send", "block", "read", "drain", "close", "sleep"}
OWN_REPLY = re.compile(r"=>([23]?) +(.+)")
WORD = re.compile(
    r"""  "(?P<escaped>(?:\\.|[^"\\])*)"
        | '(?P<literal>(?:\\'|[^'])*)'
        | \{(?P<first>-?\d+)\.\.(?P<last>-?\d+)\ (?P<template>(?:[^{}]|\{[^{}]*\})+)\}
        | (?P<bare>\S+)""",
    re.VERBOSE,
)
REPETITION = re.compile(r"\{(\d+)\*([^{}]+)\}")
VECTOR = re.compile(r"\{(f64|f32|f16|bf16|i8|u8):(.*)\}")
ELEMENT_FORMATS = {"f64": "<d", "f32": "<f", "f16": "<e", "i8": "b", "u8": "B"}
PLAIN_WORD = re.compile(rb"[\w.:*+\-()\[\]$>~=?^/]+")


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    connection: str
    action: str
    args: tuple[bytes, ...]
    # The other directives, each with the words in its brackets.
    comparisons: dict[str, list[str]]
    # Where redkite differs on purpose: its reply in each protocol, written as in a recording.
    own_replies: dict[int, str] = field(default_factory=dict)


@dataclass
class Section:
    path: Path
    name: str
    lines: list[Line] = field(default_factory=list)


def numbered(template: str, first: str, last: str) -> Iterator[str]:
    step = 1 if int(first) <= int(last) else -1
    return (template.replace("#", str(number)) for number in range(int(first), int(last) + step, step))


def pack_element(element_type: str, number: str) -> bytes:
    if element_type == "bf16":
        return pack_element("f32", number)[2:]
    return struct.pack(ELEMENT_FORMATS[element_type], int(number) if element_type.endswith("8") else float(number))


def bare_word(text: str) -> bytes:
    text = REPETITION.sub(lambda match: match[2] * int(match[1]), text)
    if vector := VECTOR.fullmatch(text):
        return b"".join(pack_element(vector[1], number) for number in vector[2].split(",") if number)
    return text.encode()


def split_words(text: str) -> Iterator[bytes]:
    for word in WORD.finditer(text):
        if word["escaped"] is not None:
            yield codecs.decode(word["escaped"].encode(), "unicode_escape").encode("latin-1")
        elif word["literal"] is not None:
            yield word["literal"].replace("\\'", "'").encode()
        elif word["template"]:
            yield from split_words(" ".join(numbered(word["template"], word["first"], word["last"])))
        else:
            yield bare_word(word["bare"])


def join_words(args: Sequence[bytes]) -> str:
    def quote(word: bytes) -> str:
        if len(word) > 16 and word == word[:1] * len(word) and word.isalnum():
            return f"{{{len(word)}*{word[:1].decode()}}}"
        if PLAIN_WORD.fullmatch(word):
            return word.decode()
        return '"' + word.decode("latin-1").encode("unicode_escape").decode().replace('"', '\\"') + '"'

    return " ".join(map(quote, args))


def parse_line(number: int, text: str) -> list[Line]:
    match = LINE.fullmatch(text)
    assert match
    first, last, connection, directives, rest = match.groups()
    commands = numbered(rest, first, last) if first else [rest]
    named: dict[str, list[str]] = {
        name: words.split(",") if words else [] for name, words in DIRECTIVE.findall(directives)
    }
    action = next((name for name in named if name in ACTIONS), "")
    named.pop(action, None)
    return [Line(number, text, connection or "a", action, tuple(split_words(each)), named) for each in commands]


def read_sections(path: Path) -> list[Section]:
    sections: list[Section] = []
    for number, text in enumerate(map(str.strip, path.read_text().split("\n")), start=1):
        if text.startswith("=="):
            sections.append(Section(path, text.strip("= ")))
        elif own_reply := OWN_REPLY.fullmatch(text):
            lines = sections[-1].lines
            replies = dict.fromkeys([int(own_reply[1])] if own_reply[1] else PROTOCOLS, own_reply[2])
            lines[-1] = replace(lines[-1], own_replies=lines[-1].own_replies | replies)
        elif text and not text.startswith("#"):
            assert sections, f"{path}:{number}: a command before the first `== section`"
            sections[-1].lines += parse_line(number, text)
    return sections


def all_sections(folder: Path = SCRIPTS) -> list[Section]:
    return [section for path in sorted(folder.glob("*.redis")) for section in read_sections(path)]
