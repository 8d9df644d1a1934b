"""A store that is damaged, newer than we are, or cannot be written."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from retrofit_watch import Problem
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.store.database import damaged_copies
from tests.support.boards import decide, pattern, queue_three, status
from tests.support.home import write


def alter(home, statement):
    with closing(sqlite3.connect(home.store, isolation_level=None)) as db:
        db.executescript(statement)


@pytest.fixture(autouse=True)
def filled(home, start):
    queue_three(home)
    triage = start()
    triage.update()
    triage.close()


def overwrite_all_but_the_first_page(home):
    content = home.store.read_bytes()
    write(home.store, content[:4096] + b"\xff" * (len(content) - 4096))


DAMAGES = {
    "not a database": lambda home: write(home.store, "a letter " * 100),
    "cut": lambda home: write(home.store, home.store.read_bytes()[:5000]),
    "pages": overwrite_all_but_the_first_page,
    "a row": lambda home: alter(home, "UPDATE sightings SET point = '{}'"),
    "a table": lambda home: alter(home, "DROP TABLE runs"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_every_damaged_copy_is_kept_however_old(home, start, damage):
    contents = []
    for _ in range(2):
        DAMAGES[damage](home)
        contents.append(home.store.read_bytes())
        triage = start(clock=lambda: time.time() + 9e7)
        assert (status(triage), triage.store_fault) == ("new", "")
        assert triage.set_aside in damaged_copies(str(home.store))
        triage.prune()
        triage.close()
    copies = damaged_copies(str(home.store))
    assert sorted(Path(copy).read_bytes() for copy in copies) == sorted(contents)


def test_a_newer_store_says_upgrade_and_is_left_alone(home, start):
    alter(home, "PRAGMA user_version = 99")
    before = home.store.read_bytes()
    (home.cfg / "projects/-proj/plain.jsonl").unlink()
    triage = start()
    cases = {case.entry.session: case for case in triage.update().pending.values()}
    assert "upgrade" in triage.store_fault
    assert "upgrade" in cases["plain"].transcript.trouble
    assert not cases["plain"].rank.is_hopeless, "its cards may be in that store"
    assert cases["more"].open
    with pytest.raises(Problem, match="upgrade"):
        decide(triage, "deploy.sh")
    assert (home.done(), home.store.read_bytes()) == ([], before)


def test_a_store_upgraded_while_it_is_open_is_not_written(home, triage):
    found = pattern(triage.update(), "deploy.sh")
    alter(home, "PRAGMA user_version = 99")
    with pytest.raises(Problem, match="upgrade"):
        triage.decide([found.id], None)
    assert home.done() == []


def test_with_no_way_to_write_a_decision_is_whole_or_absent(home, start):
    tables = ("intents", "decisions", "finished", "sessions")
    refusal = "CREATE TRIGGER no_{0} BEFORE INSERT ON {0} BEGIN SELECT RAISE(FAIL, 'full'); END;"
    alter(home, "".join(map(refusal.format, tables)))
    triage = start()
    with pytest.raises(Problem, match="full"):
        decide(triage, "deploy.sh", Outcome.LESSONS)
    assert (home.done(), status(triage)) == ([], "new")

    # All of a verdict on an entry is in done.jsonl.
    entry = home.queue(home.failing("unkept").bash("fmt", "error: wide", 1))
    assert status(triage, "wide") == "new"
    triage.undo(triage.finish([entry], None))
    triage.finish([entry], Outcome.LESSONS)
    assert (home.outcomes(), "full" in triage.store_fault) == ({"unkept": "lessons"}, True)
    alter(home, "".join(f"DROP TRIGGER no_{table};" for table in tables))
    assert [each.outcome for each in pattern(start().update(), "wide").verdicts] == [
        Outcome.LESSONS
    ]


def test_a_store_that_is_deleted_while_open_starts_afresh(home, triage):
    triage.mute([pattern(triage.update(), "tabs").id])
    for path in home.store.parent.iterdir():
        path.unlink()
    assert (status(triage, "tabs"), home.store.exists()) == ("new", True)
