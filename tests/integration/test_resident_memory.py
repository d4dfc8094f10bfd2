import pytest

from support.wait import wait_until

MB = 1 << 20


@pytest.mark.parametrize("size", [100, 5000, 20_000, 50_000, 120_000, 200_000, 1_000_000, 10_000_000])
def test_memory_comes_back_when_a_few_values_outlive_their_neighbours(server, client, size):
    if server.is_sanitized():
        pytest.skip("ASan holds on to freed memory")
    empty = server.resident_bytes()
    count = max(16, 64 * MB // max(size, 250))
    fill = "local v = string.rep('x', ARGV[2]) for i = 1, ARGV[1] do redis.call('SET', i, v) end"
    thin_out = "for i = 1, ARGV[1] do if i % 8 ~= 0 then redis.call('DEL', i) end end"
    client.run("EVAL", fill, 0, count, size)
    full = server.resident_bytes()

    client.run("EVAL", thin_out, 0, count)

    wait_until(lambda: server.resident_bytes() - empty < (full - empty) * 0.45)
    assert all(client.run("GET", key) == b"x" * size for key in range(8, min(count, 4000), 8))
