"""Time series in Redis's files, and between redkite and a running reference in both directions."""

import pytest

from differential.fuzz.series_fuzzer import Grammar, failures
from differential.normalise import normaliser_for, same
from differential.samples import Sample
from support.replication import PROMPT, catch_up, follow

SAMPLE = Sample("timeseries")


@pytest.fixture(params=["to the reference", "from the reference", "within redkite"])
def starters(request, start_server):
    other = start_server if request.param.startswith("within") else request.getfixturevalue("start_reference")
    return (start_server, other) if request.param.startswith("to") else (other, start_server)


def test_the_sample_loads_from_a_dump(start_server, tmp_path):
    SAMPLE.copy_dump(tmp_path)
    SAMPLE.check(start_server(dir=tmp_path).client())


def test_the_sample_loads_from_an_aof(start_server, tmp_path):
    SAMPLE.write_aof(tmp_path)
    SAMPLE.check(start_server("--appendonly", "yes", dir=tmp_path).client())


@pytest.mark.parametrize("way", ["full sync", "stream"])
def test_the_sample_replicates(starters, way):
    source, target = (start(*PROMPT) for start in starters)
    primary, replica = source.client(), target.client()
    if way == "stream":
        follow(replica, source.port)
    SAMPLE.set_up(primary)
    if way == "full sync":
        follow(replica, source.port)
    catch_up(primary, replica)
    assert replica.run("REPLICAOF", "NO", "ONE") == "OK"
    SAMPLE.check(replica)


def test_a_restored_series_takes_more_writes(starters):
    source, target = (start().client() for start in starters)
    for seed in range(6):
        grammar = Grammar(seed)
        source.pipeline([line.split() for line in [*grammar.opening(), *(grammar.command() for _ in range(100))]])
        assert target.run("RESTORE", "a", 0, source.run("DUMP", "a"), "REPLACE") == "OK"
        for line in ("TS.ADD a 5000 1.5", "TS.ADD a 150 7 ON_DUPLICATE SUM", "TS.DEL a 200 300", "TS.RANGE a - +"):
            normalise = normaliser_for(line.encode().split())
            assert same(*(normalise(client.run(*line.split())) for client in (source, target))), line


def test_fuzzing_finds_no_difference(server, start_reference):
    assert [str(failure) for failure in failures(server, start_reference(), range(50))] == []
