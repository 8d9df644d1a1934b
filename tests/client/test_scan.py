import pytest

from tests.client.mock_api import call
from tests.support.home import write


def test_runs_that_the_hook_cannot_see_are_found_and_triaged(client, home):
    assert client.headless("deploy it [[fail]]", "--max-turns", "2").returncode == 1
    task = {"description": "deploy", "prompt": "deploy [[fail]]", "run_in_background": False}
    client.api.scripts["delegate"] = [
        call("Agent", subagent_type="general-purpose", **task),
        "Done.",
    ]
    assert client.headless("hand it over [[delegate]]").stdout == "Done.\n"
    assert home.json("queue") == []

    found = home.json("scan", "--json")
    assert [entry["skills"][0]["label"] for entry in found] == ["deploy", "deploy"]
    with client.tui() as terminal:
        terminal.expect("Found 2 sessions that the hook missed")
        terminal.send("s")
        terminal.expect("Patterns 1")
        terminal.send("2")
        terminal.expect("2 of 2 runs failed")
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.send("d")
        terminal.expect("2 entries done")
    assert (len(home.done()), home.json("scan", "--json")) == (2, [])


def test_a_workflows_agent(client, home):
    script = "export const meta = {name: 'ship', description: 'Ship'}\nawait agent('go [[fail]]')"
    client.api.scripts["flow"] = [call("Workflow", script=script), "Started.", "Done."]
    client.headless("use a workflow [[flow]]", tools="Bash,Workflow")
    [entry] = home.json("scan", "--json")
    [point] = home.json("evidence", entry["transcript"], "--json")["points"]
    assert ("/workflows/" in point["file"], point["blame"]["line"]) == (True, 5)


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_skill_that_fails_to_load(client, home, is_typed):
    home.skill("notes", "Context: !`cat missing.txt`\n")
    client.api.scripts["load"] = [
        call("Skill", skill="deploy"),
        call("Skill", skill="notes"),
        "No.",
    ]
    client.headless("/notes" if is_typed else "go [[load]]", plugin=None)
    [entry] = home.json("scan", "--json")
    assert "notes" in [each["label"] for each in entry["skills"]]
    [found] = home.json("patterns", "--json")
    assert (found["skill"], found["blame"]["line"]) == ("notes", 5)


def test_with_hooks_disabled_doctor_says_so_and_scan_finds_the_run(client, home):
    write(client.project / ".claude/settings.local.json", '{"disableAllHooks": true}')
    client.headless("deploy it [[fail]]")
    done = home.run("doctor")
    assert (home.queued(), done.returncode, b"disableAllHooks" in done.stdout) == ([], 1, True)
    assert len(home.json("scan", "--json")) == 1
