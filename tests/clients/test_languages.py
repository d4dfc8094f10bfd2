"""Installs, lints and runs each language's client tests against fresh servers."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.server import REDKITE, ROOT

DOWNLOADS = ROOT / "build/clients"
MAVEN = ["mvn", "--batch-mode", "--no-transfer-progress", f"-Dmaven.repo.local={DOWNLOADS / 'maven'}"]


def require(**packages_by_program):
    """Installs the Debian package of each program that is not on PATH."""
    missing = [package for program, package in packages_by_program.items() if not shutil.which(program)]
    subprocess.run([ROOT / ".ci/install", *missing], check=True)


def run(folder, *command, **variables):
    subprocess.run(command, cwd=Path(__file__).parent / folder, env=os.environ | variables, check=True)


@pytest.fixture
def start_servers(start_server):
    """Starts servers, and names their ports in SERVER_PORTS for the clients."""

    def start(count):
        return {"SERVER_PORTS": ",".join(str(start_server().port) for _ in range(count))}

    return start


def test_python():
    tools = DOWNLOADS / "venv/bin"
    if not (tools / "pip").exists():
        run("python", "python3", "-m", "venv", tools.parent)
    run("python", tools / "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt")
    run("python", tools / "pip", "install", "--quiet", "--disable-pip-version-check", ROOT / "clients/python")
    run("python", tools / "ruff", "check")
    run("python", tools / "ruff", "format", "--check")
    # These tests start their own servers, with the usual fixtures.
    run("python", tools / "pytest", "--quiet", ".")


def test_java(start_servers):
    require(javac="default-jdk-headless", mvn="maven")
    run("java", *MAVEN, "checkstyle:check", "test", **start_servers(3))


@pytest.mark.skipif(not REDKITE.name.startswith("redkite"), reason="the starter needs redkite")
@pytest.mark.usefixtures("redis_program")
def test_spring():
    require(javac="default-jdk-headless", mvn="maven", openssl="openssl")
    # These tests start their own servers.
    run(ROOT / "clients/spring", *MAVEN, "checkstyle:check", "test", MAVEN_OPTS="-XX:TieredStopAtLevel=1")


def test_node(start_servers):
    require(node="nodejs", npm="npm")
    run("node", "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
    run("node", "npm", "run", "lint")
    run("node", "npm", "test", **start_servers(1))


def test_go(start_servers):
    require(go="golang-go")
    modules = {"GOMODCACHE": str(DOWNLOADS / "go"), "GOFLAGS": "-modcacherw"}
    run("go", "sh", "-c", "! gofmt -l . | grep .")
    run("go", "go", "vet", **modules)
    run("go", "go", "test", "-count=1", "-timeout=60s", **modules, **start_servers(1))
