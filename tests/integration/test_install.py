"""What `cmake --install` lays down. tests/packaging/check tries the package itself, in a clean root."""

import shutil
import subprocess

import pytest

from support.server import REDKITE


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", REDKITE.parent, "--prefix", folder], check=True, capture_output=True)
    return folder


def test_the_redis_server_link_serves_with_the_sample_conf(start_server, prefix, tmp_path):
    conf = tmp_path / "redkite.conf"
    conf.write_text((prefix / "share/redkite/redkite.conf").read_text().replace("/var/lib/redkite", str(tmp_path)))
    server = start_server(program=prefix / "lib/redkite/bin/redis-server", config=conf)
    assert "redkite_version" in server.client().info("server")
    assert [path.name for path in (prefix / "bin").iterdir()] == ["redkite-server"]


def test_the_man_page_names_every_option(prefix):
    page = (prefix / "share/man/man1/redkite-server.1").read_text().replace("\\-", "-")
    lines = subprocess.check_output([REDKITE, "--help"], text=True).split("Options:")[1].split("\n\n")[0].splitlines()
    options = [option for line in lines if line.startswith("  -") for option in line.split()[0].split(",")]
    assert "--version" in options
    assert [option for option in options if option not in page] == []


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(prefix, tmp_path):
    unit = tmp_path / "redkite.service"
    text = (prefix / "lib/systemd/system/redkite.service").read_text()
    unit.write_text(text.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    report = subprocess.check_output(
        ["systemd-analyze", "verify", "--man=no", unit], stderr=subprocess.STDOUT, text=True
    )
    assert "redkite" not in report
