"""Installs and runs what the folders of tests/clients need."""

import os
import shutil
import subprocess
from pathlib import Path

from support.server import ROOT

DOWNLOADS = ROOT / "build/clients"
MAVEN = ["mvn", "--batch-mode", "--no-transfer-progress", f"-Dmaven.repo.local={DOWNLOADS / 'maven'}"]


def require(**packages_by_program: str) -> None:
    """Installs the Debian package of each program that is not on PATH."""
    missing = [package for program, package in packages_by_program.items() if not shutil.which(program)]
    subprocess.run([ROOT / ".ci/install", *missing], check=True)


def run(folder: str | Path, *command: str | Path, **variables: str) -> None:
    subprocess.run(command, cwd=ROOT / "tests/clients" / folder, env=os.environ | variables, check=True)


def python_tools(folder: str, *packages: Path) -> Path:
    """Gives the `bin` of the folder's own environment."""
    tools = DOWNLOADS / folder / "bin"
    if not (tools / "pip").exists():
        run(folder, "python3", "-m", "venv", tools.parent)
    run(folder, tools / "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt", *packages)
    return tools


def install_node_packages() -> None:
    require(node="nodejs", npm="npm")
    run("node", "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
