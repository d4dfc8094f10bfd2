"""/metrics, against Debian's Prometheus, promtool and redis_exporter."""

import json
import subprocess
import urllib.parse
import urllib.request
from contextlib import ExitStack, suppress

import pytest

from support.server import ROOT, free_port
from support.wait import wait_until
from support.web import Metrics

PROGRAMS = ROOT / "build/prometheus/usr/bin"
HOSTILE_FAMILIES = [b'a"b\\c\nd', b"\xff\x00"]
# These describe the exporter itself, or what only it does.
ONLY_THE_EXPORTERS = ("redis_exporter_", "redis_target_", "redis_last_key_groups_")
# Debian's exporter is older than INFO's Keysizes section and its figure `subexpiry`, and misreads them.
MISREAD = ("redis_db0_distrib_", "redis_db_keys_cached")


@pytest.fixture
def start_program(tmp_path):
    with ExitStack() as stack:

        def start(name, *args):
            process = stack.enter_context(subprocess.Popen([PROGRAMS / name, *args], cwd=tmp_path))
            stack.callback(process.kill)

        yield start


@pytest.fixture
def site(start_site):
    site = start_site("--appendonly", "yes")
    replica = start_site("--replicaof", "127.0.0.1", site.server.port)
    client = site.server.client()
    for prefix in (b"shop", *HOSTILE_FAMILIES):
        client.pipeline(("SET", b"%s:%d" % (prefix, number), "v", "EX", 1000) for number in range(100))
    client.pipeline([("GET", "shop:1"), ("LPOP", "shop:1")])
    wait_until(lambda: replica.server.client().run("DBSIZE") == 300)
    site.replica = replica
    return site


def fetch(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=20) as response:
        return response.read().decode()


def exporters_metrics(start_program, server):
    address = f"127.0.0.1:{free_port()}"
    flags = ["-redis.addr", f"127.0.0.1:{server.port}", "-web.listen-address", address, "-redis-only-metrics"]
    start_program("prometheus-redis-exporter", *flags)
    return Metrics(wait_until(lambda: fetch(f"http://{address}/metrics")))


def test_every_metric_of_the_exporter_is_there_with_its_labels(site, start_program):
    for each in (site, site.replica):
        theirs = exporters_metrics(start_program, each.server).samples
        ours = {name: labels.keys() for name, labels, _ in each.metrics().samples}
        missing = {
            name
            for name, labels, _ in theirs
            if not name.startswith(ONLY_THE_EXPORTERS + MISREAD)
            and not (name in ours and {label for label, value in labels.items() if value} <= ours[name])
        }
        assert missing == set()


def test_promtool_objects_only_to_names_of_the_exporter(site, start_program):
    command = [PROGRAMS / "promtool", "check", "metrics"]
    checked = subprocess.run(command, input=site.get("/metrics").body, capture_output=True, check=False)
    objections = {line.split()[0] for line in checked.stderr.decode().splitlines()}
    exporters_names = {name for name, _, _ in exporters_metrics(start_program, site.server).samples}
    assert objections - exporters_names <= {"redis_lazyfreed_objects"}  # Later exporters than Debian's have it.


def test_prometheus_scrapes_with_a_password(site, start_program, tmp_path):
    site.server.client().run("CONFIG", "SET", "requirepass", "secret")
    job = {
        "job_name": "redkite",
        "scrape_interval": "1s",
        "basic_auth": {"username": "default", "password": "secret"},
        "static_configs": [{"targets": [f"127.0.0.1:{site.port}"]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    start_program("prometheus", *flags)

    def query(expression):
        answer = fetch(f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}")
        return answer and json.loads(answer)["data"]["result"]

    families = wait_until(lambda: query("redkite_family_keys == 100"), timeout=60)
    assert {each["metric"]["family"] for each in families} == {"shop:*", 'a"b\\c\nd:*', r'"\xff\x00:*"'}
    assert query('redis_db_keys{db="db0"} == 300')
