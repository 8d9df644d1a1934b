import os
import threading

import pytest

from retrofit_watch.triage.reviews.plan import ReviewPlan
from tests.support.home import write
from tests.support.model import ADVICE, CHECK, SUMMARY, Model, finding, misled
from tests.support.terminal import Terminal
from tests.tui.driving import opened
from tests.tui.test_terminal import TUI


@pytest.fixture
def model(home):
    for n, each in enumerate("ab"):
        home.queue(misled(home, each, 3600 + n * 60).bash("lint", "error: tabs", 1))
    return Model(home)


def test_v_says_what_it_would_send_shows_it_and_sends_only_on_enter(home, model):
    model.answers(finding(summary=f"[b]{SUMMARY}[/x]"))
    with opened() as user:
        user.press("v")
        assert "1 session of proj to Anthropic" in user.dialog and "$5.00" in user.dialog
        user.press("s")
        shown = user.dialog
        user.press("escape", "escape")
        assert not model.asked
        user.press("v", "enter")
        assert [each["text"].strip() in shown for each in model.asked] == [True]
        assert user.status == "Reviewed 1 of 1 session for $0.10: 1 finding, 1 sure."
        assert all(each in user.detail for each in (f"[b]{SUMMARY}[/x]", CHECK, ADVICE))
        assert user.main.queue.row(user.cursor).trend.endswith("✓")
        user.press("v")
        assert "reviewed already" in user.dialog


def test_after_capital_v_a_selects_what_has_no_lesson_and_a_filter_finds_the_reviewed(home, model):
    model.answers(finding(sure=False), when="open it, b")
    model.prints("", status=1, when="open it, c")
    home.queue(misled(home, "c", 9000).bash("lint", "error: tabs", 1))
    with opened() as user:
        user.press("V", "enter")
        assert "1 request failed" in user.status and "status 1" in user.status
        user.press("A")
        assert [each[0] for each in user.main.queue.selected] == ["a"]
        assert "found no lesson" in user.detail
        user.press("slash", *"is:reviewed", "enter")
        assert sorted(user.sessions) == ["a", "b"]


@pytest.mark.parametrize("key", "24")
def test_v_on_a_pattern_or_a_skill_takes_its_sessions(home, model, key):
    home.save(home.failing("other"))
    with opened() as user:
        user.press(key, "slash", *"skill:pr", "enter", "v")
        assert "2 sessions" in user.dialog


def test_it_runs_behind_the_screen_and_can_be_stopped_or_quit(home, model):
    model.answers(until="never")
    model.answers(finding(), when="open it, a", until=str(home.path / "go"))
    with Terminal(TUI) as terminal:
        terminal.expect("error: tabs")
        terminal.send("V")
        terminal.expect("2 sessions of")
        terminal.send("\r")
        terminal.expect("reviewed 0 of 2")
        write(home.path / "go", "")
        terminal.expect("1 of 2 · $0.10")
        terminal.expect("The check for an open")
        model.wait_for(2)
        terminal.send("v\r")
        terminal.expect("you stopped it")
        terminal.send("V")
        terminal.expect("1 session of")
        terminal.send("\r")
        terminal.until(lambda: len(model.asked) == 3)
        terminal.send("q")
        assert terminal.exit_status() == 0
    for each in model.asked:
        with pytest.raises(ProcessLookupError):
            os.kill(each["pid"], 0)


def test_the_demo_has_reviewed_runs_and_never_calls_a_model(home):
    model = Model(home)
    with Terminal([*TUI, "--demo", "--claude", model.program], size=(110, 30)) as terminal:
        terminal.expect("gh issue create")
        terminal.send("2")
        terminal.expect("(made up)")
        terminal.send("v")
        terminal.expect("This is the demo")
        terminal.send("\r")
        terminal.expect("Reviewed ")
    assert not model.asked


@pytest.mark.parametrize("key", ["escape", "slash"])
def test_a_late_dialog_does_not_open_over_something_else(model, monkeypatch, key):
    may_end = threading.Event()
    monkeypatch.setattr(ReviewPlan, "estimate_tokens", lambda *_: may_end.wait(60))
    with opened() as user:
        user.run(user.pilot.press("V", key))
        may_end.set()
        user.settle()
        assert (user.app.screen, user.status) == (user.main, "")


def test_what_was_reviewed_while_the_dialog_was_open_is_not_sent_again(home, model):
    model.answers(finding())
    with opened() as user:
        user.press("V")
        home.run("review", "--yes")
        user.press("enter")
        user.until(lambda: "SKILL.md:7" in user.detail)
    assert len(model.asked) == 2


def test_v_on_nothing_offers_nothing(model):
    with opened() as user:
        user.press("slash", *"zzz", "enter", "v")
        assert user.app.screen is user.main and "nothing here" in user.status
