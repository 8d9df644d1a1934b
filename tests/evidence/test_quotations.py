"""A call that quotes the skill outside its steps, each beside a near miss."""

import pytest

SAMPLE = "```python\nfrom forge.api import Anvil\nAnvil().strike(force=3)\n```"
SCRIPT = "python3 - <<'EOF'\nfrom forge.api import Anvil\nAnvil().strike(force=3)\nmine.go()\nEOF"


@pytest.mark.parametrize(
    ("error", "blamed"),
    [
        ("ImportError: cannot import name 'Anvil' from 'forge.api'", "from forge.api import Anvil"),
        ("ModuleNotFoundError: No module named 'forge'", "from forge.api import Anvil"),
        ("AttributeError: 'Anvil' object has no attribute 'strike'", "Anvil().strike(force=3)"),
        ("TypeError: got an unexpected keyword argument 'force'", "Anvil().strike(force=3)"),
        ("AttributeError: 'Mine' object has no attribute 'go'", None),
        ("KeyError: 'force'", None),
    ],
)
def test_a_code_sample_with_a_name_that_is_gone(points, loaded, error, blamed):
    [point] = points(loaded(SAMPLE).bash(SCRIPT, f"Traceback (most recent call last):\n{error}", 1))
    assert (point.blame and point.blame.text) == blamed


@pytest.mark.parametrize(
    ("line", "is_blamed"),
    [
        ("Run forge build --fast to build it.", True),
        ("Never run forge build --fast here.", False),
        ("Run forge build --faster to build it.", False),
    ],
)
def test_a_command_in_plain_prose(points, loaded, line, is_blamed):
    [point] = points(loaded(line).bash("forge build --fast", "unknown flag: --fast", 2))
    assert bool(point.blame) == is_blamed


@pytest.mark.parametrize(
    ("url", "status", "is_blamed"),
    [
        ("https://example.com/docs/api.txt", 404, True),
        ("https://example.com/docs/api.txt", 503, False),
        ("https://example.com/docs", 404, False),
    ],
)
def test_a_dead_link(points, loaded, url, status, is_blamed):
    script = loaded("Fetch https://example.com/docs/api.txt.")
    [point] = points(script.tool("WebFetch", error=f"Failed with status code {status}", url=url))
    assert bool(point.blame) == is_blamed


@pytest.mark.parametrize(("tool", "is_blamed"), [("TodoWrite", True), ("Todo", False)])
def test_a_built_in_tool_that_is_gone(points, loaded, tool, is_blamed):
    script = loaded("Keep a list with TodoWrite as you go.")
    [point] = points(script.tool(tool, error=f"Error: No such tool available: {tool}"))
    assert bool(point.blame) == is_blamed
