"""The cluster bus over real sockets, among redkite nodes and with Redis."""

import socket
import ssl
import struct
import subprocess
from contextlib import suppress

import pytest

from support.certificates import Authority
from support.client import TIMEOUT_SECONDS
from support.cluster import SLOTS, Cluster, begin_move, finish_move, key_in, move_keys, share, slot_of
from support.drills import BRISK
from support.replication import wait_for_status
from support.server import REDKITE, free_port
from support.wait import wait_until


def cluster_tool(redis_program, *words):
    command = [redis_program.with_name("redis-cli"), "--cluster", *words, "--cluster-yes"]
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=120, input="yes\n")


def address(node):
    return f"127.0.0.1:{node.port}"


def is_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def test_redis_cli_creates_checks_and_repairs_a_mixed_cluster(redis_program):
    with Cluster() as cluster:
        first, second, third = (cluster.start_node(program) for program in (REDKITE, redis_program, REDKITE))
        created = cluster_tool(redis_program, "create", *map(address, cluster.nodes))
        assert created.returncode == 0, created.stdout
        cluster.settle()

        # A move that stopped halfway.
        key = key_in(range(100, 200))
        assert first.run("SET", key, "kept") == "OK"
        begin_move(slot_of(key), first, second)
        move_keys(slot_of(key), first, second)
        assert cluster_tool(redis_program, "check", address(third)).returncode == 1
        fixed = cluster_tool(redis_program, "fix", address(third))
        assert fixed.returncode == 0, fixed.stdout
        cluster.settle()
        assert cluster_tool(redis_program, "check", address(first)).returncode == 0
        assert second.run("GET", key) == b"kept"


def test_each_kind_replaces_the_other_when_asked_and_when_it_dies(start_cluster, redis_program):
    cluster = start_cluster(primaries=[REDKITE, redis_program, REDKITE], replicas=[redis_program, REDKITE])
    keys = [key_in(share(index, 3)) for index in range(2)]
    for key, primary, replica in zip(keys, cluster.nodes, cluster.nodes[3:], strict=False):
        # Every write that was acknowledged must survive, although none waited for the replica.
        assert primary.admin.pipeline([("INCR", key)] * 500)[-1] == 500
        cluster.fail_over(replica)
        assert replica.run("GET", key) == b"500"

    for node in cluster.nodes:
        node.must("CONFIG", "SET", "cluster-node-timeout", 1500, "cluster-replica-validity-factor", 0)
    for key, replica, primary in zip(keys, cluster.nodes, cluster.nodes[3:], strict=False):
        primary.kill()
        wait_until(lambda: replica.run("GET", key) == b"500", timeout=60, what="the failover")  # noqa: B023


@pytest.mark.parametrize("is_same_shard", [True, False], ids=["its shard", "another shard"])
def test_a_replica_that_never_reached_its_new_primary_replaces_it_only_with_its_data(start_cluster, is_same_shard):
    cluster = start_cluster(*BRISK, primaries=3, replicas=1)
    first, second, _, sibling = cluster.nodes
    replica = cluster.add_node(primary=first)
    key = key_in(share(0, 3))
    assert first.admin.pipeline([("SET", key, "kept"), ("WAIT", 2, 0)]) == ["OK", 2]
    replica.must("CONFIG", "SET", "masterauth", "keeps new links down")

    new_primary = sibling if is_same_shard else second
    if is_same_shard:
        first.kill()
        sibling.must("CLUSTER", "FAILOVER", "TAKEOVER")
    else:
        replica.must("CLUSTER", "REPLICATE", second.id)
    wait_until(lambda: all(node.view()[replica.id].primary_id == new_primary.id for node in cluster.running))
    new_primary.kill()

    wait_until(lambda: "Not replacing the failed primary" in replica.log() or not replica.myself().primary_id, 30)
    if is_same_shard:
        cluster.settle()
        assert replica.run("GET", key) == b"kept"
    else:
        assert replica.myself().primary_id == second.id


def test_a_planned_failover_redirects_waiters_and_keeps_a_lock_alive(start_cluster):
    cluster = start_cluster(primaries=1, replicas=1)
    primary, replica = cluster.nodes
    token = primary.run("LOCK.ACQUIRE", "lock", "holder", 60_000, "KEEPALIVE", 3_600_000)
    waiter, popper = primary.client(), primary.client()
    waiter.send("LOCK.ACQUIRE", "lock", "waiter", 60_000, "WAIT", 0)
    popper.send("BLPOP", "jobs", 0)
    wait_until(lambda: primary.admin.info("clients")["blocked_clients"] == "2")

    cluster.fail_over(replica)
    assert waiter.read() == f"MOVED {slot_of('lock')} {address(replica)}"
    assert popper.read() == f"MOVED {slot_of('jobs')} {address(replica)}"
    assert replica.run("PTTL", "lock") > 3_000_000
    assert replica.run("LOCK.RELEASE", "lock", "holder", "TOKEN", token) == 0
    assert replica.run("LOCK.ACQUIRE", "lock", "waiter", 60_000) > token


