"""The HTTP port and its guards. Timeouts and protected mode are in tests/unit/features/console."""

import socket
import ssl

import pytest

from support import resp
from support.certificates import Authority
from support.server import free_port
from support.wait import wait_until
from support.web import Site, basic

RESP_POST = b"POST /api/commands HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-resp\r\n"


@pytest.fixture
def site(start_site):
    return start_site()


@pytest.fixture
def client(site):
    return site.server.client()


def connect(site):
    return socket.create_connection(("127.0.0.1", site.port), 20)


def post_raw(connection, *words):
    body = resp.encode(*words)
    connection.sendall(RESP_POST + b"Connection: close\r\nContent-Length: %d\r\n\r\n" % len(body) + body)


def test_the_port_is_off_until_set(server, needs_http):
    client = server.client()
    assert "name=http" not in str(client.info("server"))
    site = Site(server, free_port())
    assert client.run("CONFIG", "SET", "http-port", site.port) == "OK"
    assert site.get("/healthz").body == b"ok\n"
    assert f"name=http,bind=127.0.0.1,port={site.port}" in client.info("server").values()
    assert "Unable to listen" in client.run("CONFIG", "SET", "http-port", server.port)
    assert site.get("/healthz").status == 200
    assert client.run("CONFIG", "SET", "http-port", 0) == "OK"
    with pytest.raises(ConnectionRefusedError):
        site.get("/healthz")


def test_the_page_is_built_in_and_has_a_strict_policy(site):
    page = site.get("/")
    assert (page.status, page.headers.get_content_type()) == (200, "text/html")
    assert b"Chart.js" in site.get("/chart.min.js").body
    for response in (page, site.get("/missing"), site.post(("PING",))):
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert site.get("/../CMakeLists.txt").status == 404
    assert site.request("HEAD", "/").headers["Content-Length"] == str(len(page.body))


def test_commands_run_as_an_ordinary_client(site, client):
    client.run("CONFIG", "SET", "slowlog-log-slower-than", 0)
    replies = site.post(("SELECT", 2), ("SET", b"\xff\r\n", b"\0"), ("GET", b"\xff\r\n"), ("NOPE",)).replies()
    assert replies[:3] == ["OK", "OK", b"\0"]
    assert replies[3].startswith("ERR unknown command")
    assert [b"SET", b"\xff\r\n", b"\0"] in [entry[3] for entry in client.run("SLOWLOG", "GET")]
    client.run("CONFIG", "SET", "maxclients", 1)
    assert site.post(("PING",)).body == b"ERR max number of clients reached\n"


def test_nothing_passes_between_the_requests_of_a_connection(start_site):
    site = start_site("--requirepass", "secret")
    connection = site.connect()

    def post(body, **headers):
        connection.request("POST", "/api/commands", body, {"Content-Type": "application/x-resp", **headers})
        response = connection.getresponse()
        return response.status, response.read()

    assert post(b"SELECT 1\r\nSET k v\r\nMULTI\r\n", **basic("", "secret")) == (200, b"+OK\r\n" * 3)
    first_socket = connection.sock
    assert post(b"GET k\r\n")[0] == 401
    assert post(b"GET k\r\n", **basic("default", "secret")) == (200, b"_\r\n")
    assert post(b"*2\r\n$3\r\nGET\r\n", **basic("", "secret"))[1].startswith(b"-ERR Protocol error")
    assert connection.sock is first_socket
    connection.close()


def test_a_blocked_request_is_answered_later_unless_its_browser_has_gone(site, client):
    with connect(site) as patient:
        post_raw(patient, "BLPOP", "jobs", 0)
        with connect(site) as gone:
            post_raw(gone, "BLPOP", "jobs", 0)
            wait_until(lambda: client.info()["blocked_clients"] == "2")
        wait_until(lambda: client.info()["blocked_clients"] == "1")
        client.run("RPUSH", "jobs", "a", "b")
        assert patient.makefile("rb").read().endswith(resp.encode("jobs", "a"))
    assert client.run("LRANGE", "jobs", 0, -1) == [b"b"]


