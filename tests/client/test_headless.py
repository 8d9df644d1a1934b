import json
import re
from pathlib import Path

from tests.client.conftest import submit
from tests.client.mock_api import call


def test_a_failing_skill_leaves_one_entry_and_the_output_alone(client, home):
    without = client.headless("deploy it [[fail]]", plugin=None)
    requests_without = len(client.api.requests)
    done = client.headless("deploy it [[fail]]")

    assert (done.returncode, done.stdout, done.stderr) == (0, "It failed.\n", without.stderr)
    assert done.stdout == without.stdout
    assert len(client.api.requests) == 2 * requests_without
    [entry] = home.queued()
    project = str(client.project)
    assert (entry["cwd"], entry["repo"], entry["phase"]) == (project, project, None)
    assert Path(entry["transcript"]).name == entry["session"] + ".jsonl"
    deploy = {"label": "deploy", "mode": "lean", "arg": "deploy", "repo": project}
    assert entry["skills"] == [{**deploy, "work": 1, "friction": 1}]
    assert home.errors() == ""


def test_the_entry_goes_from_the_tui_to_claude_and_is_marked_done(client, home):
    def read_the_brief(request):
        path = re.search(r"brief at (\S+) and", json.dumps(request["messages"]))[1]
        return call("Read", file_path=path)

    client.headless("deploy it [[fail]]")
    [entry] = home.queued()
    client.api.scripts[""] = [read_the_brief, "retro deploy: no new lessons"]
    with client.tui() as terminal:
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.send("r")
        terminal.expect("retro deploy: no new lessons")
        assert "Retro criteria" in client.api.last_seen()
        assert "deploy.sh: No such file or directory" in client.api.last_seen()
        submit(terminal, "/exit")
        terminal.expect("How did the retro go?")
        assert home.queued() == [entry]
        terminal.send("x")
        terminal.expect("Nothing is pending")
        assert [each["outcome"] for each in home.done()] == ["none"]
        terminal.send("u")
        terminal.expect("$ ./scripts/deploy.sh")
    assert home.queued() == [entry]
    assert not list((home.path / "tmp").glob("retrofit-watch-*"))
