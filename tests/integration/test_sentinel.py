"""Three stock Sentinels fail a group of three redkite servers over, with the conf files of conf/."""

import shutil
from contextlib import suppress

import pytest
import redis

from support.relay import Relay
from support.replication import catch_up, follow, status
from support.resp import as_dict
from support.server import ROOT
from support.wait import wait_until

# Sentinel's usual pace would take half a minute for each failover. It only polls faster here: with less patience
# than conf/sentinel.conf gives it, it would take a server on a loaded machine for dead.
HASTE = ["INFO-PERIOD", 300, "PING-PERIOD", 200, "PUBLISH-PERIOD", 200, "ASK-PERIOD", 200, "TILT-PERIOD", 500]
FAILOVER_SECONDS = 60


class Group:
    """All others reach the first primary through a relay, which can cut it off."""

    def __init__(self, servers, relay, sentinels):
        self.old_primary, *self.replicas = servers
        self.relay = relay
        self.sentinels = sentinels
        self.finder = redis.Sentinel([("127.0.0.1", each.port) for each in sentinels], socket_timeout=5)
        self.app = self.finder.master_for("main", retry=None)
        self.tokens = []

    def take_lock(self):
        """As an application would: tries until a replica has the lock too."""

        def attempt():
            with suppress(redis.RedisError):
                batch = self.app.pipeline(transaction=False)
                batch.execute_command("LOCK.ACQUIRE", f"lock:{len(self.tokens)}", "app", 600_000)
                token, copies = batch.wait(1, 500).execute()
                return copies and token

        self.tokens.append(wait_until(attempt, FAILOVER_SECONDS, "a primary to take writes"))

    def new_primary(self):
        [promoted] = [each for each in self.replicas if each.port == self.finder.discover_master("main")[1]]
        return promoted

    def assert_whole_again(self):
        promoted = self.new_primary()

        def follows(server):
            # Sentinel closes the clients of a server when it changes its role.
            with suppress(ConnectionError), server.client() as client:
                return server is promoted or status(client, "master_port") == str(promoted.port)

        servers = [self.old_primary, *self.replicas]
        wait_until(lambda: all(map(follows, servers)), FAILOVER_SECONDS, "all to follow the new primary")
        self.take_lock()
        everyone = [each.client() for each in servers]
        catch_up(promoted.client(), *everyone)
        assert self.tokens == sorted(set(self.tokens))
        for client in everyone:
            assert sorted(client.run("KEYS", "*")) == [b"lock:%d" % n for n in range(len(self.tokens))]


@pytest.fixture
def group(start_server, redis_program, tmp_path):
    servers = [start_server(config=shutil.copy(ROOT / "conf/replicated.conf", tmp_path / name)) for name in "abc"]
    with Relay(servers[0].port) as relay:
        servers[0].args += ["--replica-announce-port", relay.port]
        servers[0].restart()
        for replica in servers[1:]:
            follow(replica.client(), relay.port)

        text = (ROOT / "conf/sentinel.conf").read_text().replace(" 6379 ", f" {relay.port} ")
        sentinels = []
        for name in "xyz":
            (tmp_path / name).write_text(text.replace("main 60000", "main 10000"))
            sentinels.append(start_server(program=redis_program.with_name("redis-sentinel"), config=tmp_path / name))
            assert sentinels[-1].client().run("SENTINEL", "DEBUG", *HASTE) == "OK"

        def knows_everyone(sentinel):
            with sentinel.client() as client:
                facts = as_dict(client.run("SENTINEL", "MASTER", "main"))
            return facts[b"num-slaves"] == facts[b"num-other-sentinels"] == b"2"

        wait_until(lambda: all(map(knows_everyone, sentinels)), what="the Sentinels to meet")
        group = Group(servers, relay, sentinels)
        group.take_lock()
        group.take_lock()
        catch_up(*(each.client() for each in servers))
        yield group
        group.app.close()


def test_failover_after_the_primary_is_killed(group):
    group.old_primary.kill()
    group.take_lock()
    group.old_primary.start()
    group.assert_whole_again()


def test_failover_after_a_partition(group):
    stranded = group.old_primary.client()
    group.relay.partition()
    assert stranded.run("SET", "lost", 1) == "OK"
    group.take_lock()
    wait_until(lambda: stranded.run("SET", "lost", 2).startswith("NOREPLICAS"))
    group.relay.heal()
    group.assert_whole_again()
