"""Turns the oracle's COMMAND DOCS into a generator for each command that redkite lists."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from differential.fuzz import vocabulary
from support.client import Client
from support.resp import Reply, as_dict

# Appends an argument's words; a list among them is repeated the given number of times.
Emit = Callable[[Random, list[bytes], int], None]

GROUPS = {*vocabulary.KEY_STEMS, "generic"}
OTHER_COMMANDS = {"watch", "unwatch", "select", "swapdb", "flushdb", "dbsize"}
# MIGRATE opens connections, the WAITs wait, and the others depend on internals.
NEVER = {"migrate", "wait", "waitaof", "object", "pfdebug", "pfselftest", "xidmprecord"}
LENGTH_NAMES = {"numkeys", "numfields", "numids"}


@dataclass(frozen=True)
class Command:
    name: str
    group: str
    tokens: list[bytes]
    emit: Emit

    def generate(self, random: Random) -> list[bytes]:
        """Mostly a valid call; otherwise one with a word missing, added, replaced or moved."""
        args = self.name.upper().encode().split(b"|")
        fixed = len(args)
        self.emit(random, args, 1 + int(random.random() ** 2 * 4))
        if random.random() < 0.12:
            at = random.randint(fixed, len(args))
            word = random.choice([*self.tokens, b"x", b"1", b""])
            match random.randrange(4):
                case 0:
                    del args[at : at + 1]
                case 1:
                    args.insert(at, word)
                case 2:
                    args[at : at + 1] = [word.lower()]
                case _:
                    args[at:] = args[at + 2 :] + args[at : at + 2]
        return args


class Compiler:
    def __init__(self, name: str, group: str) -> None:
        self.tokens: list[bytes] = []
        self._name = name
        self._group = group

    def sequence(self, arguments: list[Reply]) -> Emit:
        parts = [self._argument(as_dict(argument)) for argument in arguments]

        def emit(random: Random, args: list[bytes], length: int) -> None:
            for part in parts:
                part(random, args, length)

        return emit

    def _argument(self, docs: dict[bytes, Reply]) -> Emit:
        flags = docs.get(b"flags", [])
        optional, multiple = "optional" in flags, "multiple" in flags
        token = [docs[b"token"]] if b"token" in docs else []
        first, each = ([], token) if "multiple_token" in flags else (token, [])
        self.tokens += token
        value = self._value(docs)

        def emit(random: Random, args: list[bytes], length: int) -> None:
            if optional and random.random() < 0.6:
                return
            args += first
            for _ in range(length if multiple else 1):
                args += each
                value(random, args, length)

        return emit

    def _value(self, docs: dict[bytes, Reply]) -> Emit:
        name, type_name = docs[b"name"].decode().lower(), docs[b"type"].decode()
        if type_name in ("block", "pure-token"):
            return self.sequence(docs.get(b"arguments", []))
        if type_name == "oneof":
            options = [self._argument(as_dict(argument)) for argument in docs[b"arguments"]]
            return lambda random, args, length: random.choice(options)(random, args, length)
        if name in LENGTH_NAMES:
            return lambda random, args, length: args.append(
                b"%d" % length if random.random() < 0.95 else vocabulary.INTEGER(random)
            )
        draw = vocabulary.draw_for(self._name, self._group, name, type_name)
        return lambda random, args, _: args.append(draw(random))


def documented(table: Reply) -> Iterator[tuple[str, dict[bytes, Reply]]]:
    """Each command of a COMMAND DOCS reply, with subcommands in place of their containers."""
    for name, fields in as_dict(table).items():
        docs = as_dict(fields)
        yield from documented(docs[b"subcommands"]) if b"subcommands" in docs else [(name.decode(), docs)]


def load_commands(redkite: Client, redis: Client) -> list[Command]:
    listed = {row[0].decode() for row in redkite.run("COMMAND")} - NEVER
    commands = []
    for name, docs in sorted(documented(redis.run("COMMAND", "DOCS"))):
        group = docs[b"group"].decode()
        if name.split("|")[0] in listed and (group in GROUPS or name in OTHER_COMMANDS) and "|help" not in name:
            compiler = Compiler(name, group)
            emit = compiler.sequence(docs.get(b"arguments", []))
            commands.append(Command(name, group, compiler.tokens, emit))
    return commands
