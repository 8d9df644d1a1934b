"""`patterns` and `history`, and that every command tells the same story."""

import json
import sqlite3
import time

import pytest

from tests.support.boards import MISSING, failing_with, queue_three
from tests.support.home import DEPLOY, write


def listed(home, *flags):
    return {each["summary"]: each for each in home.json("patterns", "--json", *flags)}


def test_the_list(home):
    queue_three(home)
    first, second = home.json("patterns", "--json")
    assert first == {
        "id": first["id"],
        "skill": "deploy",
        "source": "repo:git.example/j0ruge/proj/.claude/skills/deploy",
        "summary": MISSING,
        "cause": "not_found",
        "relevance": "tied",
        "kit": None,
        "advice": None,
        "found_by": ["rules"],
        "status": "new",
        "sessions": 3,
        "pending": [entry["id"] for entry in home.queued()],
        "first_seen": pytest.approx(time.time() - 3600, abs=120),
        "last_seen": pytest.approx(time.time() - 3600, abs=120),
        "blame": {"path": str(home.skill() / "SKILL.md"), "line": 5, "text": DEPLOY.strip()},
        "other_lines": [],
        "lessons": [],
        "before_mend": {"runs": 3, "failing": 3},
        "since_mend": None,
        "old_copies": [],
        "line_has_changed": False,
        "passed_before_mend": 0,
        "imported_from": [],
        "lost": {"calls": 0, "seconds": 0},
        "run_before_mend": None,
        "run_since_mend": None,
    }
    assert (second["summary"], second["relevance"]) == ("error: tabs", "near")
    assert [each["relevance"] for each in listed(home, "--all").values()] == ["tied", "near", "far"]
    assert (len(listed(home, "--since", "2h")), listed(home, "--since", "2999-01-01")) == (2, {})
    table = home.run("patterns").stdout.decode().splitlines()
    assert table[1].split()[:5] == [first["id"], "deploy", "new", "probably", "3"]


def test_done_with_a_note_then_history_then_undo(home):
    queue_three(home)
    short = listed(home)[MISSING]["id"][:6]
    done = home.run("patterns", "--done", short, "--outcome", "lessons", "--note", "it moved")
    assert b"2 entries done; 1 still pending, with another pattern" in done.stderr
    assert list(listed(home)) == ["error: tabs"]
    [lesson] = listed(home, "--all")[MISSING]["lessons"]
    assert (lesson["note"], lesson["outcome"]) == ("it moved", "lessons")
    finished = home.json("history", "--json")
    assert finished == [{**entry, "lessons": [lesson]} for entry in home.done()[::-1]]
    assert b"it moved" in home.run("history").stdout
    assert home.json("history", "--json", "--since", "2999-01-01T00:00:00Z") == []
    assert home.run("patterns", "--undo", short).returncode == 0
    assert (listed(home)[MISSING]["status"], home.json("history", "--json")) == ("new", [])
    assert b"no verdict to take back" in home.run("patterns", "--undo", short).stderr


def test_mute_and_unmute(home):
    queue_three(home)
    tabs = listed(home)["error: tabs"]["id"]
    home.run("patterns", "--mute", tabs)
    assert (list(listed(home)), listed(home, "--all")["error: tabs"]["status"]) == (
        [MISSING],
        "muted",
    )
    home.run("patterns", "--unmute", tabs)
    assert len(listed(home)) == 2


def test_an_unknown_or_ambiguous_id_decides_nothing(home):
    script = home.script().skill(home.skill())
    for letter in "abcdefghijklmnopq":
        script.bash("x", f"error: {letter}", 1)
    home.queue(script)
    ids = [each["id"] for each in listed(home).values()]
    shared = next(each[0] for each in ids if sum(other[0] == each[0] for other in ids) > 1)
    for wrong, cause in (("zz", b"no pattern has the id zz"), (shared, b"give more of it")):
        done = home.run("patterns", "--done", ids[0], wrong)
        assert (done.returncode, cause in done.stderr) == (1, True)
    assert len(listed(home)) == 17


@pytest.mark.parametrize(
    "flags", [["--note", "x"], ["--since", "soon"], ["--done", "a", "--mute", "b"]]
)
def test_wrong_usage(home, flags):
    assert home.run("patterns", *flags).returncode == 2


def test_a_verdict_by_queue_done_is_remembered(home):
    home.run("queue", "--done", home.queue(home.failing()), "--outcome", "lessons")
    home.queue(failing_with(home, "again", DEPLOY + "Mind the path.", time.time()))
    [found] = listed(home).values()
    assert (found["status"], found["sessions"]) == ("came_back", 2)
    assert found["since_mend"] == {"runs": 1, "failing": 1}


def test_evidence_gives_the_kept_cards_once_the_transcript_is_gone(home):
    script = home.failing().bash("./ops/deploy.sh")
    entry = home.queue(script)
    before = home.json("evidence", entry, "--json")
    home.transcript(script).unlink()
    done = home.run("evidence", entry, "--json")
    assert (json.loads(done.stdout), b"were kept" in done.stderr) == (before, True)


def test_a_plain_queue_and_a_transcripts_evidence_never_open_the_store(home):
    script = home.failing()
    home.stop(script)
    home.json("queue")
    home.json("evidence", home.transcript(script), "--json")
    assert not home.store.parent.exists()


def test_a_newer_store_says_upgrade(home):
    script = home.failing()
    entry = home.queue(script)
    listed(home)
    home.transcript(script).unlink()
    with sqlite3.connect(home.store) as db:
        db.execute("PRAGMA user_version = 99")
    for arguments in (["patterns"], ["history"], ["evidence", entry]):
        done = home.run(*arguments)
        assert (done.returncode, done.stdout, b"upgrade" in done.stderr) == (1, b"", True)
    assert b"upgrade" in home.run("doctor").stdout


def test_a_damaged_store_with_no_copy_is_named_and_kept(home):
    home.queue(home.failing())
    write(home.store, "a letter " * 100)
    done = home.run("patterns", "--json")
    assert (len(json.loads(done.stdout)), b"triage.db.damaged-" in done.stderr) == (1, True)
    assert b"triage.db.damaged-" in home.run("doctor").stdout
