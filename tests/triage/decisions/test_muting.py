"""Mutes, and decisions under better rules."""

import time

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import causes
from retrofit_watch.transcript.failures import Cause
from tests.support.boards import decide, failing_with, pattern, queue_three, status
from tests.support.home import DEPLOY


def test_a_muted_pattern_is_noise_from_then_on_until_unmuted(home, start):
    queue_three(home)
    muted = pattern(start().update(), "deploy.sh").id
    start().mute([muted])
    home.queue(home.failing("later"))
    triage = start()
    entry_states = triage.update().pending.values()
    assert [
        entry_state.entry.session for entry_state in entry_states if not entry_state.is_hopeless
    ] == ["more"]
    assert not triage.board.wants_a_decision(triage.board.patterns[muted])
    receipt = triage.unmute([muted])
    assert len(triage.board.open_in[triage.board.patterns[muted]]) == 4
    triage.undo(receipt)
    assert status(triage) == "muted"


@pytest.mark.parametrize("transcript", ["there", "gone"])
def test_a_mute_survives_a_better_summary(home, start, upgrade, monkeypatch, transcript):
    def run(name):
        return home.script(name).skill(home.skill()).bash("lint", "error: tabs\nsee the guide", 1)

    home.queue(run("first"))
    start().mute([pattern(start().update(), "tabs").id])
    if transcript == "gone":
        home.transcript(run("first")).unlink()
    monkeypatch.setattr(causes, "diagnose", lambda *_: (Cause.USAGE, "a better summary"))
    upgrade()
    home.queue(run("second"))
    [found] = start().update().patterns.values()
    assert (found.example.summary, found.status.value) == ("a better summary", "muted")
    assert len(found.sessions) == 2


@pytest.mark.parametrize("transcript", ["there", "gone"])
def test_a_lesson_survives_a_rule_that_blames_more(home, start, upgrade, monkeypatch, transcript):
    now = time.time()
    first = home.failing("first", started=now - 900)
    home.queue(first)
    with monkeypatch.context() as patch:
        patch.setattr(relevance, "_BLAME", ())
        decide(start(clock=lambda: now - 800), "deploy.sh", Outcome.LESSONS)
    if transcript == "gone":
        home.transcript(first).unlink()
    upgrade()
    home.queue(failing_with(home, "again", DEPLOY + "Mind the path.", now - 600))
    assert status(start()) == "came_back"
