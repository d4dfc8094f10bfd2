"""`--check PATH --repair` keeps what precedes a fault, and the original."""

import subprocess

import pytest

from support import resp
from support.replication import follow
from support.server import REDKITE

AOF = ("--appendonly", "yes")


def repair(path):
    """From the folder that holds it, as a user would."""
    command = [REDKITE, "--check", path.name, "--repair"]
    return subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=False)


def original_of(path):
    return path.with_name(path.name + ".not-loaded-1").read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        b"garbage",
        resp.encode("NOSUCHCOMMAND"),
        resp.encode("MULTI") + resp.encode("SET", "half", 1) + resp.encode("SET", "k", 1, "BAD") + resp.encode("EXEC"),
        b"*3\r\n$3\r\nSET\r\n$9999\r\nk\r\n",
    ],
    ids=["garbage", "unknown", "transaction", "length"],
)
def test_an_aof_is_cut_before_its_first_fault(start_server, damage):
    server = start_server(*AOF)
    server.client().run("SET", "before", 1)
    server.kill()
    increment = server.dir / "appendonlydir/appendonly.aof.1.incr.aof"
    sound = increment.read_bytes()
    damaged = sound + damage + resp.encode("SET", "after", 1)
    increment.write_bytes(damaged)

    assert f"Dropped the last {len(damaged) - len(sound)} " in repair(increment.parent).stdout
    assert (increment.read_bytes(), original_of(increment)) == (sound, damaged)
    assert server.start().client().run("KEYS", "*") == [b"before"]


def test_files_after_the_fault_are_emptied(start_server, tmp_path):
    folder = tmp_path / "appendonlydir"
    folder.mkdir()
    (folder / "appendonly.aof.manifest").write_text("file first seq 1 type i\nfile second seq 2 type i\n")
    (folder / "first").write_bytes(resp.encode("SET", "n", 1) + b"*2\r\n")
    (folder / "second").write_bytes(resp.encode("INCR", "n"))
    assert repair(folder).returncode == 0
    assert original_of(folder / "second") == resp.encode("INCR", "n")
    assert start_server(*AOF, dir=tmp_path).client().run("GET", "n") == b"1"


def test_a_snapshot_that_has_more_than_the_repaired_aof_is_not_lost(start_server):
    server = start_server(*AOF)
    server.client().pipeline([["SET", "first", 1], ["SET", "second", 1]])
    server.stop()
    dump = (server.dir / "dump.rdb").read_bytes()
    increment = server.dir / "appendonlydir/appendonly.aof.1.incr.aof"
    increment.write_bytes(increment.read_bytes().replace(b"$6\r\nsecond", b"?6\r\nsecond"))
    repair(increment.parent)
    server.start().stop()
    assert original_of(server.dir / "dump.rdb") == dump


def test_a_snapshot_keeps_its_first_keys_and_forgets_its_offset(start_server, server, client):
    client.pipeline(["SET", f"key:{number}", number] for number in range(1000))
    replica = start_server()
    follow(replica.client(), server.port)
    replica.stop()
    path = replica.dir / "dump.rdb"
    damaged = path.read_bytes()[:-100]
    assert b"repl-offset" in damaged
    path.write_bytes(damaged)

    assert "is sound" in repair(path).stdout
    assert original_of(path) == damaged
    assert b"repl-offset" not in path.read_bytes()
    assert 980 < start_server(dir=replica.dir).client().run("DBSIZE") < 1000


def test_nothing_changes_if_the_file_is_sound_hopeless_or_in_use(start_server):
    server = start_server(*AOF)
    server.client().run("SET", "k", "v")
    assert "a server is using it" in repair(server.dir / "appendonlydir").stderr
    server.stop()
    (server.dir / "other.rdb").write_text("not a snapshot")
    before = sorted(server.dir.rglob("*"))
    assert "is sound" in repair(server.dir / "dump.rdb").stdout
    assert "no file has been changed" in repair(server.dir / "other.rdb").stderr
    assert sorted(server.dir.rglob("*")) == before
