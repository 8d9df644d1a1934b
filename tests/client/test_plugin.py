import json
import re
import shlex

from tests.client.conftest import FAILS, submit
from tests.client.mock_api import call
from tests.client.the_skill import read_criteria, run
from tests.support.home import ROOT, json_lines, record


def test_the_manifests_are_valid(client):
    for target in (ROOT, ROOT / ".claude-plugin/plugin.json"):
        done = client.run("plugin", "validate", "--strict", target)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_guides_commands_install_the_plugin_from_a_clone(client, home, checkout):
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    commands = re.findall(r"^claude (plugin .*)", guide, re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        done = client.run(*shlex.split(command, comments=True), cwd=checkout)
        assert done.returncode == 0, done.stdout + done.stderr
    client.headless("deploy it [[fail]]", plugin=None)
    assert [entry["skills"][0]["label"] for entry in home.json("queue")] == ["deploy"]


def test_a_live_retro_is_asked_for_once_and_the_notice_stays_out_of_the_model(client, home):
    home.enqueue(record("a:1"))
    client.api.scripts["fail"] = [*FAILS, "retro deploy: sem lições novas"]
    client.api.scripts["next"] = [call("Bash", command="true"), "All finished."]
    with client.interactive() as terminal:
        terminal.expect("1 retro pending")
        submit(terminal, "deploy it [[fail]]")
        terminal.expect("a short retro on deploy")
        terminal.until(lambda: json_lines(home.data / "metrics.jsonl"))
        submit(terminal, "go on [[next]]")
        terminal.expect("All finished.")
        submit(terminal, "/exit")
        assert terminal.exit_status() == 0

    [metric] = json_lines(home.data / "metrics.jsonl")
    assert (metric["skills"], metric["outcome"]) == (["deploy"], "none")
    assert len(client.api.requests) == len(FAILS) + 1 + 2
    assert client.api.last_seen().count("hold a short retro") == 1
    assert "retro pending" not in json.dumps(client.api.requests)
    assert (home.queued(), home.errors()) == ([record("a:1")], "")


def test_the_skill_reads_the_queue_with_no_other_permission(client, home, checkout):
    client.headless("deploy it [[fail]]")
    [entry] = home.queued()
    steps = [read_criteria, run("patterns"), run("evidence", entry=entry["id"]), run("queue")]
    client.api.scripts[""] = [*steps, "Listed."]
    done = client.headless("/retrofit-watch:retrofit-watch pendentes", plugin=checkout, tools=None)
    assert done.stdout == "Listed.\n"
    for text in (
        "# Retro criteria",
        'status\\": \\"new',
        'transcript_exists\\": true',
        "deploy.sh: No such file",
    ):
        assert text in client.api.last_seen()
    assert home.queued() == [entry]


def test_a_fork_queues_nothing_twice(client, home):
    client.headless("deploy it [[fail]]")
    [entry] = home.queued()
    fork = ("--resume", entry["session"], "--fork-session")
    client.api.scripts["ask"] = ["The path."]
    assert client.headless("what went wrong? [[ask]]", *fork).stdout == "The path.\n"
    assert home.queued() == [entry]

    client.api.scripts["more"] = [call("Bash", command="exit 3"), "No luck."]
    client.headless("once more [[more]]", *fork)
    assert home.counts() == [[("deploy", 1, 1)]] * 2
    assert home.errors() == ""
