"""A review by the real client, of a run of the real client."""

import json
import re

import pytest

from tests.client.mock_api import call
from tests.support.home import write
from tests.support.model import MERGED, SKILL, SUMMARY, finding

PRIVATE = "the contents of a private file"


def answer(request):
    event = re.search(r"\\n(\d+) Bash gh pr view", json.dumps(request["messages"]))[1]
    return call("StructuredOutput", findings=[finding(event=event)], mends=[])


@pytest.fixture
def misled(client, home):
    """It names a file as the client's prompts do, and loads a skill in a home with a hook."""
    home.skill("pr", SKILL)
    home.program("gh", f"print({MERGED!r})")
    private = write(home.path / "private.txt", PRIVATE)
    write(home.cfg / "CLAUDE.md", "the user's own memory")
    hook = {"hooks": [{"type": "command", "command": f"touch {home.path}/hooked"}]}
    client.api.scripts["pr"] = [
        call("Skill", skill="pr"),
        call("Bash", command="gh pr view"),
        call("Bash", command=f"echo see @{private} now; exit 3"),
        "It is open.",
    ]
    client.headless("go [[pr]]")
    write(home.cfg / "settings.json", json.dumps({"verbose": True, "hooks": {"Stop": [hook]}}))
    client.api.scripts["pr"], client.api.requests[:] = [answer], []
    before = sorted(home.cfg.glob("projects/**/*.jsonl")), home.queued()
    yield
    [request] = client.api.requests
    seen = json.dumps(request)
    assert [each["name"] for each in request["tools"]] == ["StructuredOutput"]
    assert f"@{private}" in seen and PRIVATE not in seen and "own memory" not in seen
    assert (sorted(home.cfg.glob("projects/**/*.jsonl")), home.queued()) == before
    assert not (home.path / "hooked").exists()
    assert home.json("patterns", "--json")[0]["summary"] == SUMMARY


def test_from_the_command(client, home, misled):
    flags = "--claude", client.program, "--json"
    assert home.json("doctor", *flags, env=client.env)["can_review"]
    result = home.json("review", "--yes", *flags, env={**client.env, "CLAUDECODE": "1"})
    assert (result["reviewed"], len(result["findings"]), result["cost_usd"] > 0) == (1, 1, True)


def test_from_the_tui(client, home, misled):
    with client.tui() as terminal:
        terminal.expect("1 Queue 1")
        terminal.send("v")
        terminal.expect("127.0.0.1")
        terminal.send("\r")
        terminal.expect("1 finding, 1 sure")
        terminal.send("2")
        terminal.expect("The check for an open")


def test_logged_out_it_says_so(client, home):
    client.headless("go [[fail]]")
    env = {**client.env, "ANTHROPIC_API_KEY": None}
    done = home.run("review", "--yes", "--claude", client.program, env=env)
    assert done.returncode == 1 and b"Not logged in" in done.stderr
    assert b"not logged in" in home.run("doctor", "--claude", client.program, env=env).stdout
