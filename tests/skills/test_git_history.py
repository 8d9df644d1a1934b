"""Git's answers, whatever the user's config and the repo's format."""

import os
import subprocess

import pytest

from retrofit_watch.skills import git_history
from retrofit_watch.system import disk
from tests.support.boards import status
from tests.support.checkouts import KINDS, checkout_of
from tests.support.home import commit, git, write
from tests.support.stories import MENDED, NOW, STEP, stale

FILE = ".claude/skills/deploy/SKILL.md"


@pytest.mark.parametrize("kind", KINDS)
def test_commits_edits_and_a_diff(home, kind):
    repo = checkout_of(home, kind)
    path = str(write(repo / FILE, "one\n"))
    commit(repo, "Write it", 1_700_000_000)
    write(repo / FILE, "two\n")
    commit(repo, "Mend it", 1_700_000_100)
    write(repo / FILE, "three\n")
    assert [
        (e.commit.subject, e.commit.at, e.removed, e.added) for e in git_history.edits(path)
    ] == [
        ("Write it", 1_700_000_000, "", "one"),
        ("Mend it", 1_700_000_100, "one", "two"),
    ]
    assert git_history.diff(path) == [(FILE, "@@ -1 +1 @@\n-two\n+three")]


@pytest.mark.parametrize("kind", KINDS)
def test_a_commit_is_news_to_a_board_that_is_open(home, triage, kind):
    repo = checkout_of(home, kind)
    folder = home.skill(text=STEP, repo=repo)
    home.configure(include=["deploy"])
    home.save(stale(home, "a", 9000, folder=folder))
    write(repo / FILE, (repo / FILE).read_text().replace(STEP, MENDED))
    [before] = triage.update().patterns.values()
    assert (before.mend.commit(), triage.has_news) == (None, False)
    commit(repo, "Mend it", NOW - 100)
    assert triage.has_news
    [after] = triage.refresh().patterns.values()
    assert (after.mend.at, after.mend.commit().subject) == (NOW - 100, "Mend it")


def test_a_touched_file_is_no_change_and_nothing_is_written(home):
    path, dot_git = str(home.skill(at=NOW - 9000) / "SKILL.md"), home.repo() / ".git"
    os.utime(path, (NOW, NOW))
    before = {each: disk.stamp(str(each)) for each in dot_git.rglob("*")}
    assert (git_history.diff(path), git_history.changed_at(path)) == ([], NOW - 9000)
    assert {each: disk.stamp(str(each)) for each in dot_git.rglob("*")} == before


@pytest.mark.parametrize("is_mended", [False, True])
def test_the_edge_of_a_shallow_clone_is_no_mend(home, triage, is_mended):
    upstream = home.repo("upstream")
    write(upstream / "scripts/deploy.sh", "#!/bin/sh\n")
    home.skill(text=STEP, repo=upstream)
    commit(upstream, "Something else", NOW - 5000)
    clone = ["git", "clone", "--depth=1", upstream.as_uri(), home.path / "proj"]
    subprocess.run(clone, check=True, capture_output=True)
    git(home.repo(), "remote", "set-url", "origin", "git@git.example:j0ruge/proj.git")
    home.save(stale(home, "a", 9000))
    if is_mended:
        write(home.repo() / "scripts/deploy.sh", "#!/bin/bash\n")
        commit(home.repo(), "Mend it", NOW - 100)
    assert status(triage) == ("mended" if is_mended else "new")
