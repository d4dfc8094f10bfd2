"""What filters and sketches promise: their error rates, equal replicas, and safety with bad input."""

from collections import Counter
from random import Random

import pytest

from support.replication import PROMPT, catch_up, follow
from support.resp import Error
from support.wait import wait_until

MEMBERS, STRANGERS = range(5000), range(-20_000, 0)


def skewed(count, seed=1):
    random = Random(seed)
    return [int(random.paretovariate(0.4)) for _ in range(count)]


def test_a_cuckoo_filter_finds_what_is_left_and_few_strangers(client):
    client.run("CF.INSERT", "f", "CAPACITY", 16384, "ITEMS", *MEMBERS)
    client.pipeline(["CF.DEL", "f", item] for item in MEMBERS[:500])
    assert all(client.run("CF.MEXISTS", "f", *MEMBERS[500:]))
    assert sum(client.run("CF.MEXISTS", "f", *STRANGERS)) / len(STRANGERS) < 2 * 2 / 255


def test_a_count_min_sketch_is_never_low_and_seldom_too_high(client):
    counts = Counter(skewed(20_000))
    client.run("CMS.INITBYPROB", "s", 0.001, 0.01)
    client.run("CMS.INCRBY", "s", *(word for pair in counts.items() for word in pair))
    excess = [got - true for got, true in zip(client.run("CMS.QUERY", "s", *counts), counts.values(), strict=True)]
    assert min(excess) >= 0
    assert sum(each > 0.001 * counts.total() for each in excess) <= 0.01 * len(counts)


def test_top_k_finds_the_most_frequent_items(client):
    items = skewed(20_000)
    client.run("TOPK.RESERVE", "t", 10, 100, 5, 0.9)
    client.run("TOPK.ADD", "t", *items)
    assert {int(item) for item in client.run("TOPK.LIST", "t")} == {item for item, _ in Counter(items).most_common(10)}


def test_a_t_digest_is_close_at_every_quantile(client):
    values = Random(1).sample(range(20_000), 20_000)
    client.run("TDIGEST.CREATE", "d")
    client.run("TDIGEST.ADD", "d", *values)
    for fraction, error in ((0.001, 0.0005), (0.5, 0.01), (0.99, 0.002)):
        assert abs(float(client.run("TDIGEST.QUANTILE", "d", fraction)[0]) / len(values) - fraction) < error


def write_to_each(client, seed):
    items = skewed(400, seed)
    client.pipeline([["BF.MADD", "b", *items], ["CF.INSERTNX", "c", "ITEMS", *items], ["TOPK.ADD", "t", *items]])
    client.pipeline([["TOPK.INCRBY", "t", seed, 500], ["CMS.INCRBY", "m", *items], ["TDIGEST.ADD", "d", *items]])
    client.run("TDIGEST.QUANTILE", "d", 0.5)


def dumps(client):
    return client.pipeline(["DUMP", key] for key in "bcdmt")


def test_a_replica_stays_equal_despite_chance_reads_and_other_settings(start_server):
    source = start_server(*PROMPT)
    other_defaults = ("--bf-initial-size", "7", "--cf-bucket-size", "3")
    primary, replica = (
        source.client(),
        start_server(*PROMPT, *other_defaults).client(),
    )
    primary.pipeline([["TOPK.RESERVE", "t", 5], ["CMS.INITBYDIM", "m", 20, 3], ["TDIGEST.CREATE", "d"]])
    write_to_each(primary, 1)
    follow(replica, source.port)
    primary.run("DEL", "b", "c")
    for seed in range(2, 5):
        write_to_each(primary, seed)
    catch_up(primary, replica)
    assert dumps(replica) == dumps(primary)


def test_a_snapshot_holds_large_sketches_as_they_were_at_its_start(start_server):
    server = start_server()
    client = server.client()
    client.pipeline([["BF.RESERVE", "b", 1e-200, 5000], ["CF.RESERVE", "c", 10**6], ["TDIGEST.CREATE", "d"]])
    client.pipeline([["TOPK.RESERVE", "t", 5, 30_000, 4, 0.9], ["CMS.INITBYDIM", "m", 10**5, 3]])
    write_to_each(client, 1)
    before = dumps(client)
    changes = [["BF.MADD", "b", *range(5100)], ["CF.ADD", "c", "x"], ["TOPK.INCRBY", "t", "x" * 999, 999], ["DEL", "m"]]
    client.pipeline([["BGSAVE"], *changes, ["TDIGEST.ADD", "d", 1]])
    wait_until(lambda: client.info("persistence")["rdb_bgsave_in_progress"] == "0")
    server.kill()
    assert dumps(server.start().client()) == before


@pytest.mark.parametrize(("family", "create"), [("BF", "BF.RESERVE f 0.01 20"), ("CF", "CF.RESERVE f 16")])
def test_chunks_rebuild_a_filter_and_a_damaged_header_does_no_harm(client, family, create):
    client.run("CONFIG", "SET", "proto-max-bulk-len", "1mb")
    client.pipeline([create.split(), [f"{family}.INSERT", "f", "ITEMS", *range(70)]])
    cursor = 0
    while (chunk := client.run(f"{family}.SCANDUMP", "f", cursor))[0]:
        assert client.run(f"{family}.LOADCHUNK", "copy", *chunk) == "OK"
        cursor = chunk[0]
    assert client.run("DUMP", "copy") == client.run("DUMP", "f")

    header = client.run(f"{family}.SCANDUMP", "f", 0)[1]
    for place in range(len(header)):
        damaged = header[:place] + bytes([header[place] ^ 0x81]) + header[place + 1 :]
        commands = [
            ["DEL", "g"],
            [f"{family}.LOADCHUNK", "g", 1, damaged],
            ["EXISTS", "g"],
            [f"{family}.ADD", "g", "x"],
        ]
        _, loaded, exists, added, found = client.pipeline([*commands, [f"{family}.EXISTS", "g", "x"]])
        assert exists == (loaded == "OK")
        assert found or isinstance(added, Error)


def test_absurd_sizes_are_refused(client):
    lines = ["BF.RESERVE k 1e-300 1000000000", "CF.RESERVE k 1073741824", "CMS.INITBYDIM k 1000000000 9"]
    lines += ["TOPK.RESERVE k 4000000000", "TDIGEST.CREATE k COMPRESSION 1000000000"]
    assert all(isinstance(client.run(*line.split()), Error) for line in lines)
    assert client.run("DBSIZE") == 0
