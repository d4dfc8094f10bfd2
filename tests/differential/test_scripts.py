import pytest

from differential.player import differences
from differential.script import all_sections


@pytest.mark.parametrize("protocol", [2, 3], ids=["resp2", "resp3"])
@pytest.mark.parametrize("section", all_sections(), ids=lambda section: f"{section.path.stem}: {section.name}")
def test_script(pair, section, protocol):
    # A section that waits for a deadline can lose the race with it on a busy machine.
    attempts = 3 if any(line.directive == "sleep" for line in section.lines) else 1
    for _ in range(attempts):
        if not (found := differences(section, protocol, *pair)):
            return
    pytest.fail("\n".join(found), pytrace=False)
