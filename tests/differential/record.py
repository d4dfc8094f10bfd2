"""Records the replies of the server that REDKITE_REFERENCE names. Run it with `make record`."""

import argparse
from pathlib import Path

from differential import notation
from differential.observer import Observer
from differential.player import Outcome, play_alone
from differential.recording import COMMANDS, recording_path, section_rows
from differential.script import RECORDED_SCRIPTS, Section, read_sections
from support.resp import Reply
from support.server import REFERENCE, Server


def play(section: Section, protocol: int, reference: Path) -> list[Outcome]:
    # A new server each time, so that a recording does not depend on what was recorded before it.
    with Server("--hz", 200, program=reference) as server:
        return play_alone(section, protocol, Observer(server))


def record_script(script: Path, reference: Path) -> None:
    sections = read_sections(script)
    if len({section.name for section in sections}) < len(sections):
        raise SystemExit(f"Two sections of {script.name} have the same name.")
    rows: list[str] = []
    for section in sections:
        rows += section_rows(section, play(section, 2, reference), play(section, 3, reference))
    recording_path(script).write_text("\n".join(rows) + "\n")


def compared_columns(row: Reply) -> Reply:
    """Leaves the tips and key specifications empty."""
    return [*row[:7], [], [], sorted(map(compared_columns, row[9]))]


def record_commands(reference: Path) -> None:
    prefixes = (b"BF.", b"CF.", b"CMS.", b"TOPK.", b"TDIGEST.", b"JSON.", b"FT.", b"TS.")
    with Server(program=reference) as server:
        rows = [row for row in server.client().run("COMMAND") if row[0].upper().startswith(prefixes)]
    COMMANDS.write_text("".join(f"{notation.write(compared_columns(row))}\n" for row in sorted(rows)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", help="scripts' names; by default, all of them and the command table")
    names = parser.parse_args().scripts
    if not REFERENCE:
        parser.error("set REDKITE_REFERENCE to the path of a Redis 8.8 with its JSON and search modules")
    named = [RECORDED_SCRIPTS / f"{Path(name).stem}.redis" for name in names]
    for script in named or sorted(RECORDED_SCRIPTS.glob("*.redis")):
        record_script(script, REFERENCE)
    if not names:
        record_commands(REFERENCE)


if __name__ == "__main__":
    main()
