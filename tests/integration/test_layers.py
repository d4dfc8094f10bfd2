"""Layers depend one way, as the add_layer lines of src/CMakeLists.txt lay down."""

import re

from support.server import ROOT

SOURCES, HEADERS = ROOT / "src", ROOT / "include/redkite"
LINKS = {
    name: libraries.split()
    for name, libraries in re.findall(r"^\s*add_layer\((\w+)([^)]*)\)", (SOURCES / "CMakeLists.txt").read_text(), re.M)
}
LINKS["app"].append("scripting")  # Only with REDKITE_LUA.


def reachable(layer):
    return {layer}.union(*(reachable(library) for library in LINKS[layer] if library in LINKS))


def includes():
    """Each layer, file and name that the file includes."""
    for layer in LINKS:
        for path in [*(SOURCES / layer).rglob("*.?pp"), *(HEADERS / layer).rglob("*.?pp")]:
            for name in re.findall(r'^#\s*include ["<](.+)[">]', path.read_text(), re.M):
                yield layer, path.relative_to(ROOT), name


def test_every_folder_is_a_layer():
    folders = {path.name for root in (SOURCES, HEADERS) for path in root.iterdir() if path.is_dir()}
    assert folders == LINKS.keys()


def test_a_layer_includes_only_what_it_links():
    wrong = [
        f"{path} includes {name}"
        for layer, path, name in includes()
        if name.startswith("..") or name.removeprefix("redkite/").split("/")[0] in LINKS.keys() - reachable(layer)
    ]
    assert wrong == []


def test_only_the_server_layer_uses_asio():
    assert [str(path) for layer, path, name in includes() if name.startswith("asio") and layer != "server"] == []
