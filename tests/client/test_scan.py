import os
import time

from tests.client.mock_api import call


def test_runs_that_the_hook_cannot_see_are_found_and_triaged(client, home):
    assert client.headless("deploy it [[fail]]", "--max-turns", "2").returncode == 1
    task = {"description": "deploy", "prompt": "deploy [[fail]]", "run_in_background": False}
    client.api.scripts["delegate"] = [
        call("Agent", subagent_type="general-purpose", **task),
        "Done.",
    ]
    assert client.headless("hand it over [[delegate]]").stdout == "Done.\n"
    assert home.json("queue") == []

    for path in (home.cfg / "projects").rglob("*.jsonl"):  # as if the runs were an hour ago
        os.utime(path, (time.time() - 3600,) * 2)
    found = home.json("scan", "--json")
    assert [entry["skills"][0]["label"] for entry in found] == ["deploy", "deploy"]
    with client.tui() as terminal:
        terminal.expect("Found 2 sessions that the hook missed")
        terminal.send("s")
        terminal.expect("Patterns 1")
        terminal.send("2")
        terminal.expect("deploy · 2 sessions")
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.send("d")
        terminal.expect("2 entries done")
    assert (len(home.done()), home.json("scan", "--json")) == (2, [])
