"""Deciding patterns and entries, and taking that back."""

import time

import pytest

from retrofit_watch import queue
from retrofit_watch.queue.entry import Outcome
from tests.support.boards import decide, pattern, queue_three, status
from tests.support.home import record

LESSONS, NONE = Outcome


@pytest.fixture(autouse=True)
def three(home):
    queue_three(home)


def ids(home, *sessions):
    return [each["id"] for each in home.queued() + home.done() if each["session"] in sessions]


def open_in(start, found):
    board = start().refresh()
    return board.open_in[board.patterns[found.id]]


def test_a_pattern_finishes_what_has_nothing_else_and_one_undo_takes_it_back(home, triage):
    before = home.queued()
    receipt = decide(triage, "deploy.sh", LESSONS)
    assert home.outcomes() == {"plain": "lessons", "noisy": "lessons"}
    assert (receipt.undecided, status(triage), status(triage, "tabs")) == (1, "decided", "new")
    triage.undo(receipt)
    assert (home.done(), status(triage)) == ([], "new")
    assert sorted(home.queued(), key=str) == sorted(before, key=str)


def test_an_entry_gets_the_strongest_of_its_verdicts_and_each_pattern_keeps_its_own(home, start):
    decide(start(), "deploy.sh", LESSONS)
    decide(start(), "tabs", NONE)
    assert home.outcomes()["more"] == "lessons"
    assert [each.outcome for each in pattern(start().update(), "tabs").verdicts] == [NONE]


def test_a_partly_unread_entry_is_not_finished_with_its_pattern(home, triage):
    (home.cfg / "projects/-proj/plain/subagents/agent-a.jsonl").mkdir(parents=True)
    receipt = decide(triage, "deploy.sh")
    assert (receipt.unread, set(home.outcomes())) == (1, {"noisy"})
    assert not triage.board.pending[ids(home, "plain")[0]].is_hopeless


def test_a_verdict_on_an_entry_leaves_the_pattern_open_in_the_others(home, start, triage):
    triage.update()
    triage.finish(ids(home, "plain"), LESSONS)
    found = pattern(triage.board, "deploy.sh")
    assert (found.status.value, open_in(start, found)) == ("decided", ids(home, "noisy", "more"))


def test_restoring_after_a_restart_takes_the_lesson_back(home, start):
    decide(start(), "deploy.sh", LESSONS, "it moved")
    start().restore(ids(home, "plain"))
    found = pattern(start().update(), "deploy.sh")
    assert (found.status.value, open_in(start, found)) == ("decided", ids(home, "plain"))
    start().restore(ids(home, "noisy"))
    found = pattern(start().update(), "deploy.sh")
    assert (found.verdicts, len(open_in(start, found))) == ([], 3)


def test_two_processes_each_undo_only_their_own(home, start):
    first, second = start(), start()
    second.update()
    own = decide(first, "deploy.sh", LESSONS)
    second.decide([pattern(second.board, "tabs").id], NONE)
    assert len(home.done()) == 3, "the second saw the first's verdict, though its board was old"
    first.undo(own)
    assert (status(second), status(second, "tabs"), home.done()) == ("new", "decided", [])


def test_undo_leaves_an_entry_that_another_process_has_finished_anew(home, start):
    first, second = start(), start()
    own = first.finish(ids(home, "plain"), None)
    second.restore(ids(home, "plain"))
    second.finish(ids(home, "plain"), LESSONS)
    assert (first.undo(own).restored, home.outcomes()) == ([], {"plain": "lessons"})


def test_undoing_an_entry_keeps_the_verdicts_from_before(home, triage):
    decide(triage, "deploy.sh", LESSONS)
    triage.undo(triage.finish(ids(home, "more"), None))
    assert (triage.board.open_in[pattern(triage.board, "deploy.sh")], status(triage, "tabs")) == (
        [],
        "new",
    )


@pytest.mark.parametrize("by_entry", [False, True])
def test_reopening_takes_back_the_latest_verdict_however_it_was_given(home, triage, by_entry):
    found = pattern(triage.update(), "deploy.sh")
    if by_entry:
        triage.finish(ids(home, "plain", "noisy"), LESSONS)
    else:
        triage.decide([found.id], LESSONS)
    assert len(triage.reopen([found.id]).restored) == 2
    assert (status(triage), home.done()) == ("new", [])


def test_the_store_follows_what_another_program_does_to_the_queue(home, triage):
    moved = ids(home, "plain")
    queue.finish([str(home.data)], dict.fromkeys(moved, LESSONS), time.time())
    assert [each.outcome for each in pattern(triage.update(), "deploy.sh").verdicts] == [LESSONS]
    queue.restore([str(home.data)], moved)
    assert status(triage) == "new"


def test_a_sessions_next_entry_keeps_its_own_points_open(home, triage):
    script = home.failing("long")
    first = home.queue(script)
    script.now += 60
    second = home.queue(script.bash("a", "error: one", 1).bash("b", "error: two", 1).bash("ls"))
    triage.update()
    triage.finish([first], NONE)
    assert [each.input for each in triage.board.pending[second].open] == ["a", "b"]


def test_a_note_is_masked(triage):
    decide(triage, "tabs", LESSONS, "set TOKEN=hunter2\x1b[31m first")
    assert pattern(triage.board, "tabs").verdicts[0].note == "set TOKEN=[masked] first"


def test_an_id_with_half_a_surrogate_pair_is_stored(home, start):
    home.enqueue(record("\ud800:1"))
    start().finish(["\ud800:1"], None)
    assert start().restore(["\ud800:1"]).restored == ["\ud800:1"]
