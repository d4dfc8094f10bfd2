"""The samples that Redis made load whole, and outlast our own files and replication."""

import pytest

from differential.samples import Sample
from support.replication import PROMPT, catch_up, follow
from support.wait import wait_until

AOF = ("--appendonly", "yes", "--save", "")


@pytest.fixture(params=["array", "json", "search", "vectorset"])
def sample(request):
    return Sample(request.param)


def test_the_dump_of_redis(sample, start_server, tmp_path):
    sample.copy_dump(tmp_path)
    sample.check(start_server(dir=tmp_path).client())


def test_the_aof_of_redis(sample, start_server, tmp_path):
    sample.write_aof(tmp_path)
    sample.check(start_server(*AOF, dir=tmp_path).client())


def test_our_dump(sample, start_server, tmp_path):
    sample.copy_dump(tmp_path)
    server = start_server(dir=tmp_path)
    assert server.client().run("SAVE") == "OK"
    sample.check(server.restart().client())


@pytest.mark.parametrize("rewritten", [False, True], ids=["appended", "rewritten"])
def test_our_aof(sample, start_server, rewritten):
    server = start_server(*AOF)
    client = server.client()
    sample.set_up(client)
    if rewritten:
        assert client.run("BGREWRITEAOF").startswith("Background")
        wait_until(lambda: client.info("persistence")["aof_rewrite_in_progress"] == "0", what="the rewrite")
    sample.check(server.restart().client())


@pytest.mark.parametrize("way", ["full sync", "stream"])
def test_our_replica(sample, start_server, way):
    server = start_server(*PROMPT)
    primary, replica = server.client(), start_server("--replica-read-only", "no").client()
    if way == "stream":
        follow(replica, server.port)
    sample.set_up(primary)
    if way == "full sync":
        follow(replica, server.port)
    catch_up(primary, replica)
    sample.check(replica)
