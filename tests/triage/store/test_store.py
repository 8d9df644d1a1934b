"""A store that is damaged, newer than we are, or cannot be written."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs.card import CardOrigin
from retrofit_watch.runs.session import Review
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.store import codec, database, mirrored_files
from retrofit_watch.triage.store.documents import Lesson
from tests.support.boards import decide, pattern, queue_three, status, stored_bytes
from tests.support.home import write
from tests.support.limits import as_a_plain_user

PAGE = 4096
DAMAGES = {
    "emptied": lambda content: b"",
    "cut in half": lambda content: content[: len(content) // 2],
    "cut by a byte": lambda content: content[:-1],
    "zeroed": lambda content: bytes(len(content)),
    "other text": lambda content: b"a letter " * 100,
}


def alter(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(statement)


@pytest.fixture(autouse=True)
def filled(home, start):
    queue_three(home)
    start().update()


@pytest.fixture
def precious(home, start):
    """All that no transcript can give back: theirs are gone, and so is `done.jsonl`."""
    home.save(home.script("long").skill(home.skill("long"), "A line of its own.\n" * 900))
    triage = start()
    board = triage.update()
    triage.mute([pattern(board, "tabs").id])
    triage.annotate(RetroTopic(entries=[home.queued()[0]["id"]]), "a note")
    lesson = Lesson("deploy", "pitfall", "127", "A lost script", "ops/", "skill")
    triage.conclude(
        RetroTopic(patterns=[pattern(board, "deploy.sh").id]), Outcome.LESSONS, [lesson]
    )
    home.queue(home.failing("pending").bash("fmt", "error: wide", 1))
    triage.update()
    shutil.rmtree(home.cfg / "projects")
    (home.data / "done.jsonl").unlink()
    home.json("skills", "--json")  # which fills the cache


def everything(triage):
    triage.update()
    store = triage.store
    tables = (store.sessions, store.versions, store.sources, store.decisions, store.finished)
    return [codec.encode(dict(each)) for each in tables]


def said(home):
    done = [home.run(*each.split(), "--json") for each in ("skills", "patterns --all")]
    return [json.loads(each.stdout) for each in done], b"".join(each.stderr for each in done)


@pytest.mark.parametrize("damage", DAMAGES)
def test_any_one_file_can_be_damaged_and_the_next_command_has_it_all(home, start, precious, damage):
    before, (answers, _) = everything(start()), said(home)
    files = sorted(each for each in home.store.parent.rglob("*") if each.is_file())
    assert {"triage.db", "triage.copy.db"} < {each.name for each in files}
    for file in files:
        write(file, DAMAGES[damage](file.read_bytes()))
        again, told = said(home)
        assert (again, everything(start())) == (answers, before), file
        restored = f"{file.name} was damaged; restored 7 decisions and 5 sessions from triage."
        assert (restored.encode() in told) == (file.suffix == ".db"), file
    assert mirrored_files.list_damaged_files() == []


@pytest.mark.parametrize("name", ["triage.db", "triage.copy.db"])
def test_any_one_page_can_be_zeroed_and_then_the_other_file_lost(home, start, precious, name):
    before, file = everything(start()), home.store.with_name(name)
    [other] = {*home.store.parent.glob("*.db")} - {file}
    whole, whole_other = file.read_bytes(), other.read_bytes()
    assert len(whole) > 8 * PAGE
    for at in range(0, len(whole), PAGE):
        write(other, whole_other)
        write(file, whole[:at] + bytes(PAGE) + whole[at + PAGE :])
        assert everything(start()) == before, at
        other.unlink()
        assert everything(start()) == before, at


def test_damage_is_mended_under_a_process_that_is_open(home, triage, precious):
    before = everything(triage)
    write(home.store, b"")
    triage.annotate(RetroTopic(entries=[home.queued()[0]["id"]]), "after the damage")
    assert "restored" in triage.notices[0]
    assert len(everything(triage)[3]) == len(before[3]) + 1


def test_with_both_files_damaged_what_is_left_of_each_is_saved_and_both_are_kept(
    home, start, precious
):
    before, contents = everything(start()), []
    for name, words in (("triage.db", b"a note"), ("triage.copy.db", b"A lost script")):
        file = home.store.with_name(name)
        contents.append(file.read_bytes().replace(words, words.upper()))
        write(file, contents[-1])
    assert everything(start()) == before
    assert sorted(
        Path(each).read_bytes() for each in mirrored_files.list_damaged_files()
    ) == sorted(contents)


def test_a_file_from_a_backup_gives_way_to_the_newer_one_and_is_kept(home, start):
    backup = home.store.read_bytes()
    decide(start(), "deploy.sh", Outcome.LESSONS, "it moved")
    write(home.store, backup)
    triage = start()
    assert pattern(triage.update(), "deploy.sh").verdicts[0].note == "it moved"
    assert ("out of date" in triage.notices[0], len(mirrored_files.list_damaged_files())) == (
        True,
        1,
    )


@pytest.mark.parametrize("field", ["kind", "cause"])
def test_a_card_that_another_release_made_is_passed_over_alone_and_kept(home, start, field):
    start().mute([pattern(start().update(), "deploy.sh").id])
    for file in home.store.parent.glob("*.db"):
        content = database.read(str(file))
        session = json.loads(content.rows["sessions", "more"])
        session["cards"].append({**session["cards"][0], field: "of tomorrow", "record": "new"})
        changes = {("sessions", "more"): json.dumps(session).encode()}
        database.write(str(file), changes, content.revision)
    with (home.cfg / "projects/-proj/more.jsonl").open("a") as transcript:
        transcript.write('{"type": "cost-state"}\n')  # so that it is read and stored again
    triage = start()
    assert (status(triage), status(triage, "tabs"), triage.notices) == ("muted", "new", [])
    assert triage.board.sessions["more"].job.has_exited
    assert b"of tomorrow" in home.store.read_bytes()


def test_reading_a_session_again_replaces_only_what_the_rules_made(home, start):
    store = start().store
    with store.writing():
        session = store.sessions["plain"]
        found = replace(session.cards[0], finder=CardOrigin.REVIEW, summary="A step is missing")
        stale = replace(session.cards[0], record="no rule finds this any more")
        cards, reviews = (*session.cards, found, stale), (Review(found.skill, 1, 1),)
        store.sessions.put("plain", replace(session, cards=cards, reviews=reviews))
    home.save(home.failing("plain").bash("fmt", "error: wide", 1))
    cards = start().update().sessions["plain"].cards
    cards = [card for card in cards if card.skill.name == "deploy"]
    assert [(each.finder.value, each.summary[:6]) for each in cards] == [
        ("rules", "bash: "),
        ("rules", "error:"),
        ("review", "A step"),
    ]


def test_deleted_text_is_gone_from_every_file_though_another_process_reads(home, start):
    reader, writer = start(), start()
    receipt = writer.annotate(RetroTopic(entries=[home.queued()[0]["id"]]), "a private thought")
    reader.refresh()
    assert stored_bytes(home).count(b"a private thought") == 2
    writer.undo(receipt)
    assert b"a private thought" not in stored_bytes(home)


def test_a_write_is_seen_though_it_leaves_the_files_sizes_and_times_as_they_were(start):
    reader, writer = start().store, start().store
    with writer.writing():
        writer.clones.put("/checkout", False)
    reader.catch_up()
    assert reader.clones["/checkout"] is False

    first_write = {path: os.stat(path) for path in writer.copies.paths}
    with writer.writing():
        writer.clones.put("/checkout", True)
    for path, stat in first_write.items():  # as if both writes fell within one tick of the clock
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert not reader.copies.has_news, "only the revision tells the two writes apart"

    reader.catch_up()
    assert reader.clones["/checkout"] is True


def test_it_uses_no_write_ahead_log_which_a_network_drive_cannot_hold(home):
    for file in home.store.parent.glob("*.db"):
        with closing(sqlite3.connect(file)) as db:
            assert db.execute("PRAGMA journal_mode").fetchone() == ("delete",)


@pytest.mark.parametrize("what", ["file", "folder"])
def test_a_read_only_store_is_read_and_recovers(home, what):
    tabs = home.json("patterns", "--json")[1]["id"]
    home.queue(home.failing("later"))
    path = home.store if what == "file" else home.store.parent
    mode = path.stat().st_mode
    os.chmod(path, mode & 0o555)
    listed = home.run("patterns", "--json", preexec_fn=as_a_plain_user)
    assert (json.loads(listed.stdout)[0]["sessions"], b"warning" in listed.stderr) == (4, True)
    refused = home.run("patterns", "--mute", tabs, preexec_fn=as_a_plain_user)
    assert (refused.returncode, b"readonly" in refused.stderr) == (1, True)
    os.chmod(path, mode)
    assert home.run("patterns", "--mute", tabs, preexec_fn=as_a_plain_user).returncode == 0
    assert len(home.json("patterns", "--json")) == 1


def test_a_newer_store_says_upgrade_and_is_left_alone(home, start):
    alter(home.store, "PRAGMA user_version = 99")
    before = stored_bytes(home)
    (home.cfg / "projects/-proj/plain.jsonl").unlink()
    triage = start()
    entry_states = {
        entry_state.entry.session: entry_state for entry_state in triage.update().pending.values()
    }
    assert "upgrade" in triage.store_fault
    assert "upgrade" in entry_states["plain"].transcript.trouble
    assert not entry_states["plain"].is_hopeless, "its cards may be in that store"
    assert entry_states["more"].open
    with pytest.raises(UserError, match="upgrade"):
        decide(triage, "deploy.sh")
    assert (home.done(), stored_bytes(home)) == ([], before)


def test_a_store_upgraded_while_it_is_open_is_not_written(home, triage):
    found = pattern(triage.update(), "deploy.sh")
    alter(home.store, "PRAGMA user_version = 99")
    with pytest.raises(UserError, match="upgrade"):
        triage.decide([found.id], None)
    assert home.done() == []


def test_with_no_way_to_write_a_decision_is_whole_or_absent(home, start):
    refusal = "CREATE TRIGGER no BEFORE INSERT ON documents BEGIN SELECT RAISE(FAIL, 'full'); END"
    alter(home.store, refusal)
    triage = start()
    with pytest.raises(UserError, match="full"):
        decide(triage, "deploy.sh", Outcome.LESSONS)
    assert (home.done(), status(triage)) == ([], "new")

    # All of a verdict on an entry is in done.jsonl.
    entry = home.queue(home.failing("unkept").bash("fmt", "error: wide", 1))
    assert status(triage, "wide") == "new"
    triage.undo(triage.finish([entry], None))
    triage.finish([entry], Outcome.LESSONS)
    assert (home.outcomes(), "full" in triage.store_fault) == ({"unkept": "lessons"}, True)
    alter(home.store, "DROP TRIGGER no")
    [verdict] = pattern(start().update(), "wide").verdicts
    assert verdict.outcome is Outcome.LESSONS


def test_a_store_that_is_deleted_while_open_starts_afresh(home, triage):
    triage.mute([pattern(triage.update(), "tabs").id])
    shutil.rmtree(home.store.parent)
    assert (status(triage, "tabs"), home.store.exists(), triage.notices) == ("new", True, [])
