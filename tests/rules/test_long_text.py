"""No pattern takes more than linear time. `make bench ARGS=parsers` searches more widely."""

import pytest

from tests.support.home import write
from tests.support.limits import tight_caps

UNITS = [
    *("a", " ", "\n", "a/", "A1", "'", '"', "`", "$(", "<", "<<a\n", "\\", "[", "a:", "://a:"),
    *('token="', "eyJaaaaaaaa-", "-----BEGIN PRIVATE KEY-----", "\x1b]", "instead of ", "./a "),
]


@pytest.mark.parametrize("unit", UNITS)
def test_no_pattern_backtracks_on_long_text(home, unit):
    text = unit * (60_000 // len(unit))
    skill = write(home.path / "skill/SKILL.md", f"Run ./go.sh\n{text}").parent
    script = home.script().skill(skill, f"Run ./go.sh\n{text}\n```\n{text}")
    script.bash(f"./go.sh sdd {text}", f"./go.sh: not found {text}", 1).bash(f"./go.sh {text}")
    path = home.save(script.say(f"{text} not where").user(f"no, {text}"))
    assert len(home.json("evidence", path, "--json", preexec_fn=tight_caps)["points"]) == 3
