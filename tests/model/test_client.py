import json
import os

import pytest

from retrofit_watch import UserError
from retrofit_watch.model import client, provider, readiness, reply, request
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.model.provider import Recipient
from tests.support.home import write
from tests.support.model import Model

ASKED = request.build_review_request("the digest, é")
# By sample: the client's words, what it cost, and whether the next request would fare no better.
REPLIES = {
    "budget-exceeded": ("Reached maximum budget", 0.13, False),
    "credit": ("Credit balance is too low", 0, True),
    "max-turns": ("Reached maximum number of turns", 0.39, False),
    "not-logged-in": ("Not logged in · Please run /login", 0, True),
    "prompt-too-long": ("Prompt is too long", 0, False),
    "refusal": ("safeguards flagged this message", 0.26, False),
    "schema-violation": ("Failed to provide valid structured output", 0.65, False),
    "text-only": ("answered in prose", 0.26, False),
    "unknown-model": ("issue with the selected model", 0, True),
    "usage-limit": ("You've hit your 5-hour limit", 0, True),
}


@pytest.mark.parametrize("name", REPLIES)
def test_each_way_to_get_no_answer(samples, name):
    found = reply.parse_reply(0, (samples / f"hosts/headless/{name}.json").read_bytes(), b"")
    words, cost, is_hopeless = REPLIES[name]
    assert (found.answer, found.cost, found.is_hopeless) == (None, cost, is_hopeless)
    assert words in found.failure


def test_the_one_way_to_get_one(samples):
    folder = samples / "hosts/headless"
    assert {each.stem for each in folder.iterdir()} == {*REPLIES, "success"}
    found = reply.parse_reply(0, (folder / "success.json").read_bytes(), b"")
    assert (found.answer["verdict"], found.cost, found.failure) == ("fix", 0.13, "")


def test_a_client_that_is_too_old_is_hopeless_and_a_crash_is_not():
    old = reply.parse_reply(1, b"", b"error: unknown option '--safe-mode'\n")
    assert (
        old.is_hopeless and "unknown option '--safe-mode'" in old.failure and "old" in old.failure
    )
    assert reply.parse_reply(-9, b"", b"") == reply.ModelReply(
        failure="claude exited with status -9 and no result: it said nothing"
    )


@pytest.mark.parametrize("cost", ["NaN", "-1", "1e999", '"0.1"', "null", "true"])
def test_a_cost_that_is_no_amount_is_none(cost):
    output = f'a wrapper spoke\n{{"structured_output": {{}}, "total_cost_usd": {cost}}}\n'
    assert reply.parse_reply(0, output.encode(), b"") == reply.ModelReply({})


@pytest.mark.parametrize("indent", [None, 2])
def test_the_answer_is_found_among_other_lines(indent):
    result = json.dumps({"structured_output": {"a": {}}, "total_cost_usd": 0.1}, indent=indent)
    around = '{"notice": 1}\nUpdate available {2.2}\n'
    assert reply.parse_reply(0, f"{around}{result}\r\n{around}".encode(), b"").answer == {"a": {}}
    assert reply.parse_reply(0, f"{around}{result[:-1]}".encode(), b"").answer is None
    for before in ("\x1b[?25l", "Loading...\r", " "):
        assert (
            reply.parse_reply(0, f'{before}{result}\n{{"is_error": false}}'.encode(), b"").cost
            == 0.1
        )


def test_the_call_has_no_tools_or_attachments_and_runs_in_an_empty_folder(home):
    model = Model(home)
    assert ClaudeClient.find("claude", "opus").ask(ASKED, Recipient.for_reviews()).answer == {
        "findings": [],
        "mends": [],
    }
    [seen] = model.asked
    after = dict(zip(seen["argv"], seen["argv"][1:]))
    assert (seen["text"], seen["files"], os.path.exists(seen["cwd"])) == (ASKED.digest, [], False)
    assert (after["--tools"], after["--model"], seen["prompt"]) == (
        "",
        "opus",
        ASKED.prompt,
    )
    assert {"--safe-mode", "--no-session-persistence", "--strict-mcp-config"} <= set(seen["argv"])
    assert json.loads(seen["settings"])["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert not any(sign in "".join(seen["argv"]) for sign in "\n&|<>^%")  # `claude.cmd` heeds these


def test_one_that_hangs_or_floods_is_ended(home, monkeypatch):
    model = Model(home)
    model.prints("x" * (3 << 20))
    assert "over 2 MiB" in ClaudeClient.find("claude").ask(ASKED, Recipient.for_reviews()).failure
    model.answers(until="never")
    monkeypatch.setattr(client, "TIME_LIMIT_SECONDS", 0)
    call = ClaudeClient.find("claude").start(ASKED, Recipient.for_reviews())
    model.wait_for(2)
    assert call.poll().failure == "no answer in 0 s"
    call.close()
    with pytest.raises(ProcessLookupError):
        os.kill(model.asked[1]["pid"], 0)


@pytest.mark.parametrize(
    ("env", "name"),
    [
        ({"OTHER": "1"}, ""),
        ({"ANTHROPIC_BASE_URL": None}, "Anthropic"),
        (
            {"CLAUDE_CODE_USE_BEDROCK": "0", "ANTHROPIC_BASE_URL": "https://api.anthropic.com/"},
            "Anthropic",
        ),
        ({"CLAUDE_CODE_USE_VERTEX": True}, "Google Vertex AI"),
        ({"ANTHROPIC_BASE_URL": "https://me:pw@Gate.example:8443/v1?key=k"}, "gate.example:8443"),
        (
            {"CLAUDE_CODE_USE_BEDROCK": 1, "ANTHROPIC_BEDROCK_BASE_URL": "b.example"},
            "Amazon Bedrock at b.example",
        ),
    ],
)
def test_who_gets_a_projects_requests(home, env, name):
    write(home.path / "proj/.claude/settings.local.json", json.dumps({"env": env}))
    assert provider.find_project_provider(str(home.path / "proj")) == name
    assert Recipient.for_reviews().name == "Anthropic"


@pytest.mark.parametrize(
    ("version", "status", "why"),
    [
        ("2.1.168", "", "update it"),
        ("2.1.358", '{"loggedIn": false}', "not logged in"),
        ("", "", "no version"),
    ],
)
def test_what_is_in_the_way_of_a_review(home, version, status, why):
    home.program(
        "claude", f"import sys; print({version!r} if '--version' in sys.argv else {status!r})"
    )
    with pytest.raises(UserError, match=why):
        readiness.check(ClaudeClient.find("claude"))
    assert home.json("doctor", "--json")["can_review"] is False
    home.program("claude", "print('2.1.358 (Claude Code)')")
    assert b"can run, with Claude Code 2.1.358" in home.run("doctor").stdout