def test_users_and_passwords_are_those_of_the_redis_port(site, client):
    client.run("ACL", "SETUSER", "shop", "on", ">pä:ss", "~shop:*", "+get", "+scan", "+lock.list")
    client.pipeline([("SET", "shop:1", "a"), ("SET", "secret:1", "b")])
    client.pipeline(("LOCK.ACQUIRE", key, "me", 60000) for key in ("shop:lock", "secret:lock"))
    client.run("CONFIG", "SET", "requirepass", "secret")
    shop = basic("shop", "pä:ss")

    assert site.get("/metrics").headers["WWW-Authenticate"].startswith("Basic")
    for headers in ({}, basic("shop", "wrong"), {"Authorization": "Basic !"}, {"Authorization": "Bearer secret"}):
        assert site.get("/metrics", **headers).status == 401
        assert site.post(("PING",), **headers).status == 401
    assert resp.as_dict(client.run("ACL", "LOG")[0])[b"username"] == b"shop"
    assert site.get("/healthz").status == site.get("/").status == 200

    assert site.get("/metrics", **shop).status == 403
    allowed, refused = site.post(("GET", "shop:1"), ("GET", "secret:1"), **shop).replies()
    assert (allowed, refused.split()[0]) == (b"a", "NOPERM")
    ((_, keys),) = site.post(("SCAN", 0, "COUNT", 100), path="/api/keys", **shop).replies()
    assert sorted(keys) == [[b"shop:1", None, None], [b"shop:lock", b"lock", None]]
    assert site.post(("LOCK.LIST", 0), path="/api/keys", **shop).replies() == [[b"0", [[b"shop:lock", b"lock", None]]]]


def test_listing_keys_follows_the_databases_of_each_selector(site, client):
    client.run("ACL", "SETUSER", "two", "on", "nopass", "+@all", "~shop:*", "db=0", "(+@all ~* db=1)")
    client.run("MSET", "shop:1", "a", "secret:1", "b")
    ((_, keys),) = site.post(("SCAN", 0), path="/api/keys", **basic("two", "")).replies()
    assert [name for name, _, _ in keys] == [b"shop:1"]
    assert not resp.as_dict(site.get("/api/login", **basic("two", "")).replies()[0])[b"reads_all_keys"]


def test_listing_keys_does_not_move_the_hit_rate(site, client):
    client.run("SET", "k", "v", "EX", 1000)
    ((_, [(key, kind, ttl_ms)]),) = site.post(("SCAN", 0), path="/api/keys").replies()
    assert (key, kind) == (b"k", b"string")
    assert 0 < ttl_ms <= 1_000_000
    assert site.post(("LOCK.INFO", "absent")).replies() == [None]
    assert client.info()["keyspace_hits"] == client.info()["keyspace_misses"] == "0"


def test_listing_keys_voids_no_cache_ticket(site, client):
    ticket = client.run("CACHE.GET", "k", 60000)[2]
    site.post(("SCAN", 0, "MATCH", "*"), path="/api/keys").replies()
    client.run("CACHE.SET", "k", ticket, "v", 60000)
    assert client.run("GET", "k") == b"v"


@pytest.mark.parametrize("command", [("PING",), ("SYNC",), ("PSYNC", "?", -1), ("MONITOR",), ("QUIT",)])
def test_listing_keys_takes_only_a_scan(site, client, command):
    assert site.post(command, path="/api/keys").status == 400
    assert client.info()["connected_clients"] == "1"


def test_foreign_hosts_and_origins_are_refused(start_site):
    site = start_site("--http-hosts", "cache.internal")
    for host in ("localhost:8080", "LOCALHOST", "[::1]:1", "192.168.1.5:9121", "Cache.Internal:443"):
        assert site.get("/healthz", Host=host).status == 200, host
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", "evil", "a@localhost", ""):
        assert site.get("/metrics", Host=host).status == 403, host
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1", f"http://localhost:{site.port}"):
        assert site.post(("SET", "k", "v"), Origin=origin).status == 403, origin
    assert site.post(("EXISTS", "k"), Origin=site.url).replies() == [0]


