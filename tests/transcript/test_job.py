import pytest

from retrofit_watch.runs.session import Session
from retrofit_watch.triage.index import reading


def api_error(script, words):
    message = {"content": [{"type": "text", "text": words}]}
    return script.add("assistant", isApiErrorMessage=True, message=message)


def over_budget(script):
    script.add("attachment", attachment={"type": "budget_usd", "total": 0.5})
    return script.add("cost-state", totalCostUSD=0.6)


@pytest.mark.parametrize(
    ("end", "word"),
    [
        (lambda script: script.say("Done.").typed("exit"), "finished"),
        (lambda script: script, "interrupted"),
        (lambda script: script.say("I").user("[Request interrupted by user]"), "interrupted"),
        (
            lambda script: script.add("attachment", attachment={"type": "max_turns_reached"}),
            "limit",
        ),
        (over_budget, "limit"),
        (lambda script: api_error(script, "You've hit your limit"), "limit"),
        (lambda script: api_error(script, "API Error: 500"), "API error"),
    ],
)
def test_how_a_run_ended(home, end, word):
    assert reading.read_file(str(home.save(end(home.failing())))).job.ending.value == word


def test_a_job_goes_by_its_name_or_else_its_first_prompt_masked(home):
    script = home.script().typed("clear").user("ship it,\nDB_PASSWORD=hunter2").user("more")
    assert reading.read_file(str(home.save(script))).job.name == "ship it, DB_PASSWORD=[masked]"
    script.add("custom-title", customTitle="nightly")
    assert reading.read_file(str(home.save(script))).job.name == "nightly"


def test_a_long_name_keeps_its_start(home):
    script = home.script().user("ship " * 30)
    assert reading.read_file(str(home.save(script))).job.name == "ship " * 13 + "ship…"


@pytest.mark.parametrize(
    ("end", "word"),
    [
        (lambda script: script.say("Done."), "finished"),
        (lambda script: script, "interrupted"),
        (lambda script: api_error(script, "API Error: 500"), "API error"),
    ],
)
def test_the_ending_of_a_run_whose_skill_was_only_in_a_subagent(home, end, word):
    script = home.script().user("Ship both.")
    script.subagent("a1", "Ship one.").skill(home.path / "deploy").bash("./ship", "no", 1)
    session, _ = reading.SessionReader().read(Session("s1", str(home.save(end(script)))))
    assert session.job.ending.value == word
