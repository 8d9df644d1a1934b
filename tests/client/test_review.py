"""A review by the real client, of a run of the real client."""

import json
import re
import time

import pytest

from retrofit_watch.skills import model_prompts
from tests.client.mock_api import MockApi, call
from tests.support.home import git, write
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


def test_review_mend_commit_hold_and_then_come_back(client, home):
    file = home.skill("pr", SKILL) / "SKILL.md"
    home.program("gh", f"import sys; print({MERGED!r} if 'view' in sys.argv else '[]')")
    home.set_git_author()
    scripts, better = client.api.scripts, "gh pr list --state open"

    def run(command):
        time.sleep(1)  # a commit's time is in whole seconds
        scripts["pr"] = [call("Skill", skill="pr"), call("Bash", command=command), "Done."]
        client.headless("go [[pr]]")

    def review(terminal, step):
        scripts["pr"] = [step]
        terminal.send("V")
        terminal.expect("This sends 1 session")
        terminal.send("\r")
        terminal.expect("Reviewed 1 of 1")

    def went(how):
        def step(request):
            digest = json.dumps(request["messages"])
            pattern, event = re.search(r"- (\w+) MENDED.*?\\n(\d+) Bash", digest).groups()
            mends = [{"pattern": pattern, "went": how, "event": event}]
            return call("StructuredOutput", findings=[], mends=mends)

        return step

    def draft(terminal, old, new, why):
        edits = [{"file": "SKILL.md", "old": old, "new": new}]
        scripts[""] = [call("StructuredOutput", edits=edits, why=why)]
        terminal.send("p")
        terminal.expect("Have claude draft the edit")
        terminal.send("\r")
        terminal.expect("Drafted by a model")

    run("gh pr view")
    with client.tui((110, 30)) as terminal:
        terminal.expect("Nothing is pending")
        review(terminal, answer)
        terminal.send("2")
        terminal.expect("The check for an open")
        draft(terminal, "gh pr view", better, "List the open ones.")
        terminal.send("c")
        terminal.expect("Committed as")
        assert better in git(client.project, "show") and better in file.read_text()
        run(better)
        review(terminal, went("passed"))
        terminal.expect("Holding: 0 of 1 run")
        run(better)
        review(terminal, went("failed"))
        terminal.expect("Came back: 1 of 2 runs")
        draft(terminal, better, f"{better} --head <branch>", "Only this branch.")
    assert re.search("trouble came back.*List the open ones", client.api.last_seen())


@pytest.mark.parametrize(
    ("file", "more"), [(".claude/settings.json", {"model": 5}), (".claude.json", {})]
)
def test_the_recipient_that_is_named_gets_the_text(client, home, file, more):
    """The client ignores a settings file with an invalid field, and obeys its own state file."""
    client.headless("go [[fail]]")
    gateway, path = MockApi(), home.path / file
    gateway.scripts["fail"] = [call("StructuredOutput", findings=[], mends=[])]
    kept = json.loads(path.read_text()) if path.exists() else {}
    write(path, json.dumps({**kept, **more, "env": {"ANTHROPIC_BASE_URL": gateway.url}}))
    client.api.requests.clear()
    done = home.run("review", "--yes", "--claude", client.program, env=client.env)
    gateway.shutdown()
    assert f"to 127.0.0.1:{gateway.server_port}," in done.stderr.decode()
    assert (len(gateway.requests), client.api.requests) == (1, [])
    assert model_prompts.read(model_prompts.REVIEW) in [
        e["text"] for e in gateway.requests[0]["system"]
    ]