def test_only_a_post_of_resp_changes_anything(site, client):
    body = resp.encode("SET", "k", "v")
    for method in ("GET", "HEAD", "PUT", "OPTIONS"):
        response = site.request(method, "/api/commands", body, Content_Type="application/x-resp")
        assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (405, None)
    for kind in ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data"):
        assert site.request("POST", "/api/commands", body, Content_Type=kind).status == 415
    assert client.run("DBSIZE") == 0


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"GET /healthz HTTP/1.0\r\n\r\n", 200),
        (RESP_POST + b"Transfer-Encoding: chunked\r\n\r\n2\r\nPI\r\n4\r\nNG\r\n\r\n0\r\n\r\n", 200),
        (b"GET /healthz HTTP/1.1\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nHost: localhost\r\nHost: evil.example\r\n\r\n", 400),
        (resp.encode("SET", "k", "v"), 400),
        (RESP_POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400),
        (RESP_POST + b"Content-Length: 1048577\r\n\r\n", 413),
        (RESP_POST + b"Transfer-Encoding: chunked\r\n\r\n100001\r\n", 413),
        (b"GET /" + b"a" * 40_000, 431),
        (RESP_POST + b"Transfer-Encoding: chunked\r\n\r\n1;" + b"a" * 100_000, 431),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_the_status_of_an_unusual_request(site, request_bytes, status):
    with connect(site) as connection:
        connection.sendall(request_bytes)
        assert connection.recv(12) == b"HTTP/1.1 %d" % status


def test_replies_are_bounded_and_a_slow_reader_holds_up_nobody(site, client):
    client.run("SET", "large", b"x" * 1_000_000)
    assert site.post(*[("GET", "large")] * 5).status == 422
    assert len(site.post(*[("GET", "large")] * 4).body) > 4_000_000
    with connect(site) as slow:
        post_raw(slow, "MGET", *["large"] * 4)
        wait_until(lambda: "cmdstat_mget" in client.info("commandstats"))
        assert site.get("/healthz").status == 200
        assert slow.makefile("rb").read().count(b"x" * 1_000_000) == 4


def test_health_follows_a_busy_script_that_came_over_http(start_site, needs_lua):
    site = start_site("--busy-reply-threshold", 10)
    with connect(site) as runner:
        post_raw(runner, "EVAL", "while true do end", 0)
        wait_until(lambda: site.get("/healthz").status == 503)
        assert site.get("/healthz").body.startswith(b"BUSY")
        assert site.post(("SCRIPT", "KILL")).replies() == ["OK"]
        assert b"Script killed" in runner.makefile("rb").read()
    assert site.get("/healthz").status == 200


def test_health_follows_ping_when_saving_fails(site, client):
    client.run("CONFIG", "SET", "save", "1000 1")
    (site.server.dir / "dump.rdb").mkdir()
    client.run("BGSAVE")
    wait_until(lambda: client.run("PING").startswith("MISCONF"))
    health = site.get("/healthz")
    assert (health.status, health.body[:7]) == (503, b"MISCONF")
    client.run("CONFIG", "SET", "save", "")
    assert site.get("/healthz").status == 200


def test_an_acknowledged_write_is_in_the_log(start_site):
    site = start_site("--appendonly", "yes", "--appendfsync", "always")
    assert site.post(("SET", "k", "v")).replies() == ["OK"]
    site.server.kill()
    assert site.server.restart().client().run("GET", "k") == b"v"


def test_tls_settings_apply(start_site, tmp_path):
    authority = Authority(tmp_path)
    site = start_site("--tls-port", free_port(), "--tls-auth-clients-user", "CN", *authority.server_args())
    site.server.client().run("ACL", "SETUSER", "app", "on", "+acl|whoami")
    with pytest.raises((ConnectionError, ssl.SSLError)):
        site.get("/healthz")
    site.tls = authority.client_context()
    with pytest.raises((ConnectionError, ssl.SSLError)):
        site.get("/healthz")
    site.tls = authority.client_context(authority.issue("app"))
    assert site.post(("ACL", "WHOAMI"), Origin=f"https://127.0.0.1:{site.port}").replies() == [b"app"]
    assert site.post(("PING",), Origin=site.url).status == 403
