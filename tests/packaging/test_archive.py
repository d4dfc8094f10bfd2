"""The archive that `make dist` made for this machine, in a root that holds nothing else. Needs root."""

import platform
import tarfile
from pathlib import Path

import pytest

from support.server import ROOT
from support.wait import wait_until


@pytest.fixture
def root(tmp_path):
    archives = (ROOT / "build/dist").glob(f"redkite-*-linux-{platform.machine()}.tar.gz")
    with tarfile.open(max(archives, key=lambda path: path.stat().st_mtime)) as archive:
        archive.extractall(tmp_path / "unpacked")
    return next((tmp_path / "unpacked").iterdir())


@pytest.fixture
def start_in_root(start_server, root):
    return lambda *args: start_server(*args, program=Path("/redkite-server"), prefix=["chroot", root])


def test_it_serves_and_keeps_its_data(start_in_root):
    server = start_in_root()
    assert server.client().run("EVAL", "return redis.call('SET', 'k', bit.tohex(255))", 0) == "OK"
    assert server.restart().client().run("GET", "k") == b"000000ff"


def test_it_looks_names_up_without_the_systems_plugins(start_in_root, root):
    (root / "etc").mkdir()
    (root / "etc/hosts").write_text("127.0.0.1 primary.test\n")
    (root / "etc/nsswitch.conf").write_text("hosts: resolve\n")
    primary = start_in_root("--dbfilename", "primary.rdb")
    primary.client().run("SET", "k", "v")
    replica = start_in_root("--replicaof", "primary.test", primary.port).client()
    wait_until(lambda: replica.run("GET", "k") == b"v", what="the replica to sync")


def test_it_has_the_licenses(root):
    names = {path.name for path in root.glob("licenses/**/*")}
    assert names >= {"libc6-dev", "liblua5.1-0-dev", "libssl-dev", "libmimalloc-dev", "Apache-2.0", "LGPL-2.1"}
