"""Vector sets pass between redkite and Redis with their graphs, and random commands get the same replies."""

import shutil
import struct
from random import Random

import pytest

from differential.fuzz.vector_set_fuzzer import failures
from differential.samples import Sample
from support.replication import PROMPT, catch_up, follow

SETTINGS = {"q8": ["M", 8], "floats": ["NOQUANT", "M", 8], "bits": ["BIN", "M", 8], "reduced": ["M", 8]}
ELEMENTS = 250


def vector(number):
    random = Random(number)
    return struct.pack("<40f", *(random.gauss(0, 1) for _ in range(40)))


def addition(key, number, name):
    reduce = ["REDUCE", 12] if key == "reduced" else []
    attributes = ["SETATTR", f'{{"n":{number}}}'] if number % 3 else []
    return ["VADD", key, *reduce, "FP32", vector(number), name, "EF", 30, *SETTINGS[key], *attributes]


def write(client):
    for key in SETTINGS:
        changes = [*(["VREM", key, number] for number in range(0, ELEMENTS, 5)), ["VSETATTR", key, 1, "[]"]]
        assert set(client.pipeline([*(addition(key, number, number) for number in range(ELEMENTS)), *changes])) == {1}


def content(client, key):
    names = client.run("VRANGE", key, "-", "+")
    stored = client.pipeline(["VEMB", key, name, "RAW"] for name in names)
    attributes = client.pipeline(["VGETATTR", key, name] for name in names)
    return names, attributes, [(kind, code, *map(float, scales)) for kind, code, *scales in stored]


def recall(client, key):
    """By scores, since bits have many ties. The width is so small that redkite walks the graph too."""
    search = [["VSIM", key, "FP32", vector(-number - 1000), "WITHSCORES", "COUNT", 3, "EF", 8] for number in range(40)]
    found, truths = client.pipeline(search), client.pipeline([*line, "TRUTH"] for line in search)
    pairs = zip(found, truths, strict=True)
    return sum(float(score) >= float(truth[-1]) for reply, truth in pairs for score in reply[1::2]) / (3 * len(search))


def assert_same_sets(source, target):
    for key in SETTINGS:
        assert content(target, key) == content(source, key)
        assert recall(target, key) > 0.6


@pytest.fixture(params=["to Redis", "from Redis"])
def starters(request, start_server, start_redis):
    """What starts the server that has the data, and what starts the one that gets it."""
    return (start_server, start_redis) if request.param.startswith("to") else (start_redis, start_server)


def test_a_file_is_loaded_and_its_graphs_can_be_changed(starters, tmp_path):
    source = starters[0]()
    write(source.client())
    assert source.client().run("SAVE") == "OK"
    shutil.copy(source.dir / "dump.rdb", tmp_path)
    clients = [source.client(), starters[1](dir=tmp_path).client()]
    assert_same_sets(*clients)
    for client in clients:
        client.pipeline(["VREM", key, number] for key in SETTINGS for number in range(100))
        client.pipeline(addition(key, number, number) for key in SETTINGS for number in range(100))
    assert_same_sets(*clients)


def test_a_replica_follows(starters):
    source, target = (start(*PROMPT) for start in starters)
    primary, replica = source.client(), target.client()
    follow(replica, source.port)
    write(primary)
    # Redis keeps a changed vector to itself.
    if "redkite_version" in primary.info("server"):
        assert primary.run(*addition("q8", 1000, 1)) == 0
    catch_up(primary, replica)
    assert_same_sets(primary, replica)


def test_redis_replays_our_aof(start_server, start_redis, tmp_path):
    server = start_server("--appendonly", "yes", dir=tmp_path)
    Sample("vectorset").set_up(server.client())
    server.stop()
    Sample("vectorset").check(start_redis("--appendonly", "yes", dir=tmp_path).client())


def test_random_commands(pair):
    for failure in failures(*pair, range(6)):
        pytest.fail(str(failure), pytrace=False)
