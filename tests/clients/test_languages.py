"""Installs, lints and runs each language's client tests against fresh servers."""

import pytest

from support.drills import BRISK, Drills, serve
from support.server import REDKITE, ROOT
from support.toolchains import DOWNLOADS, MAVEN, install_node_packages, python_tools, require, run


@pytest.fixture
def start_servers(start_server, has_search):
    """Starts servers, and names their ports in SERVER_PORTS for the clients. HAS_SEARCH is yes or no."""

    def start(count):
        ports = ",".join(str(start_server().port) for _ in range(count))
        return {"SERVER_PORTS": ports, "HAS_SEARCH": "yes" if has_search else "no"}

    return start


@pytest.fixture
def clusters(single_node, start_cluster):
    """Names the port of a lone node, that of one among six, and where to ask for drills on the six."""
    cluster = start_cluster(*BRISK, primaries=3, replicas=3)
    with serve(Drills(cluster)) as url:
        ports = {"SINGLE_NODE_PORT": single_node, "SIX_NODES_PORT": cluster.nodes[0].port}
        yield {name: str(port) for name, port in ports.items()} | {"DRILLS_URL": url}


def run_python_tests(folder, *packages):
    """They start their own servers, with the usual fixtures."""
    tools = python_tools(folder, *packages)
    run(folder, tools / "ruff", "check")
    run(folder, tools / "ruff", "format", "--check")
    run(folder, tools / "pytest", "--quiet", ".")


def test_python():
    run_python_tests("python", ROOT / "clients/python")


@pytest.mark.usefixtures("needs_search")
def test_frameworks():
    run_python_tests("frameworks")


def test_java(start_servers, clusters):
    require(javac="default-jdk-headless", mvn="maven")
    run("java", *MAVEN, "checkstyle:check", "test", **start_servers(3), **clusters)


@pytest.mark.skipif(not REDKITE.name.startswith("redkite"), reason="the starter needs redkite")
@pytest.mark.usefixtures("redis_program")
def test_spring(clusters):
    require(javac="default-jdk-headless", mvn="maven", openssl="openssl")
    # Apart from the clusters, these tests start their own servers.
    run(ROOT / "clients/spring", *MAVEN, "checkstyle:check", "test", MAVEN_OPTS="-XX:TieredStopAtLevel=1", **clusters)


@pytest.mark.usefixtures("needs_search")
def test_spring_ai(start_servers):
    require(javac="default-jdk-headless", mvn="maven")
    run("spring_ai", *MAVEN, "checkstyle:check", "test", **start_servers(1))


def test_node(start_servers, clusters):
    install_node_packages()
    run("node", "npm", "run", "lint")
    run("node", "npm", "test", **start_servers(1), **clusters)


def test_go(start_servers, clusters):
    require(go="golang-go")
    modules = {"GOMODCACHE": str(DOWNLOADS / "go"), "GOFLAGS": "-modcacherw"}
    run("go", "sh", "-c", "! gofmt -l . | grep .")
    run("go", "go", "vet", **modules)
    run("go", "go", "test", "-count=1", "-timeout=180s", **modules, **start_servers(1), **clusters)
