"""The verdict on a mend of the blamed line. `test_came_back` has the mends that follow a lesson."""

import json
import os

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.patterns.pattern import RunCount, Status
from retrofit_watch.triage.reports import copy_words
from tests.support import stories
from tests.support.home import commit, git, write
from tests.support.stories import MENDED, NOW, STEP, loading, mended, stale


@pytest.fixture
def failed(home, start):
    """Two runs failed. Call it for their pattern, as a new process sees it."""
    home.skill(text=STEP)
    for session, ago in (("a", 9000), ("b", 8000)):
        home.queue(stale(home, session, ago))

    def pattern():
        pattern.board = start().update()
        [found] = pattern.board.patterns.values()
        return found

    return pattern


def mend(home, text=MENDED, ago=7000):
    folder = home.skill(text=text, at=NOW - ago)
    os.utime(folder / "SKILL.md", (NOW - ago,) * 2)


@pytest.mark.parametrize("verdict", ["never", None, Outcome.NONE, Outcome.LESSONS])
def test_mended_then_holding_then_back_however_it_was_finished(home, start, failed, verdict):
    first = failed()
    if verdict != "never":
        start(clock=lambda: NOW - 7500).finish(failed.board.pending, verdict)
    mend(home)
    assert failed().status is Status.MENDED
    home.save(loading(home, "elsewhere", 6000, MENDED).bash("ls"))
    assert (failed().status, failed().since_mend) == (Status.MENDED, RunCount(0, 0))
    home.save(mended(home, "c", 5000))
    now = failed()
    assert (now.status, now.before_mend, now.since_mend) == (
        Status.HOLDING,
        RunCount(2, 2),
        RunCount(1, 0),
    )
    home.save(mended(home, "d", 4000, "error: unknown flag: --env"))
    now = failed()
    assert (now.id, now.status, now.since_mend) == (first.id, Status.CAME_BACK, RunCount(2, 1))
    assert "unknown flag" in now.example.summary


def test_a_change_of_another_line_is_no_mend(home, failed):
    mend(home, "A new first line.\n" + STEP.replace("--all", "--last"))
    assert failed().status is Status.NEW


def test_an_edit_that_is_not_committed_is_one(home, failed):
    write(home.repo() / ".claude/skills/deploy/SKILL.md", MENDED)
    assert failed().status is Status.MENDED


def test_a_change_of_the_script_that_the_line_runs_is_one(home, failed):
    write(home.repo() / "scripts/deploy.sh", "#!/bin/sh")
    commit(home.repo(), at=NOW - 7000)
    home.save(loading(home, "c", 5000).bash("./scripts/deploy.sh --env qa"))
    assert (failed().status, failed().mend.what.value) == (Status.HOLDING, "script")


def test_a_worktree_that_is_behind_is_an_old_copy(home, failed):
    tree = home.path / "job"
    git(home.repo(), "worktree", "add", "-b", "job", tree)
    mend(home)
    home.save(mended(home, "c", 6000))
    home.save(stale(home, "d", 5000, folder=tree / ".claude/skills/deploy"))
    found = failed()
    assert (found.status, found.since_mend) == (Status.OLD_COPY, RunCount(1, 0))
    assert "The worktree ~/job ran" in copy_words.describe_old_copies(found, failed.board)[0]


def test_a_plugins_cache_is_an_old_copy(home, triage):
    source, cached = stories.marketplace(home), home.cached_skill("ops", "deploy", text=STEP)
    known = {"chewiesoft-marketplace": {"source": {"path": str(home.path / "market")}}}
    write(home.cfg / "plugins/known_marketplaces.json", json.dumps(known))
    commit(home.path / "market", at=NOW - 20000)
    home.save(stale(home, "a", 9000, folder=cached))
    commit(write(source, MENDED).parent, at=NOW - 7000)
    home.save(stale(home, "b", 5000, folder=cached))
    [found] = triage.update().patterns.values()
    [advice] = copy_words.describe_old_copies(found, triage.board)
    assert found.status is Status.OLD_COPY
    assert "version 1.0.0" in advice
    assert advice.endswith("claude plugin update ops@chewiesoft-marketplace")


def test_counts_and_the_verdict_outlive_the_transcripts(home, failed):
    mend(home)
    home.save(mended(home, "c", 5000))
    failed()
    for path in (home.cfg / "projects/-proj").iterdir():
        path.unlink()
    assert (failed().before_mend, failed().since_mend) == (RunCount(2, 2), RunCount(1, 0))
    assert all(map(failed.board.is_dealt_with, failed.board.pending.values()))