@pytest.mark.parametrize("side", [0, 1], ids=["source", "target"])
def test_a_planned_failover_is_refused_while_a_slot_is_open(start_cluster, side):
    cluster = start_cluster(primaries=2, replicas=2)
    source, target = cluster.nodes[:2]
    primary, replica = cluster.nodes[side], cluster.nodes[2 + side]
    key = key_in([0])
    source.must("LOCK.ACQUIRE", key, "holder", 600_000)
    begin_move(0, source, target)
    move_keys(0, source, target)

    replica.must("CLUSTER", "FAILOVER")
    wait_until(lambda: "Refusing a manual failover" in primary.log() or not replica.myself().primary_id)
    assert replica.myself().primary_id == primary.id
    assert cluster.client().run("LOCK.ACQUIRE", key, "rival", 600_000) is None

    finish_move(0, source, target)
    cluster.settle()
    cluster.fail_over(replica)
    assert cluster.client().run("LOCK.ACQUIRE", key, "rival", 600_000) is None


def test_each_kind_takes_over_the_others_files_and_place(start_cluster, redis_program):
    cluster = start_cluster("--cluster-announce-hostname", "kite.example", primaries=[REDKITE, redis_program])
    ids = [node.id for node in cluster.nodes]
    keys = [key_in(share(index, 2)) for index in range(2)]
    for node, key in zip(cluster.nodes, keys, strict=True):
        node.must("SET", key, "kept")
        node.must("SAVE")
        node.kill()
    for node, program in zip(cluster.nodes, [redis_program, REDKITE], strict=True):
        node.use_program(program).start()
    cluster.settle()
    assert [node.id for node in cluster.nodes] == ids
    assert [node.run("GET", key) for node, key in zip(cluster.nodes, keys, strict=True)] == [b"kept"] * 2

    ours, theirs = reversed(cluster.nodes)
    assert ours.run("CLUSTER", "SLOTS") == theirs.run("CLUSTER", "SLOTS")
    assert sorted(ours.run("CLUSTER", "SHARDS")) == sorted(theirs.run("CLUSTER", "SHARDS"))

    wait_until(lambda: all(len(node.run("CLUSTER", "LINKS")) == 2 for node in cluster.nodes))
    for publisher, other in ((ours, theirs), (theirs, ours)):
        subscriber = other.client()
        subscriber.run("SUBSCRIBE", "news")
        publisher.must("PUBLISH", "news", b"\0" * 100_000)
        assert subscriber.read() == [b"message", b"news", b"\0" * 100_000]


def test_clients_are_not_sent_to_a_replica_that_is_loading(start_cluster, redis_program):
    settings = ("--enable-debug-command", "yes", "--repl-diskless-load", "flushdb", "--rdbcompression", "no")
    primary, replica = start_cluster(*BRISK, *settings, primaries=[redis_program], replicas=1).nodes

    def listed():
        return [server[2].decode() for server in replica.run("CLUSTER", "SLOTS")[0][2:]]

    primary.must("DEBUG", "POPULATE", 100, "key", 40_000)
    wait_until(lambda: listed() == [primary.id, replica.id])
    primary.must("CONFIG", "SET", "rdb-key-save-delay", 1_000_000)
    primary.must("DEBUG", "CHANGE-REPL-ID")
    primary.must("CLIENT", "KILL", "TYPE", "replica")
    wait_until(lambda: replica.admin.info("persistence")["loading"] == "1")
    assert listed() == [primary.id]


def test_a_replica_hears_each_message_once(start_cluster):
    primary, replica = start_cluster(primaries=1, replicas=1).nodes
    subscriber = replica.client()
    subscriber.run("SUBSCRIBE", "news")
    subscriber.run("SSUBSCRIBE", "shard")
    primary.must("PUBLISH", "news", 1)
    primary.must("SPUBLISH", "shard", 2)
    primary.must("SET", "key", 3)
    assert primary.run("WAIT", 1, 0) == 1
    primary.must("PUBLISH", "news", 4)
    assert [subscriber.read()[2] for _ in range(3)] == [b"1", b"2", b"4"]


def test_a_replica_comes_back_as_one_after_its_conf_is_rewritten(start_cluster, start_server, tmp_path):
    (primary,) = start_cluster(primaries=1).nodes
    config = tmp_path / "redkite.conf"
    config.write_text(f"cluster-enabled yes\ncluster-port {free_port()}\n")
    replica = start_server(config=config)
    replica.client().run("CLUSTER", "MEET", "127.0.0.1", primary.port, primary.bus_port)
    wait_until(lambda: replica.client().run("CLUSTER", "REPLICATE", primary.id) == "OK")
    assert replica.client().run("CONFIG", "REWRITE") == "OK"
    replica.kill()
    wait_for_status(replica.restart().client(), "master_link_status", "up")


