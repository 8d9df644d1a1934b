"""A decision happens whole or not at all, wherever its process dies."""

import os
import random
import signal
import time

import pytest

from retrofit_watch import UserError, queue
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import disk
from retrofit_watch.system.lock import locked
from retrofit_watch.triage.decisions import journal
from retrofit_watch.triage.service import Triage
from tests.support.boards import decide, pattern, queue_three, status
from tests.support.fuzzing import SCALE


def die(*_):
    raise SystemExit


@pytest.mark.parametrize(
    ("module", "step", "happens"),
    [(disk, "append_lines", False), (disk, "replace", True), (journal, "apply", True)],
)
def test_the_write_to_done_commits_a_decision(home, start, monkeypatch, module, step, happens):
    queue_three(home)
    dying = start()
    found = pattern(dying.update(), "deploy.sh")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(module, step, die)
        dying.decide([found.id], Outcome.LESSONS, "it moved")
    board = start().update()
    found = pattern(board, "deploy.sh")
    assert [verdict.note for verdict in found.verdicts] == ["it moved"] * happens
    assert (len(home.done()), len(board.open_in[found])) == ((2, 0) if happens else (0, 3))
    assert len(home.queued()) == 3 - len(home.done())


@pytest.mark.parametrize(
    ("module", "step", "happens"), [(disk, "replace", False), (journal, "apply", True)]
)
def test_and_an_undo(home, start, monkeypatch, module, step, happens):
    queue_three(home)
    dying = start()
    receipt = decide(dying, "deploy.sh", Outcome.LESSONS)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(module, step, die)
        dying.undo(receipt)
    board = start().update()
    found = pattern(board, "deploy.sh")
    assert (len(found.verdicts), len(board.pending)) == ((0, 3) if happens else (1, 1))


def test_a_queue_that_stays_locked_costs_the_whole_decision(home, start):
    queue_three(home)
    triage = start(patience=0.01)
    with locked(str(home.data / "queue.lock"), 1), pytest.raises(UserError, match="held the lock"):
        decide(triage, "deploy.sh", Outcome.LESSONS)
    assert (status(start()), home.done()) == ("new", [])


WORDS = ("ant", "bee", "cat", "dog", "eel", "fox")
WORKERS = 3  # each with two of the patterns, so that every entry is shared


def work(seed, own, log):
    """Until killed. Each act is logged before it starts, and again once it has returned."""
    rng = random.Random(seed)
    triage = Triage(patience=600)
    while True:
        word = rng.choice(own)
        found = pattern(triage.update(), word)
        note = "" if found.verdicts else f"{seed}-{rng.random()}"
        os.write(log, f"{word} maybe {note}\n".encode())
        if note:
            receipt = triage.decide([found.id], Outcome.LESSONS, note)
            if rng.random() < 0.3:
                os.write(log, f"{word} surely {note}\n{word} maybe \n".encode())
                triage.undo(receipt)
                note = ""
        else:
            triage.reopen([found.id])
        os.write(log, f"{word} surely {note}\n".encode())


def check(log, entries):
    """Each pattern is as its last act left it, and an entry is done iff both of its are decided."""
    board = Triage(patience=600).update()
    possible = {word: {""} for word in WORDS}
    for word, how, note in (line.split(" ") for line in log.read_text().splitlines()):
        possible[word] = {note} if how == "surely" else possible[word] | {note}
    notes = {word: "".join(v.note for v in pattern(board, word).verdicts) for word in WORDS}
    assert [word for word in WORDS if notes[word] not in possible[word]] == []
    assert sorted(entry.id for entry in board.listing.entries) == sorted(entries)
    assert set(board.finished) == {e for e, words in entries.items() if all(map(notes.get, words))}
    assert set(board.finishings) == set(board.finished)
    return len(board.finished)


def test_decisions_undos_and_kills_from_several_processes_lose_nothing(home):
    rng, entries = random.Random(1), {}
    for number in range(18):
        script, words = home.script(f"s{number}").skill(home.skill()), rng.sample(WORDS, 2)
        for word in words:
            script.bash(word, f"error: {word}", 1)
        entries[home.queue(script)] = words
    log = home.path / "log"
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    finished = 0
    for round_ in range(25 * SCALE):
        workers = []
        for slot in range(WORKERS):
            workers.append(os.fork())
            if workers[-1] == 0:
                try:
                    work(f"{round_}.{slot}", WORDS[slot::WORKERS], descriptor)
                finally:
                    os._exit(1)
        size, deadline = log.stat().st_size, time.monotonic() + 60
        while log.stat().st_size < size + 100 and time.monotonic() < deadline:
            time.sleep(0.005)
        endings = []
        for pid in rng.sample(workers, WORKERS):  # the others go on, and settle what it left
            time.sleep(rng.random() * 0.03)
            os.kill(pid, signal.SIGKILL)
            endings.append(os.waitpid(pid, 0)[1])
        assert all(map(os.WIFSIGNALED, endings)), "a worker failed by itself"
        finished += check(log, entries)
    os.close(descriptor)
    acts = log.read_text().count("surely")
    print(f"\n{acts} acts, {25 * SCALE * WORKERS} kills")
    assert acts > 25 * SCALE
    assert finished
    assert queue.read([str(home.data)]).unreadable == []
