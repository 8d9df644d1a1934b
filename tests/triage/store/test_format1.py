"""The files in `tests/data/format_1/home` were written by commit 75320ea: see `record.py` there."""

import shutil
import time
from pathlib import Path

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.store import database
from tests.support.boards import MISSING, pattern, status, stored_bytes
from tests.support.home import DEPLOY, write
from tests.support.old_files import install_format_1


@pytest.fixture(params=["with transcripts", "without", "into a store"])
def old(home, start, request):
    folder = install_format_1(home)
    if request.param == "without":
        shutil.rmtree(home.cfg / "projects")
    elif request.param == "into a store":
        away = folder.rename(home.path / "away")
        start().update()
        away.rename(folder)
    return folder


@pytest.fixture
def triage(start, old):
    first = start()
    first.refresh()
    assert first.notices == []
    return start()


def test_a_command_honours_the_mutes_before_any_tui_has_opened(home, old):
    muted = [
        e["summary"] for e in home.json("patterns", "--all", "--json") if e["status"] == "muted"
    ]
    assert sorted(muted) == ["error: host 7 is down", "error: tabs"]


def test_cards_and_decisions_show_as_they_did(home, triage):
    board = triage.update()
    assert {
        each.summary.removeprefix("The folder ").rstrip("."): (
            each.relevance.value,
            board.pattern_of[each].status.value,
        )
        for each in board.pending["mixed:1"].cards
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
    assert pattern(board, "no channel").example.fix.input.endswith("--channel beta")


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


@pytest.mark.parametrize("is_mended", [False, True])
@pytest.mark.parametrize("failure", [MISSING, "step 1\nerror: stale index\nbye"])
def test_a_lesson_still_comes_back_even_with_no_card_left(home, triage, failure, is_mended):
    triage.update()
    text = DEPLOY + "Look." * is_mended
    script = home.script("new").skill(home.skill(text=text, at=time.time() - 7200), text)
    entry = home.queue(
        script.bash("./scripts/deploy.sh" if failure == MISSING else "sync", failure, 1)
    )
    board = triage.update()
    found = board.status_of(board.pending[entry].open[0]).value
    # The transcripts show that the text changed in the weeks after the older lesson.
    has_changed = is_mended or (
        failure != MISSING and (home.cfg / "projects/-proj/mixed.jsonl").exists()
    )
    assert found == ("came_back" if has_changed else "seen_again")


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
        patch.setattr(database, "rebuild", die)
        start().refresh()
    assert len(list(old.rglob("*"))) == len(list(copy.rglob("*")))
    boards = []
    for _ in range(2):
        shutil.copytree(copy, old, dirs_exist_ok=True)
        boards.append({p.id: (p.status, len(p.cards)) for p in start().update().patterns.values()})
    assert boards[0] == boards[1]


def test_a_file_that_cannot_be_understood_is_named_and_left(start, old):
    odd = write(old / "evidence/odd.json", '{"format": 2}')
    triage = start()
    triage.refresh()
    [fault] = triage.notices
    assert (fault.partition(":")[0], list(Path(old, "evidence").iterdir())) == (str(odd), [odd])


def test_with_no_usable_store_the_old_files_stay(home, start):
    old = install_format_1(home)
    home.store.mkdir(parents=True)
    start().refresh()
    assert (old / "decisions.json").exists()