@pytest.mark.parametrize(
    "message",
    [b"PING\r\n\r\n", b"RCmb\0\0\0\x10", b"RCmb\xff\xff\xff\xff", b"RCmb" + struct.pack(">IH", 2256, 1) + bytes(2246)],
    ids=["not the bus", "too short", "too long", "no sender"],
)
def test_a_bad_message_closes_only_its_link(start_cluster, message):
    node = start_cluster(primaries=2).nodes[0]
    wait_until(lambda: len(node.run("CLUSTER", "LINKS")) == 2)
    links = [link[:6] for link in node.run("CLUSTER", "LINKS")]
    with socket.create_connection(("127.0.0.1", node.bus_port), TIMEOUT_SECONDS) as connection:
        connection.sendall(message)
        assert is_closed(connection)
    assert [link[:6] for link in node.run("CLUSTER", "LINKS")] == links


def test_protected_mode_covers_the_bus():
    with Cluster() as cluster:
        node = cluster.start_node()
        node.must("CONFIG", "SET", "trusted-networks", "127.0.0.1")
        with socket.create_connection(("127.0.0.1", node.bus_port), TIMEOUT_SECONDS, ("127.0.0.2", 0)) as connection:
            assert is_closed(connection)
        assert "protected mode" in node.log()


def test_over_tls_the_bus_joins_redis_and_wants_a_certificate(redis_program, tmp_path):
    authority = Authority(tmp_path)
    tls = [*authority.server_args(), "--tls-cluster", "yes", "--tls-replication", "yes", "--tls-auth-clients", "no"]
    with Cluster(*tls) as cluster:
        tls_ports = [free_port(), free_port()]
        theirs = cluster.start_node(redis_program, "--tls-port", tls_ports[0])
        ours = cluster.start_node(REDKITE, "--tls-port", tls_ports[1])
        theirs.must("CLUSTER", "ADDSLOTSRANGE", 0, SLOTS - 1)
        ours.must("CLUSTER", "MEET", "127.0.0.1", tls_ports[0], theirs.bus_port)
        cluster.replicate(ours, theirs)
        wait_for_status(ours.admin, "master_link_status", "up")
        assert ours.run("ROLE")[2] == tls_ports[0]
        # A plain client is given plain ports.
        assert f"{address(theirs)}@".encode() in ours.run("CLUSTER", "NODES")
        assert f"{address(ours)}@".encode() in theirs.run("CLUSTER", "NODES")

        plain = socket.create_connection(("127.0.0.1", ours.bus_port), TIMEOUT_SECONDS)
        connection = authority.client_context().wrap_socket(plain, server_hostname="127.0.0.1")
        with connection, pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
            connection.recv(1)


def test_a_node_does_not_start_on_a_file_that_is_in_use_or_damaged(start_cluster, start_server):
    (node,) = start_cluster(primaries=1).nodes

    def complaint():
        server = start_server("--cluster-enabled", "yes", "--cluster-port", free_port(), dir=node.dir, wait=False)
        assert server.wait() == 1
        return server.log()

    assert "Another server is using" in complaint()
    node.kill()
    file = node.dir / "nodes.conf"
    damaged = file.read_text().replace("0-16383", "0-x")
    file.write_text(damaged)
    assert 'nodes.conf: line 1: "x" is not a slot' in complaint()
    assert file.read_text() == damaged


def test_a_new_node_claims_the_slots_of_the_keys_that_it_loads(start_server):
    server = start_server()
    server.client().pipeline([("SET", "key", "value"), ("SAVE",)])
    client = server.restart("--cluster-enabled", "yes", "--cluster-port", free_port()).client()
    assert [each[:2] for each in client.run("CLUSTER", "SLOTS")] == [[slot_of("key")] * 2]


def test_a_node_does_not_start_on_keys_of_another_database(start_server):
    server = start_server()
    server.client().pipeline([("SELECT", 3), ("SET", "key", "value"), ("SAVE",)])
    server.kill()
    node = start_server("--cluster-single-node", "yes", dir=server.dir, wait=False)
    assert node.wait() == 1
    assert "it uses database 3, but a cluster node has only database 0" in node.log()


def test_a_single_node_names_the_address_that_the_client_used(start_server):
    server = start_server("--cluster-single-node", "yes")
    ((first, last, (ip, port, *_)),) = server.client().run("CLUSTER", "SLOTS")
    assert (first, last, ip, port) == (0, SLOTS - 1, b"127.0.0.1", server.port)
    assert not (server.dir / "nodes.conf").exists()
