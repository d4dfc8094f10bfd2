"""Reads and writes the `.redis` scripts that docs/testing.md describes."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"

LINE = re.compile(r"(?:@repeat (-?\d+)\.\.(-?\d+) +)?(?:(\w+)> +)?(?:@(\w+) *)?(.*)")
WORD = re.compile(
    r"""  "(?P<escaped>(?:\\.|[^"\\])*)"
        | '(?P<literal>(?:\\'|[^'])*)'
        | \{(?P<first>-?\d+)\.\.(?P<last>-?\d+)\ (?P<template>(?:[^{}]|\{[^{}]*\})+)\}
        | (?P<bare>\S+)""",
    re.VERBOSE,
)
REPETITION = re.compile(r"\{(\d+)\*([^{}]+)\}")
PLAIN_WORD = re.compile(rb"[\w.:*+\-()\[\]$>~=?^/]+")


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    connection: str
    directive: str
    args: tuple[bytes, ...]


@dataclass
class Section:
    path: Path
    name: str
    lines: list[Line] = field(default_factory=list)


def numbered(template: str, first: str, last: str) -> Iterator[str]:
    step = 1 if int(first) <= int(last) else -1
    return (template.replace("#", str(number)) for number in range(int(first), int(last) + step, step))


def split_words(text: str) -> Iterator[bytes]:
    for word in WORD.finditer(text):
        if word["escaped"] is not None:
            yield codecs.decode(word["escaped"].encode(), "unicode_escape").encode("latin-1")
        elif word["literal"] is not None:
            yield word["literal"].replace("\\'", "'").encode()
        elif word["template"]:
            yield from split_words(" ".join(numbered(word["template"], word["first"], word["last"])))
        else:
            yield REPETITION.sub(lambda match: match[2] * int(match[1]), word["bare"]).encode()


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
    first, last, connection, directive, rest = match.groups()
    commands = numbered(rest, first, last) if first else [rest]
    return [Line(number, text, connection or "a", directive or "", tuple(split_words(each))) for each in commands]


def read_sections(path: Path) -> list[Section]:
    sections: list[Section] = []
    for number, text in enumerate(map(str.strip, path.read_text().split("\n")), start=1):
        if text.startswith("=="):
            sections.append(Section(path, text.strip("= ")))
        elif text and not text.startswith("#"):
            assert sections, f"{path}:{number}: a command before the first `== section`"
            sections[-1].lines += parse_line(number, text)
    return sections


def all_sections() -> list[Section]:
    return [section for path in sorted(SCRIPTS.glob("*.redis")) for section in read_sections(path)]
