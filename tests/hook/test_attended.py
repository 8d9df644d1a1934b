"""The hook with a person there, through the real launcher."""

import re
from pathlib import Path

import pytest

from retrofit_watch.hook.attended import classify_answer
from tests.support.home import ATTENDED, git, json_lines, record, write


def request(home, script, env=ATTENDED, **payload):
    reply = home.stop(script, env, **payload)
    return reply and reply["hookSpecificOutput"]["additionalContext"]


def answer(home, script, words):
    return home.stop(script, ATTENDED, stop_hook_active=True, last_assistant_message=words)


def test_the_request(home):
    reply = home.stop(home.failing(), ATTENDED)
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert reply == {
        "systemMessage": "retrofit-watch: a short retro on deploy",
        "hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": text},
    }
    assert "deploy (1 tool call, 1 friction point)" in text
    assert "/retrofit-skill:retrofit-skill deploy" in text
    assert Path(re.search(r"follow (.*references/criteria\.md)", text)[1]).is_file()
    assert home.queued() == []


def test_force_asks_in_a_headless_session(home):
    assert request(home, home.failing(), {"RETROFIT_WATCH": "force"})


def test_five_calls_are_enough_the_first_time_only(home):
    script = home.script().skill(home.skill())
    asked = [bool(request(home, script.user("more").bash("true"))) for _ in range(11)]
    assert asked == [False] * 4 + [True] + [False] * 6


def test_at_most_two_retros(home):
    script = home.script().skill(home.skill())
    asked = [bool(request(home, script.user("more").bash("x", status=1))) for _ in range(6)]
    assert asked == [True, False, True, False, False, False]


def test_several_skills_share_a_request_and_a_kit_names_its_worktrees(home):
    git(home.kit(), "worktree", "add", home.path / "tree")
    text = request(home, home.failing().bash("sdd run", status=1))
    for part in ("- deploy (", "- kit sdd (", f"{home.path}/sdd/TODO.md", f"{home.path}/tree"):
        assert part in text


@pytest.mark.parametrize(
    ("tool", "payload"),
    [
        ("Read", {"last_assistant_message": "Which one?\n"}),
        ("Read", {"permission_mode": "plan"}),
        ("Read", {"stop_hook_active": True}),
        ("AskUserQuestion", {}),
        ("ExitPlanMode", {}),
    ],
)
def test_it_waits_and_keeps_the_counts(home, tool, payload):
    script = home.failing().tool(tool)
    assert request(home, script, **payload) is None
    assert "1 friction point" in request(home, script.user("the first").say("Done."))


def test_the_transcript_stands_in_for_a_payload_with_no_last_message(home):
    assert request(home, home.failing().say("Which one?")) is None


def test_the_answer_is_recorded_and_is_not_counted_even_when_written_late(home):
    script = home.failing()
    request(home, script)
    script.tool("Read", error="denied").tool("Read", error="denied")
    assert answer(home, script, "retro deploy: sem lições novas") is None
    assert answer(home, script, "another hook's continuation") is None
    script.say("The script does not exist.").user("go on").bash("x", status=1)
    assert request(home, script) is None
    assert "2 tool calls, 2 friction points" in request(home, script.bash("x", status=1))
    [metric] = json_lines(home.data / "metrics.jsonl")
    assert metric == {"ts": metric["ts"], "session": "s1", "skills": ["deploy"], "outcome": "none"}


def test_an_interrupted_retro_has_no_outcome(home):
    script = home.failing()
    request(home, script)
    request(home, script.user("[Request interrupted by user]").user("later").say("Sure."))
    answer(home, script, "another hook's continuation")
    assert json_lines(home.data / "metrics.jsonl") == []


@pytest.mark.parametrize(
    ("words", "skills", "outcome"),
    [
        ("retro deploy: no new lessons", 1, "none"),
        ("Pronto.\n\n**retro deploy: Sem licoes novas**", 1, "none"),
        ("retro a: no new lessons\nretro b: no new lessons", 2, "none"),
        ("retro a, b: no new lessons", 2, "none"),
        (
            "retro a: no new lessons\nRetro\n1. pitfall\nRun /retrofit-skill:retrofit-skill b?",
            2,
            "lessons",
        ),
        ("Retro\n1. pitfall\nRodo /retrofit-skill:retrofit-skill a?", 1, "lessons"),
    ],
)
def test_outcomes(words, skills, outcome):
    assert classify_answer(words, skills).value == outcome


def test_the_notice_counts_its_own_directory_for_a_person_only(home):
    script = home.script()
    assert home.hook("pending", script, ATTENDED) is None
    home.enqueue(record("a:1"), record("b:1"))
    write(home.data.with_name("retrofit-watch-other") / "queue.jsonl", '{"id": "c:1"}\n')
    [(key, notice)] = home.hook("pending", script, ATTENDED).items()
    assert key == "systemMessage"
    assert notice.startswith("retrofit-watch: 2 retros pending. Open retrofit-watch-tui")
    assert home.hook("pending", script) is None


def test_a_broken_config_is_announced_and_loses_nothing(home):
    script = home.failing()
    path = write(home.cfg / "retrofit-watch.json", '{\n"owners": [,]}')
    assert f"{path}:2: not valid JSON" in home.hook("pending", script, ATTENDED)["systemMessage"]
    assert request(home, script) is None
    assert f"{path}:2" in home.errors()
    path.unlink()
    assert request(home, script)
