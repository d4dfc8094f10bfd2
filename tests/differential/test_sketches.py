"""Filters and sketches: Redis's samples, and exchanges with a running reference."""

import pytest

from differential.fuzz.sketch_fuzzer import differences
from differential.samples import Sample
from support.replication import PROMPT, catch_up, follow

FAMILIES = ["bloom", "cuckoo", "cms", "topk", "tdigest"]
every_family = pytest.mark.parametrize("sample", [Sample(name) for name in FAMILIES], ids=FAMILIES)


@every_family
def test_a_sample_gives_its_replies_from_its_dump(start_server, tmp_path, sample):
    sample.copy_dump(tmp_path)
    sample.check(start_server(dir=tmp_path).client())


@every_family
def test_a_sample_gives_its_replies_from_its_aof(start_server, tmp_path, sample):
    sample.write_aof(tmp_path)
    # The sample's t-digests were merged by being saved, which only their INFO shows.
    sample.check(start_server("--appendonly", "yes", dir=tmp_path).client(), leaving_out="TDIGEST.INFO")


@every_family
def test_the_reference_loads_a_sample_as_we_save_it(start_reference, start_server, tmp_path, sample):
    sample.copy_dump(tmp_path)
    server = start_server(dir=tmp_path)
    assert server.client().run("SAVE") == "OK"
    server.stop()
    sample.check(start_reference(dir=tmp_path).client())


@pytest.mark.parametrize("way", ["full sync", "stream"])
@pytest.mark.parametrize("direction", [1, -1], ids=["to the reference", "from the reference"])
def test_replication_with_the_reference(start_reference, start_server, direction, way):
    source, target = [start_reference(*PROMPT), start_server(*PROMPT)][::-direction]
    primary, replica = source.client(), target.client()
    items = [f"item{number}" for number in range(300)]
    if way == "stream":
        follow(replica, source.port)
    for line in ("BF.RESERVE large 0.01 1000000", "CF.RESERVE c 64", "CMS.INITBYDIM m 50 3", "TDIGEST.CREATE d"):
        assert primary.run(*line.split()) == "OK"
    primary.run("TOPK.RESERVE", "t", 5, 100, 4, 1)
    primary.pipeline([["BF.MADD", "b", *items], ["BF.MADD", "large", *items], ["CF.INSERT", "c", "ITEMS", *items]])
    primary.pipeline([["CMS.INCRBY", "m", "a", 3], ["TOPK.ADD", "t", *items], ["TDIGEST.ADD", "d", *range(20)]])
    if way == "full sync":
        follow(replica, source.port)
    catch_up(primary, replica)
    questions = [["BF.MEXISTS", "b", *items], ["BF.SCANDUMP", "large", 1], ["CF.SCANDUMP", "c", 1]]
    questions += [["CMS.QUERY", "m", "a"], ["TOPK.LIST", "t", "WITHCOUNT"], ["TDIGEST.QUANTILE", "d", 0.3]]
    assert replica.pipeline(questions) == primary.pipeline(questions)


def test_random_commands_get_the_replies_of_the_reference(start_reference, start_server):
    assert differences(start_server(), start_reference(), range(50)) == []
