import pytest

from differential.player import differences
from differential.recording import recorded_differences
from differential.script import PROTOCOLS, RECORDED_SCRIPTS, all_sections

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS, ids=lambda protocol: f"resp{protocol}")


def each_of(sections):
    names = [f"{section.path.stem}: {section.name}" for section in sections]
    return pytest.mark.parametrize("section", sections, ids=names)


def expect_no_differences(section, find):
    # A section that waits for a deadline can lose the race with it on a busy machine.
    attempts = 3 if any(line.action == "sleep" for line in section.lines) else 1
    for _ in range(attempts):
        if not (found := find()):
            return
    pytest.fail("\n".join(found), pytrace=False)


@each_protocol
@each_of(all_sections())
def test_script(pair, section, protocol):
    expect_no_differences(section, lambda: differences(section, protocol, *pair))


@each_protocol
@each_of(all_sections(RECORDED_SCRIPTS))
def test_recorded_script(redkite, section, protocol):
    expect_no_differences(section, lambda: recorded_differences(section, protocol, redkite))
