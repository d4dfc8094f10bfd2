"""The server as a daemon: detaching, its pid file and log, service managers, and limits."""

import os
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support.client import Client
from support.replication import follow
from support.server import REDKITE, free_port
from support.wait import wait_until

READY = "Ready to accept connections"


@pytest.fixture
def daemonize(tmp_path):
    """Runs the server with `daemonize yes` until its first process has exited and let go of its output."""
    pids = []

    def run(port, *args):
        options = ["--daemonize", "yes", "--pidfile", "pid", "--bind", "127.0.0.1", "--port", str(port), *args]
        done = subprocess.run(
            [REDKITE, *options], cwd=tmp_path, capture_output=True, text=True, timeout=30, check=False
        )
        if done.returncode == 0:
            pids.append(os.pidfd_open(int((tmp_path / "pid").read_text())))
        return done

    yield run
    for pid in pids:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(pid, signal.SIGKILL)
        os.close(pid)


@pytest.fixture
def manager(tmp_path):
    """Stands in for systemd: the socket that it would offer, and the prefix that names it to a server."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as inbox:
        inbox.bind(str(tmp_path / "notify"))
        inbox.settimeout(20)
        yield inbox, ["env", f"NOTIFY_SOCKET={tmp_path / 'notify'}"]


@pytest.fixture
def large_dump(start_server, tmp_path):
    server = start_server("--rdbcompression", "no", dir=tmp_path / "data")
    server.client().pipeline(
        ("MSET", *(word for j in range(500) for word in (f"{i}:{j}", "v" * 50))) for i in range(800)
    )
    server.stop()
    return server.dir / "dump.rdb"


def test_a_daemon_serves_as_soon_as_its_parent_exits(daemonize, tmp_path):
    port = free_port()
    done = daemonize(port, "--logfile", "log")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    pid = int((tmp_path / "pid").read_text())
    assert os.getsid(pid) == pid
    assert READY in (tmp_path / "log").read_text()

    second = daemonize(port)
    assert second.returncode == 1
    assert "in use" in second.stderr
    assert (tmp_path / "pid").read_text() == f"{pid}\n"

    with Client.connect(("127.0.0.1", port)) as client:
        assert client.info("server")["process_id"] == str(pid)
        client.send("SHUTDOWN")
        wait_until(lambda: not (tmp_path / "pid").exists(), what="the pid file to go")


def test_a_daemons_parent_tells_of_a_damaged_file(daemonize, tmp_path):
    (tmp_path / "dump.rdb").write_bytes(b"REDIS0009\x00\x05ab")
    done = daemonize(free_port(), "--logfile", "log")
    assert done.returncode == 1
    assert "dump.rdb" in done.stderr
    assert "dump.rdb" in (tmp_path / "log").read_text().splitlines()[-1]
    assert not (tmp_path / "pid").exists()


def test_a_pidfile_that_cannot_be_written_is_only_a_warning(start_server):
    assert "Cannot write pidfile absent/pid" in start_server("--pidfile", "absent/pid").log()


def test_a_logfile_that_cannot_be_written_stops_the_start(start_server):
    server = start_server("--logfile", "absent/log", wait=False)
    assert server.wait() == 1
    assert "absent/log: No such file or directory" in server.log()


def test_the_log_follows_rotation_and_not_dir(start_server, tmp_path):
    server = start_server("--logfile", "log", "--enable-protected-configs", "yes")
    (server.dir / "log").rename(server.dir / "log.1")
    assert server.client().run("CONFIG", "SET", "dir", str(tmp_path)) == "OK"
    os.kill(server.pid, signal.SIGHUP)
    server.stop()
    assert READY in (server.dir / "log.1").read_text()
    assert "SIGTERM" in (server.dir / "log").read_text()
    assert server.log() == ""


def test_loglevel_changes_at_once(server, client):
    assert client.run("CONFIG", "SET", "loglevel", "warning") == "OK"
    server.stop()
    assert READY in server.log()
    assert "SIGTERM" not in server.log()


def test_syslog(start_server, tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("needs a mount namespace, to give the server a /dev/log of its own")
    (tmp_path / "null").touch()
    private_dev = f'mount --bind /dev/null {tmp_path}/null && mount --rbind {tmp_path} /dev && exec "$@"'
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as inbox:
        inbox.bind(str(tmp_path / "log"))
        inbox.settimeout(20)
        options = ["--syslog-enabled", "yes", "--syslog-ident", "cache", "--syslog-facility", "local3"]
        server = start_server(*options, prefix=["unshare", "--mount", "sh", "-c", private_dev, "sh"])
        line = inbox.recv(1000).decode()
    assert int(line[1 : line.index(">")]) >> 3 == 19  # local3
    assert f"cache[{server.pid}]: redkite" in line


@pytest.mark.parametrize("setting", ["systemd", "auto"])
def test_systemd_hears_of_loading_readiness_and_stopping(start_server, manager, large_dump, setting):
    inbox, prefix = manager
    server = start_server(
        "--supervised", setting, "--daemonize", "yes", prefix=prefix, dir=large_dump.parent, wait=False
    )
    assert b"EXTEND_TIMEOUT_USEC=" in inbox.recv(1000)
    assert any(b"READY=1" in inbox.recv(1000) for _ in range(60))
    client = server.client()
    assert client.run("DBSIZE") == 400_000
    assert client.info("server")["process_supervised"] == "systemd"
    client.send("SHUTDOWN", "NOSAVE")
    assert b"STOPPING=1" in inbox.recv(1000)
    assert server.wait() == 0


def test_supervised_without_a_manager(start_server):
    server = start_server("--supervised", "systemd", prefix=["env", "-u", "NOTIFY_SOCKET"])
    assert server.client().info("server")["process_supervised"] == "no"


def test_upstart_sees_the_server_stop_itself_when_ready(start_server):
    server = start_server("--supervised", "upstart", prefix=["env", "UPSTART_JOB=redkite"], wait=False)
    wait_until(lambda: "(stopped)" in Path(f"/proc/{server.pid}/status").read_text(), what="SIGSTOP")
    os.kill(server.pid, signal.SIGCONT)
    assert server.client().info("server")["process_supervised"] == "upstart"


def test_sigterm_while_loading_leaves_the_file_whole(start_server, manager, large_dump):
    inbox, prefix = manager
    before = large_dump.read_bytes()
    server = start_server("--supervised", "systemd", prefix=prefix, dir=large_dump.parent, wait=False)
    assert b"Loading" in inbox.recv(1000)
    server.stop()
    if READY in server.log():
        pytest.skip("the load was over before the signal came")
    assert large_dump.read_bytes() == before


def test_no_write_is_acknowledged_after_the_last_snapshot(server):
    first, second = server.client(), server.client()
    assert [first.run("PING"), second.run("PING")] == ["PONG", "PONG"]
    os.kill(server.pid, signal.SIGSTOP)  # So that both commands are found in one turn.
    first.send("SHUTDOWN")
    second.send("SET", "late", "v")
    os.kill(server.pid, signal.SIGCONT)
    acknowledged = not second.is_closed()
    assert server.wait() == 0
    assert server.start().client().run("EXISTS", "late") >= acknowledged


def test_no_socket_takes_the_place_of_a_closed_standard_descriptor(start_server):
    server = start_server(prefix=["sh", "-c", 'exec "$@" <&- >&-', "sh"])
    assert [os.readlink(f"/proc/{server.pid}/fd/{number}") for number in (0, 1)] == ["/dev/null"] * 2


def test_maxclients_fits_the_limit_on_open_files(start_server):
    server = start_server(prefix=["prlimit", "--nofile=50:100"])
    client = server.client()
    assert client.run("CONFIG", "GET", "maxclients")[1] == b"68"
    assert "try with 68" in str(client.run("CONFIG", "SET", "maxclients", 69))
    others = [server.client() for _ in range(67)]
    assert [other.run("PING") for other in others] == ["PONG"] * 67
    assert "max number of clients" in str(server.client().reply())
    assert client.run("SAVE") == "OK"


def title_of(server):
    return Path(f"/proc/{server.pid}/cmdline").read_bytes().rstrip(b"\0").decode()


def test_the_title_hides_the_arguments(start_server):
    server = start_server("--requirepass", "open-sesame")
    assert title_of(server) == f"{REDKITE} 127.0.0.1:{server.port}"
    client = server.client()
    client.run("AUTH", "open-sesame")
    assert client.run("CONFIG", "SET", "proc-title-template", "{{ {port} " + "x" * 200) == "OK"
    assert title_of(server) == f"{{ {server.port} " + "x" * 200
    assert "template format is invalid" in client.run("CONFIG", "SET", "proc-title-template", "{nothing}")
    assert "--set-proc-title" in title_of(start_server("--set-proc-title", "no"))


def test_the_title_shows_cluster_mode(start_server):
    server = start_server("--cluster-enabled", "yes", "--cluster-port", free_port())
    assert title_of(server) == f"{REDKITE} 127.0.0.1:{server.port} [cluster]"


def test_it_saves_and_replicates_when_no_thread_can_be_started(start_server, server, client):
    if server.is_sanitized():
        pytest.skip("a sanitizer cannot lay out its memory under this limit")
    # A thread's stack is as large as this limit, and no such stack fits the address space.
    starved = start_server(prefix=["prlimit", f"--stack={64 << 30}", f"--as={32 << 30}"])
    other = starved.client()
    client.run("SET", "k", "v")
    follow(other, server.port)
    other.pipeline([["REPLICAOF", "NO", "ONE"], ["CONFIG", "SET", "appendonly", "yes"], ["BGSAVE"]])
    assert other.pipeline([["INCR", "n"], ["WAITAOF", 1, 0, 0]]) == [1, [1, 0]]
    wait_until(lambda: other.info("persistence")["rdb_bgsave_in_progress"] == "0")
    assert other.info("persistence")["rdb_last_bgsave_status"] == "ok"
    assert len(list(Path(f"/proc/{starved.pid}/task").iterdir())) == 1
    assert starved.restart().client().run("MGET", "k", "n") == [b"v", b"1"]
