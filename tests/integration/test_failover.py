"""FAILOVER between real servers, ours and Redis's."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.replication import PROMPT, catch_up, follow, status, syncs, wait_for_status
from support.wait import wait_until


def wait_until_online(primary):
    wait_until(lambda: "state=online" in str(status(primary, "slave0")), what="the replica to be online")


def count_until_refused(client):
    """Gives the last count that was acknowledged."""
    count = 0
    for _ in range(1_000_000):
        reply = client.run("INCR", "n")
        if not isinstance(reply, int):
            assert reply.startswith("READONLY")
            return count
        count = reply
    pytest.fail("the server still takes writes")


@pytest.mark.parametrize("other", ["start_server", "start_redis"])
def test_there_and_back_under_writes_loses_none(request, start_server, other):
    servers = [start_server(*PROMPT), request.getfixturevalue(other)(*PROMPT)]
    follow(servers[1].client(), servers[0].port)
    for old, new in (servers, servers[::-1]):
        giver, taker = old.client(), new.client()
        wait_until_online(giver)
        start = giver.run("INCR", "n")
        with ThreadPoolExecutor() as pool:
            counted = pool.submit(count_until_refused, old.client())
            wait_until(lambda giver=giver, start=start: int(giver.run("GET", "n")) > start)
            assert giver.run("FAILOVER", "TO", "127.0.0.1", new.port) == "OK"
        wait_for_status(giver, "master_link_status", "up")
        assert (status(giver, "master_failover_state"), status(taker, "role")) == ("no-failover", "master")
        assert taker.run("INCR", "n") == counted.result() + 1
        catch_up(taker, giver)
    assert sum(syncs(server.client())[0] for server in servers) == 1


def test_a_primary_that_cannot_log_in_to_its_replica_stays_the_primary(start_server):
    primary, replica = start_server(*PROMPT), start_server(*PROMPT)
    writer, reader = primary.client(), replica.client()
    follow(reader, primary.port)
    reader.run("CONFIG", "SET", "requirepass", "secret")
    wait_until_online(writer)
    assert writer.pipeline([["FAILOVER"], ["SET", "k", "v"]]) == ["OK", "OK"]
    assert "NOAUTH" in primary.log()
    catch_up(writer, reader)
    assert syncs(writer)[0] == 1
