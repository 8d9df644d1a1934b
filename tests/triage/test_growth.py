"""Work that must not be done again, counted and never timed."""

import shutil

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs.card import Card
from retrofit_watch.triage import service
from retrofit_watch.triage.patterns.status import StatusJudge
from tests.support.boards import pattern
from tests.support.home import git, record, write
from tests.support.limits import tight_caps
from tests.support.stories import MENDED, STEP, mended, stale


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_entries_that_share_a_session_share_the_work(home, start, monkeypatch):
    path = str(home.save(home.failing()))
    home.enqueue(*(record(f"s1:{number}", transcript=path) for number in range(10_000)))
    assert len(home.json("patterns", "--json", preexec_fn=tight_caps)[0]["pending"]) == 10_000
    calls = counted(monkeypatch, Card, "belongs_to")
    assert (len(start().refresh().pending), len(calls)) == (10_000, 1)


def test_a_skills_statuses_are_kept_while_anothers_change(home, triage, monkeypatch):
    home.queue(home.failing())
    home.queue(home.script("s2").skill(home.skill("lint")).bash("lint", "error: tabs", 1))
    tabs = pattern(triage.update(), "tabs")
    judged = counted(monkeypatch, StatusJudge, "judge")
    triage.decide([tabs.id], Outcome.NONE)
    assert [each.skill.name for _, each in judged] == ["lint"]


def test_pending_entries_are_read_first_and_each_line_once(home, triage, parsed):
    home.skill(text=STEP)
    newer = stale(home, "newer", 5000)
    pending = stale(home, "pending", 9000).bash("DB_PASSWORD=marmalade7 x", "bad marmalade7", 1)
    home.save(newer)
    home.queue(pending)
    triage.update()
    assert parsed == ["pending"] * len(pending.records) + ["newer"] * len(newer.records)


CHANGES = {
    "nothing": (lambda home: None, (True, 1, "new")),
    "a new session": (lambda home: home.save(stale(home, "b", 8000)), (True, 2, "new")),
    "a subagent": (
        lambda home: mended(home, "x", 8000).write(
            home.cfg / "projects/-proj/a/subagents/agent-x.jsonl"
        ),
        (True, 1, "holding"),
    ),
    "an edit": (
        lambda home: write(home.repo() / ".claude/skills/deploy/SKILL.md", MENDED),
        (True, 1, "mended"),
    ),
    "the script": (
        lambda home: write(home.repo() / "scripts/deploy.sh", "#!"),
        (True, 1, "mended"),
    ),
    "the config": (lambda home: home.configure(owners=[]), (False, 1, None)),
    "the origin": (
        lambda home: git(home.repo(), "remote", "set-url", "origin", "git@git.example:other/x"),
        (False, 1, None),
    ),
    "a verdict": (
        lambda home: home.run("queue", "--done", home.queued()[0]["id"]),
        (True, 1, None),
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_list_of_skills_is_kept_until_one_of_its_inputs_changes(home, monkeypatch, change):
    home.skill(text=STEP)
    home.queue(stale(home, "a", 9000))
    home.json("skills", "--json")
    act, expected = CHANGES[change]
    act(home)
    started = counted(monkeypatch, service.Triage, "__init__")
    [row] = home.json("skills", "--json")
    assert bool(started) == (change != "nothing")
    shutil.rmtree(home.store.parent / "cache")
    assert [row] == home.json("skills", "--json")
    assert (row["watched"], row["runs"], row["status"]) == expected
