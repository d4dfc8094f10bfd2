"""TLS for clients: certificates, settings, live changes and large transfers."""

import random
import shutil
import socket
import ssl
import subprocess

import pytest

from support import resp
from support.certificates import Authority, openssl
from support.client import Client
from support.server import free_port
from support.wait import wait_until

VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def server(start_server, authority, port):
    return start_server("--tls-port", port, *authority.server_args())


@pytest.fixture
def context(authority):
    return authority.client_context(authority.issue("app"))


def connect(port, context, **options):
    plain = socket.create_connection(("127.0.0.1", port), 20)
    return Client(context.wrap_socket(plain, server_hostname="127.0.0.1", **options))


def is_served(port, context):
    try:
        with connect(port, context) as client:
            return client.run("PING") == "PONG"
    except OSError:
        return False


def change(client, *pairs):
    assert client.run("CONFIG", "SET", *pairs) == "OK"


@pytest.mark.parametrize("version", VERSIONS, ids=lambda version: version.name)
def test_large_values_and_deep_pipelines(client, port, context, version):
    context.maximum_version = version
    value = random.Random(1).randbytes(20_000_000)
    with connect(port, context) as secure:
        assert secure.run("SET", "big", value) == "OK"
        assert secure.pipeline([("GET", "big"), ("PING",), ("GET", "big")]) == [value, "PONG", value]
        assert secure.pipeline([("INCR", "n")] * 50_000) == list(range(1, 50_001))
    assert client.run("GET", "big") == value


def test_records_that_arrive_a_byte_at_a_time(server, port, context):
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = context.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
    with Client.connect(("127.0.0.1", port)) as wire:

        def complete(step):
            for _ in range(100):
                try:
                    return step()
                except ssl.SSLWantReadError:
                    for byte in outgoing.read():
                        wire.send_raw(bytes([byte]))
                    incoming.write(wire.socket.recv(65536))
            pytest.fail("no answer")

        complete(tls.do_handshake)
        tls.write(resp.encode("PING"))
        assert complete(tls.read) == b"+PONG\r\n"


def test_a_blocked_client_is_woken_and_quit_ends_tls_in_order(client, port, context):
    with connect(port, context, suppress_ragged_eofs=False) as secure:
        secure.send("BLPOP", "jobs", 0)
        assert client.run("RPUSH", "jobs", "a") == 1
        assert secure.reply() == [b"jobs", b"a"]
        assert secure.run("QUIT") == "OK"
        assert secure.socket.recv(1) == b""


@pytest.mark.parametrize(
    ("mode", "served"), [("yes", [True, False, False]), ("optional", [True, True, False]), ("no", [True, True, True])]
)
def test_who_is_served(client, port, authority, tmp_path, mode, served):
    change(client, "tls-auth-clients", mode)
    identities = [authority.issue("app"), None, Authority(tmp_path).issue("app")]
    assert [is_served(port, authority.client_context(identity)) for identity in identities] == served


def test_a_certificate_logs_its_user_in(client, port, authority):
    assert client.run("ACL", "SETUSER", "app", "on", "+@all") == "OK"
    change(client, "requirepass", "secret")

    def whoami(name):
        with connect(port, authority.client_context(authority.issue(name))) as secure:
            return secure.run("ACL", "WHOAMI")

    assert "NOAUTH" in str(whoami("app"))
    change(client, "tls-auth-clients-user", "CN")
    assert whoami("app") == b"app"
    assert "NOAUTH" in str(whoami("stranger"))


def test_plain_text_on_the_tls_port_runs_nothing(server, client, port):
    with Client.connect(("127.0.0.1", port)) as plain:
        plain.send("SET", "k", "v")
        wait_until(lambda: "TLS handshake with" in server.log(), what="the log line")
    assert client.run("EXISTS", "k") == 0
    assert client.info("clients")["connected_clients"] == "1"


def test_a_refused_client_hears_why_or_is_dropped(client, port, context):
    change(client, "maxclients", 1)
    with connect(port, context) as secure:
        assert "max number of clients" in str(secure.reply())
    with Client.connect(("127.0.0.1", port)) as silent:
        assert silent.is_closed()


