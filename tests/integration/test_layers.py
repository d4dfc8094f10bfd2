"""Layers depend one way, as the add_layer lines of src/CMakeLists.txt lay down."""

import re

from support.server import ROOT

SOURCES, HEADERS, TESTS = ROOT / "src", ROOT / "include/redkite", ROOT / "tests/unit"
DECLARED = re.findall(r"^\s*add_layer\(([\w/]+)([^)]*)\)", (SOURCES / "CMakeLists.txt").read_text(), re.M)
FOLDERS = {folder.rpartition("/")[2]: folder for folder, _ in DECLARED}
LINKS = {folder: [FOLDERS[name] for name in libraries.split() if name in FOLDERS] for folder, libraries in DECLARED}
LINKS["app"] = [folder for folder in LINKS if folder not in ("app", "server")]
GROUPS = ("types", "features")
MOST_FILES_IN_A_FOLDER = 25


def reachable(layer):
    return {layer}.union(*map(reachable, LINKS[layer]))


def layer_of(name):
    parts = name.removeprefix("redkite/").split("/")
    return "/".join(parts[: 2 if parts[0] in GROUPS else 1])


def layers_in(root):
    return {layer_of(str(path.relative_to(root))) for path in root.rglob("*.?pp") if path.parent != root}


def includes():
    """Each layer, file and name that the file includes."""
    for layer in LINKS:
        for path in [*(SOURCES / layer).rglob("*.?pp"), *(HEADERS / layer).rglob("*.?pp")]:
            for name in re.findall(r'^#\s*include ["<](.+)[">]', path.read_text(), re.M):
                yield layer, path.relative_to(ROOT), name


def test_every_folder_is_a_layer():
    assert layers_in(SOURCES) == LINKS.keys()


def test_unit_tests_mirror_the_layers():
    assert layers_in(TESTS) <= LINKS.keys()


def test_include_holds_only_the_core():
    assert layers_in(HEADERS) == reachable("types/common") - {"types/common"}


def test_no_folder_is_a_heap():
    folders = [path for root in (SOURCES, HEADERS) for path in root.rglob("*") if path.is_dir()]
    assert [str(path) for path in folders if len(list(path.glob("*.?pp"))) > MOST_FILES_IN_A_FOLDER] == []


def test_a_layer_includes_only_what_it_links():
    wrong = [
        f"{path} includes {name}"
        for layer, path, name in includes()
        if name.startswith("..") or layer_of(name) in LINKS.keys() - reachable(layer)
    ]
    assert wrong == []


def test_the_core_and_the_types_name_no_feature():
    lower = [layer for layer in LINKS if not layer.startswith(("features/", "app", "server"))]
    assert [layer for layer in lower if any(each.startswith("features/") for each in reachable(layer))] == []


def test_only_the_server_layer_uses_asio():
    assert [str(path) for layer, path, name in includes() if name.startswith("asio") and layer != "server"] == []
