"""redkite's command table against Redis's, and against the scripts."""

import pytest

from differential.fuzz.grammar import GROUPS, documented
from differential.recording import recorded_commands
from differential.script import all_sections

# Redis has these only with a module, or not at all. DELIFEQ comes from Valkey.
OWN_PREFIXES = ("lock.", "cache.", "cl.", "delifeq", "ft.cursor|help")
# Redis has these from 8.10 on.
NEWER = {"blmovem", "himport", "lmovem", "sdiffcard", "sunioncard"}
NEWER |= {"ts.nrange", "ts.nrevrange", "ts.querylabels", "ts.read"}
# They need other servers, so tests/integration has them.
NOT_SCRIPTED = {"migrate", "wait", "waitaof"}
# What we lack, beside the group of modules.
OUT_OF_SCOPE = {
    *("cluster|syncslots", "pfdebug", "pfselftest", "trimslots"),
    *("module|load", "module|loadex", "module|unload"),
}
GROUPS_OUT_OF_SCOPE = {b"module"}
# Redis does not declare all the keys that these read, and so its ACL does not guard them.
OWN_COLUMNS = {("json.mget", "keys"), ("json.debug", "flags"), ("cms.merge", "flags"), ("vsetattr", "flags")}
# Redis has these in no category, so that `-@write` does not stop them.
VECTOR_SET_COMMANDS = "vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim"
OWN_COLUMNS |= {(name, "categories") for name in VECTOR_SET_COMMANDS.split()}
# It gives these no categories, and only their containers have some.
OWN_COLUMNS |= {(f"ft.config|{name}", "categories") for name in ("get", "help", "set")}
OWN_COLUMNS |= {(f"ft.cursor|{name}", "categories") for name in ("del", "gc", "read")}


def table(rows):
    commands = {}
    for name, arity, flags, first, last, step, categories, _tips, _key_specs, subcommands in rows:
        commands[name.decode().lower()] = {
            "arity": arity,
            "flags": sorted(flags),
            "keys": (first, last, step),
            "categories": sorted(categories),
        }
        commands |= table(subcommands)
    return commands


@pytest.fixture
def tables(pair):
    ours, theirs = (table(observer.control.run("COMMAND")) for observer in pair)
    return ours, theirs | table(recorded_commands())


@pytest.mark.parametrize("column", ["arity", "flags", "keys", "categories"])
def test_command_info_matches(tables, column):
    ours, theirs = tables
    wrong = [
        f"{name}: redkite {ours[name][column]}, redis {theirs[name][column]}"
        for name in sorted(ours.keys() & theirs.keys())
        if (ours[name][column] != theirs[name][column]) != ((name, column) in OWN_COLUMNS)
    ]
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


def test_other_commands_are_our_own(tables):
    ours, theirs = tables
    others = [name for name in ours.keys() - theirs.keys() if not name.startswith(OWN_PREFIXES)]
    assert {name.partition("|")[0] for name in others} == NEWER


@pytest.mark.usefixtures("needs_lua")
def test_every_command_in_scope_is_there(pair, tables):
    docs = documented(pair[1].control.run("COMMAND", "DOCS"))
    wanted = {name for name, fields in docs if fields[b"group"] not in GROUPS_OUT_OF_SCOPE}
    assert wanted - tables[0].keys() == OUT_OF_SCOPE


def test_every_data_command_is_in_a_script(pair, tables):
    docs = documented(pair[1].control.run("COMMAND", "DOCS"))
    wanted = {name for name, fields in docs if fields[b"group"].decode() in {*GROUPS, "pubsub", "transactions"}}
    scripted = {
        b"|".join(line.args[:words]).decode("latin-1").lower()
        for section in all_sections()
        for line in section.lines
        for words in (1, 2)
    }
    missing = (wanted & tables[0].keys()) - scripted - NOT_SCRIPTED
    assert " ".join(sorted(name for name in missing if not name.endswith("|help"))) == ""
