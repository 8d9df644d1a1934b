"""The files in `tests/data/format_1/home` were written by commit 75320ea: see `record.py` there."""

import shutil
from pathlib import Path

import pytest

from retrofit_watch.evidence import causes
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.store import sessions
from tests.support.boards import failing_with, pattern, status, stored_bytes
from tests.support.home import DEPLOY, write
from tests.support.old_files import install_format_1

# Which, depends on whether the transcripts still show that the skill has had another text.
AGAIN_WITHOUT_THE_MEND = ["seen_again", "old_copy"]


@pytest.fixture(params=["with transcripts", "without", "read by a command first"])
def old(home, start, request):
    folder = install_format_1(home)
    if request.param == "without":
        shutil.rmtree(home.cfg / "projects")
    elif request.param != "with transcripts":
        start().update()
    return folder


@pytest.fixture
def triage(start, old):
    assert start().migrate(str(old)) == []
    return start()


def test_cards_and_decisions_show_as_they_did(home, triage):
    board = triage.update()
    assert {
        each.point.summary.removeprefix("The folder ").rstrip("."): (
            each.point.relevance.value,
            board.pattern_of[each].status.value,
        )
        for each in board.pending["mixed:1"].sightings
    } == {
        "error: no channel": ("tied", "new"),
        "error: tabs": ("near", "muted"),
        "error: wide line": ("near", "decided"),
        "error: denied": ("near", "new"),
        # With its transcript, it is judged by today's rules.
        "does not exist": ("far" if (home.cfg / "projects").exists() else "near", "new"),
        "File has not been read yet": ("far", "new"),
    }
    assert len(board.pending["mixed:1"].open) == 3 - (home.cfg / "projects").exists()
    assert pattern(board, "no channel").example.point.passed_later.input.endswith("--channel beta")


def test_the_old_files_go_and_the_password_that_they_held_with_them(home, triage, old):
    assert [path.name for path in old.rglob("*")] == ["preferences.json"]
    assert b"docker login" in stored_bytes(home)
    assert b"opensesame" not in stored_bytes(home)


def test_a_mute_whose_cards_were_pruned_is_listed_and_still_mutes(home, triage):
    assert status(triage, "is down") == "muted"
    entry = home.queue(
        home.script("new").skill(home.skill()).bash("ping", "error: host 12 is down", 1)
    )
    assert (status(triage, "is down"), triage.board.pending[entry].open) == ("muted", [])
    triage.unmute([pattern(triage.board, "is down").id])
    assert triage.board.pending[entry].open


@pytest.mark.parametrize(("text", "expected"), [(DEPLOY, False), (DEPLOY + "Look.", True)])
def test_a_lesson_still_comes_back(home, triage, text, expected):
    home.queue(failing_with(home, "new", text))
    assert status(triage) in (["came_back"] if expected else AGAIN_WITHOUT_THE_MEND)


@pytest.mark.parametrize(("text", "expected"), [("Deploy.", False), ("New.", True)])
def test_and_with_no_card_left_and_another_summary(home, triage, monkeypatch, text, expected):
    triage.update()
    monkeypatch.setattr(causes, "diagnose", lambda *_: (Cause.USAGE, "bye"))
    script = home.script("new").skill(home.skill(), text)
    entry = home.queue(script.bash("sync", "step 1\nerror: stale index\nbye", 1))
    board = triage.update()
    found = board.status_of(board.pending[entry].open[0]).value
    assert found in (["came_back"] if expected else AGAIN_WITHOUT_THE_MEND)


def test_restoring_takes_an_old_lesson_back(triage):
    assert Outcome.LESSONS in [
        each.outcome for each in pattern(triage.update(), "deploy.sh").verdicts
    ]
    triage.restore(["taught:1"])
    assert status(triage) == "new"


def test_cut_short_it_loses_nothing_and_run_twice_it_adds_nothing(home, start, old, monkeypatch):
    def die(*_):
        raise SystemExit

    copy = shutil.copytree(old, home.path / "copy")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(sessions, "save", die)
        start().migrate(str(old))
    assert len(list(old.rglob("*"))) == len(list(copy.rglob("*")))
    boards = []
    for folder in (old, copy):
        start().migrate(str(folder))
        boards.append(
            {p.id: (p.status, len(p.sightings)) for p in start().update().patterns.values()}
        )
    assert boards[0] == boards[1]


def test_a_file_that_cannot_be_understood_is_named_and_left(start, old):
    odd = write(old / "evidence/odd.json", '{"format": 2}')
    [fault] = start().migrate(str(old))
    assert (fault.partition(":")[0], list(Path(old, "evidence").iterdir())) == (str(odd), [odd])


def test_with_no_usable_store_the_old_files_stay(home, start):
    old = install_format_1(home)
    home.store.mkdir(parents=True)
    start().migrate(str(old))
    assert (old / "decisions.json").exists()
