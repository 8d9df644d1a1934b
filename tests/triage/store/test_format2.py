"""The files in `tests/data/format_2` were written by commit f19c359: see `record.py` there."""

import json
import shutil

import pytest

from retrofit_watch.triage.store import database, mirrored_files
from tests.support.boards import pattern, status
from tests.support.home import write
from tests.support.old_files import FORMAT_2, as_then, install_format_1, install_format_2
from tests.support.stories import STEP, loading

SAID = json.loads((FORMAT_2 / "said.json").read_text())


@pytest.mark.parametrize("command", SAID)
def test_every_command_says_what_it_said(home, command):
    install_format_2(home)
    done = home.run(*command.split(), "--json")
    assert as_then(json.loads(done.stdout), SAID[command]) == SAID[command]
    assert b"damaged" not in done.stderr


def test_it_runs_once_and_leaves_two_sound_files(home, start):
    install_format_2(home)
    start().update()
    assert sorted(each.name for each in home.store.parent.iterdir()) == [
        "triage.copy.db",
        "triage.db",
        "triage.db.lock",
    ]
    before = home.store.read_bytes()
    write(home.store.with_name("triage.copy.db"), b"")
    assert (status(start(), "tabs"), home.store.read_bytes()) == ("muted", before)


def test_a_note_on_a_card_that_no_rule_finds_any_more_outlives_a_new_reading(home, start):
    install_format_2(home)
    shutil.copytree(FORMAT_2 / "home/transcripts", home.cfg / "projects/-proj")
    board = start().update()
    assert not board.sessions["open"].redone_by
    assert [each.note for each in pattern(board, "where the skill says").notes] == ["ask ops"]
    assert (status(start(), "tabs"), status(start(), "No such file")) == ("muted", "holding")


def test_an_old_mute_holds_for_a_new_run(home, start):
    install_format_2(home)
    entry = home.queue(
        loading(home, "new", 60, folder=home.skill(text=STEP)).bash("x", "error: tabs", 1)
    )
    assert start().update().pending[entry].open == []


@pytest.mark.parametrize("rebuilt", [0, 1])
def test_cut_short_it_loses_nothing(home, start, monkeypatch, rebuilt):
    real, left = database.rebuild, iter(range(rebuilt))

    def rebuild(*arguments):
        if next(left, None) is None:
            raise SystemExit
        real(*arguments)

    install_format_2(home)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(database, "rebuild", rebuild)
        start().refresh()
    then = SAID["patterns --all"]
    assert as_then(home.json("patterns", "--all", "--json"), then) == then


def test_of_a_damaged_one_the_rest_is_saved_and_the_file_is_kept(home, start):
    install_format_2(home)
    with database.opened(str(home.store)) as db:
        db.executescript("DROP TABLE runs")
    triage = start()
    assert (status(triage, "tabs"), triage.board.runs) == ("muted", {})
    assert ("was damaged" in triage.notices[0], len(mirrored_files.list_damaged_files())) == (
        True,
        1,
    )


def test_what_it_took_from_format_1_holds_too(home, start):
    shutil.rmtree(install_format_1(home))
    write(home.store, (FORMAT_2 / "from_format_1.db").read_bytes())
    script = home.script("new").skill(home.skill()).bash("ping", "error: host 12 is down", 1)
    entry, triage = home.queue(script), start()
    assert [status(triage, each) for each in ("is down", "tabs", "wide", "deploy.sh")] == [
        *("muted", "muted", "decided", "holding")
    ]
    assert triage.board.pending[entry].open == []


def test_its_export_is_imported(home):
    assert b"4 new runs; queued 1 entry" in home.run("import", FORMAT_2 / "export.json").stderr
    [skill] = home.json("skills", "deploy", "--json")
    [then] = SAID["skills deploy"]
    for field in ("runs", "failing", "versions", "steps"):
        assert as_then(skill[field], then[field]) == then[field]
    assert {each["summary"] for each in skill["patterns"]} == {
        each["summary"] for each in then["patterns"]
    }
