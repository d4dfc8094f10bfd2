"""The reference's replies to the scripts of `recorded/`, which are kept in a `.replies` file beside each script.

Such a file repeats the script's sections and lines. Under each line are its outcomes, one to a row: the protocols in
which it came, the reply, and after a tab any keyspace events.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path

from differential import notation
from differential.observer import Observer
from differential.player import Outcome, line_differences, play_alone
from differential.script import PROTOCOLS, RECORDED_SCRIPTS, Section
from support.resp import Reply

COMMANDS = RECORDED_SCRIPTS / "command_info.txt"
INDENT = "  "


@dataclass
class RecordedSection:
    texts: list[str] = field(default_factory=list)
    outcomes: dict[int, list[Outcome]] = field(default_factory=lambda: {protocol: [] for protocol in PROTOCOLS})


def recording_path(script: Path) -> Path:
    return script.with_suffix(".replies")


def texts_of(section: Section) -> list[str]:
    """A line with @repeat counts once."""
    return list({line.number: line.text for line in section.lines}.values())


def outcome_text(outcome: Outcome) -> str:
    return notation.write(outcome.reply) + (f"\t{notation.write(outcome.events)}" if outcome.events else "")


def section_rows(section: Section, resp2: list[Outcome], resp3: list[Outcome]) -> Iterator[str]:
    yield f"== {section.name}"
    steps = zip(section.lines, map(outcome_text, resp2), map(outcome_text, resp3), strict=True)
    for (_, text), repeats in groupby(steps, lambda step: (step[0].number, step[0].text)):
        yield text
        for _, two, three in repeats:
            yield from [f"{INDENT}23 {two}"] if two == three else [f"{INDENT}2 {two}", f"{INDENT}3 {three}"]


@cache
def read_recording(path: Path) -> dict[str, RecordedSection]:
    sections: dict[str, RecordedSection] = {}
    for row in path.read_text().split("\n") if path.exists() else []:
        if row.startswith("== "):
            section = sections[row.removeprefix("== ")] = RecordedSection()
        elif row.startswith(INDENT):
            protocols, outcome = row.lstrip().split(" ", 1)
            reply, _, events = outcome.partition("\t")
            for protocol in protocols:
                section.outcomes[int(protocol)].append(Outcome(notation.read(reply), notation.read(events or "[]")))
        elif row:
            section.texts.append(row)
    return sections


def recorded_differences(section: Section, protocol: int, redkite: Observer) -> list[str]:
    recorded = read_recording(recording_path(section.path)).get(section.name)
    if not recorded or recorded.texts != texts_of(section):
        command = f"make record ARGS={section.path.stem}"
        return [f"The recording of this section is missing or stale. Set REDKITE_REFERENCE and run `{command}`."]
    steps = zip(section.lines, play_alone(section, protocol, redkite), recorded.outcomes[protocol], strict=True)
    return [found for line, ours, theirs in steps for found in line_differences(section, line, protocol, ours, theirs)]


def recorded_commands() -> list[Reply]:
    """What COMMAND says of the reference's JSON and search commands."""
    return [notation.read(row) for row in COMMANDS.read_text().splitlines()]
