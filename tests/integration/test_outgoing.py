"""How a replica reaches its primary: names, the source address, failures, and whom it trusts."""

import socket

from support.certificates import Authority
from support.server import free_port
from support.wait import wait_until


def test_a_name_is_resolved_and_the_source_address_used(start_server):
    with socket.create_server(("127.0.0.1", 0)) as primary:
        primary.settimeout(20)
        replica = start_server("--bind-source-addr", "127.0.0.7", "--replicaof", "localhost", primary.getsockname()[1])
        connection, (source, _) = primary.accept()
        connection.settimeout(20)
        with connection, connection.makefile("rb") as link:
            assert (source, link.read(1)) == ("127.0.0.7", b"*")
            assert replica.client().run("REPLICAOF", "NO", "ONE") == "OK"
            assert b"listening-port" in link.read()  # Returns only once the replica hangs up.
    replica.stop()


def test_a_refused_connection_is_logged(start_server):
    replica = start_server("--replicaof", "127.0.0.1", free_port())
    wait_until(lambda: "Connection refused" in replica.log(), what="the log line")
    replica.stop()


def test_a_primary_from_another_authority_is_not_trusted(start_server, tmp_path_factory):
    ours, theirs = (Authority(tmp_path_factory.mktemp("authority")) for _ in range(2))
    port = free_port()
    start_server("--tls-port", port, "--tls-auth-clients", "no", *theirs.server_args())
    replica = start_server("--tls-replication", "yes", *ours.server_args(), "--replicaof", "127.0.0.1", port)
    wait_until(lambda: "certificate verify failed" in replica.log(), what="the log line")
    assert replica.client().info("replication")["master_link_status"] == "down"