def test_protocols_and_ciphers(client, port, context):
    change(client, "tls-ciphersuites", "TLS_CHACHA20_POLY1305_SHA256")
    with connect(port, context) as secure:
        assert secure.socket.cipher()[0] == "TLS_CHACHA20_POLY1305_SHA256"

    ours, theirs = "ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES256-GCM-SHA384"
    context.set_ciphers(f"{theirs}:{ours}")
    change(client, "tls-protocols", "TLSv1.2", "tls-ciphers", f"{ours}:{theirs}")
    for preference, chosen in [("no", theirs), ("yes", ours)]:
        change(client, "tls-prefer-server-ciphers", preference)
        with connect(port, context) as secure:
            assert (secure.socket.version(), secure.socket.cipher()[0]) == ("TLSv1.2", chosen)


@pytest.mark.parametrize("version", VERSIONS, ids=lambda version: version.name)
@pytest.mark.parametrize("caching", ["yes", "no"])
def test_session_caching(client, port, context, version, caching):
    change(client, "tls-session-caching", caching)
    context.maximum_version = version
    with connect(port, context) as first:
        assert first.run("PING") == "PONG"
        with connect(port, context, session=first.socket.session) as second:
            assert second.socket.session_reused == (caching == "yes")


def test_a_renewed_certificate_is_read_from_the_same_path(client, port, authority, context, tmp_path):
    paths = tmp_path / "live.crt", tmp_path / "live.key"
    with connect(port, context) as earlier:
        for name in ["first", "second"]:
            for source, path in zip(authority.issue(name), paths, strict=True):
                shutil.copy(source, path)
            change(client, "tls-cert-file", str(paths[0]), "tls-key-file", str(paths[1]))
            with connect(port, context) as secure:
                assert secure.socket.getpeercert()["subject"] == ((("commonName", name),),)
        assert earlier.run("PING") == "PONG"


@pytest.mark.parametrize(
    "name", ["tls-cert-file", "tls-key-file", "tls-ca-cert-file", "tls-dh-params-file", "tls-ciphers"]
)
def test_a_bad_change_keeps_the_old_settings(client, port, context, name):
    assert f"Cannot use {name} absent" in str(client.run("CONFIG", "SET", name, "absent"))
    assert is_served(port, context)


def test_tls_is_switched_on_and_off_while_running(start_server, authority, port, context):
    client = start_server().client()
    assert "TLS needs tls-cert-file" in str(client.run("CONFIG", "SET", "tls-port", port))
    change(client, "port", 0, "tls-port", port, *(str(word).removeprefix("--") for word in authority.server_args()))
    assert is_served(port, context)
    change(client, "tls-port", 0)
    assert not is_served(port, context)


def test_a_key_with_a_passphrase(start_server, authority, port, context, tmp_path):
    openssl("pkey", "-in", authority.issue("server")[1], "-aes128", "-passout", "pass:sesame", "-out", tmp_path / "key")
    args = ["--tls-port", port, *authority.server_args(), "--tls-key-file", tmp_path / "key"]
    without = start_server(*args, wait=False)
    assert without.wait() == 1
    assert "Cannot use tls-key-file" in without.log()
    start_server(*args, "--tls-key-file-pass", "sesame")
    assert is_served(port, context)


def test_redis_cli(server, port, authority, redis_program):
    certificate, key = authority.issue("app")
    options = ["--tls", "--cacert", authority.certificate, "--cert", certificate, "--key", key, "-p", str(port)]
    assert subprocess.check_output([redis_program.with_name("redis-cli"), *options, "PING"], timeout=20) == b"PONG\n"


def test_migrate_uses_tls_under_tls_cluster(server, client, port, start_server, authority, tmp_path):
    value = random.Random(1).randbytes(300_000)
    source = start_server("--tls-cluster", "yes", *authority.server_args()).client()
    source.run("MSET", "a", value, "b", "small")
    for key in "ab":
        assert source.run("MIGRATE", "127.0.0.1", port, key, 0, 10_000) == "OK"
    assert client.run("MGET", "a", "b") == [value, b"small"]

    stranger = start_server("--tls-cluster", "yes", *Authority(tmp_path).server_args()).client()
    stranger.run("SET", "c", "v")
    assert stranger.run("MIGRATE", "127.0.0.1", port, "c", 0, 10_000).startswith("IOERR")
    assert stranger.run("GET", "c") == b"v"
