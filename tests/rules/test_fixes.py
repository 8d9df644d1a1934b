"""A later call with the same aim and changed arguments."""

import pytest


@pytest.mark.parametrize(
    ("failed", "error", "later", "is_fix"),
    [
        ("migrate --auto", "unknown flag: --auto", "migrate --yes", True),
        ("tool push --env a", "boom", "tool push --target a", True),
        ("tool psuh --env a", "unknown command psuh", "tool push --env a", True),
        ("npm run build", "boom", "pnpm run build", True),
        ("migrate --auto", "unknown flag: --auto", "migrate --help", False),
        ("tool push --env a", "boom", "tool clean --env a", False),
        ("migrate --auto", "boom", "git status", False),
    ],
)
def test_a_probable_fix(points, loaded, failed, error, later, is_fix):
    [point] = points(loaded().bash(failed, error, 1).bash("ls").bash(later, "ok"))
    assert (point.fix and point.fix.input) == (later if is_fix else None)
    assert point.fix is None or point.fix.is_probable


def test_a_call_that_failed_too_is_no_fix(points, loaded):
    script = loaded().bash("migrate --auto", "boom", 1).bash("migrate --now | cat", "error: no")
    assert points(script.bash("migrate --yes"))[0].fix.input == "migrate --yes"
