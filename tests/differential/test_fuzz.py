import pytest

from differential.fuzz.case import Step, as_script, shrink
from differential.fuzz.fuzzer import Fuzzer
from differential.fuzz.json_fuzzer import JsonFuzzer
from differential.observer import Observer
from differential.script import parse_line


@pytest.mark.parametrize("first_seed", [0, 1000, 2000, 3000])
def test_random_commands(pair, first_seed):
    fuzzer = Fuzzer(*pair)
    for seed in range(first_seed, first_seed + 15):
        if failure := fuzzer.run(seed):
            pytest.fail(str(failure), pytrace=False)


def test_random_json_commands(redkite, start_reference):
    for failure in JsonFuzzer(redkite, Observer(start_reference())).failures(range(200)):
        pytest.fail(str(failure), pytrace=False)


def test_a_difference_is_found_and_shrunk(pair):
    redkite, redis = pair
    redis.control.run("CONFIG", "SET", "maxmemory", 1)
    try:
        failure = Fuzzer(redkite, redis, only=["append"]).run(1)
    finally:
        redis.control.run("CONFIG", "SET", "maxmemory", 0)
    assert "OOM" in failure.difference
    assert len(failure.script.splitlines()) <= 2


def test_shrinking_keeps_a_blocking_command_inside_its_transaction():
    lines = ["SET a 1", "MULTI", "GET a", "BLPOP x 0", "EXEC", "GET b"]
    case = [Step("a", line.encode().split()) for line in lines]
    assert as_script(shrink(case, lambda steps: case[3] in steps)) == "MULTI\nBLPOP x 0"


def test_a_printed_case_reads_back_as_a_script():
    args = [b"SET", b"", b'\x00\xff"\\\r\n', b"x" * 99, b"{2*a}", b"#", b"a b", b"'"]
    [line] = parse_line(1, as_script([Step("b", args)]))
    assert (line.connection, list(line.args)) == ("b", args)
