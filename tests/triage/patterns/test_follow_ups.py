"""What the user keeps asking after a skill."""

import pytest

from tests.support.home import Home
from tests.support.stories import NOW


def ask(home, *prompts, reply="All checks pass.", quiet=0):
    folder, scripts = home.skill("qa", "Check the work.\n"), []
    for n, prompt in enumerate([*prompts, *[None] * quiet]):
        script = home.script(f"s{n}", NOW - 9000 + 60 * n).typed("qa").instructions(folder)
        script.say(reply)
        home.save(script.user(prompt).say("I will look.") if prompt else script)
        scripts.append(script)
    return scripts


def found(home):
    return [(each["summary"], each["sessions"]) for each in home.json("patterns", "--json")]


@pytest.mark.parametrize(
    "prompts",
    [
        ["any gaps?", "Any gaps", "any gaps?", "any other gaps?"],
        ["falta algum teste?", "falta algum teste?", "ainda falta algum teste?"],
        ["抜け漏れはない？", "抜け漏れはない？", "他に抜け漏れはない？"],
        ["close issue 12", "close issue 12", "close issue 345"],
        ["can you run the tests", "can you run the tests", "could you run the tests"],
        ["/tmp/out.log has errors"] * 3,
    ],
)
def test_it_is_one_pattern_in_its_commonest_wording(home, prompts):
    ask(home, *prompts)
    assert found(home) == [(f'You then ask "{prompts[0]}"', len(prompts))]


def test_it_is_listed_but_fails_no_run_and_is_never_queued_or_exported(home, tmp_path):
    ask(home, *["any gaps?"] * 3)
    [pattern] = home.json("patterns", "--json")
    assert (pattern["cause"], pattern["relevance"]) == ("follow_up", "near")
    assert home.json("skills", "--json")[0]["failing"] == 0
    assert home.json("scan", "--json") == []
    home.run("patterns", "--done", pattern["id"])
    assert found(home) == []
    assert home.run("export", "--decisions", tmp_path / "runs.json").returncode == 0
    assert "gaps" not in (tmp_path / "runs.json").read_text()


@pytest.mark.parametrize(
    ("prompts", "options"),
    [
        (["any gaps?"] * 2, {}),
        (["any gaps?"] * 3, {"quiet": 13}),
        (["any gaps?", "any tests?", "any news?"], {}),
        (["yes please", "Yes, please!", "yes please"], {}),
        (["run the tests", "run the linter", "run the server"], {}),
        (["let\u2019s go"] * 3, {}),
        (["続けてください"] * 3, {}),
        (["/compact now"] * 3, {}),
        (["the second one"] * 3, {"reply": "Which plan shall I take?"}),
    ],
)
def test_what_is_none(home, prompts, options):
    ask(home, *prompts, **options)
    assert found(home) == []


def test_a_forks_copy_is_no_request(home):
    [script] = ask(home, "any gaps?")
    for n in range(3):
        home.save(script.fork(f"fork{n}", NOW - 100))
    assert found(home) == []


def test_forks_of_one_run_are_not_three_runs(home):
    [script] = ask(home, None)
    for n in range(3):
        home.save(script.fork(f"fork{n}", NOW - 100).user("any gaps?").say("None."))
    assert found(home) == []


def test_a_link_in_the_reply_is_no_question(home):
    ask(home, *["run the tests"] * 3, reply="It is at https://app.example/?id=3")
    assert found(home) == [('You then ask "run the tests"', 3)]


def test_imported_runs_have_no_requests_and_so_do_not_dilute_them(home, tmp_path, monkeypatch):
    runner = Home(tmp_path / "runner")
    with monkeypatch.context() as there:
        there.setenv("HOME", str(runner.path))
        ask(runner, quiet=20)
        runner.run("export", tmp_path / "runs.json")
    ask(home, *["any gaps?"] * 3)
    home.run("import", tmp_path / "runs.json")
    assert home.json("skills", "--json")[0]["runs"] == 20
    assert found(home) == [('You then ask "any gaps?"', 3)]
