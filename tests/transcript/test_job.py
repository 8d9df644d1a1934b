import pytest

from retrofit_watch.evidence import collect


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
    assert collect.of_transcript(str(home.save(end(home.failing())))).job.ending.value == word


def test_a_job_goes_by_its_name_or_else_its_first_prompt_masked(home):
    script = home.script().typed("clear").user("ship it,\nDB_PASSWORD=hunter2").user("more")
    assert collect.of_transcript(str(home.save(script))).job.name == "ship it, DB_PASSWORD=[masked]"
    script.add("custom-title", customTitle="nightly")
    assert collect.of_transcript(str(home.save(script))).job.name == "nightly"


def test_a_long_name_keeps_its_start(home):
    script = home.script().user("ship " * 30)
    assert collect.of_transcript(str(home.save(script))).job.name == "ship " * 13 + "ship…"
