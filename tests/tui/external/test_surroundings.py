"""Git, the phase's mission, and the editor."""

import shutil
import time

import pytest

from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui.external import surroundings
from retrofit_watch_tui.screens.handover import Handover
from retrofit_watch_tui.widgets.pane import Pane
from tests.support.home import DEPLOY, commit, git, write
from tests.tui.driving import opened

PHASE = "sdd:EXEC:1a2b3c4d"


@pytest.fixture
def launches(monkeypatch):
    seen = []
    monkeypatch.setattr(Handover, "lend_terminal", lambda _, launch: seen.append(launch.argv[1:]))
    monkeypatch.setenv("EDITOR", "true --wait")
    return seen


def everything_in(repo):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in repo.rglob("*")}


def test_the_commit_of_the_time_and_what_changed_since_all_read_only(home):
    home.stop(home.failing())
    repo = home.repo()
    with opened() as user:
        assert "From SKILL.md:5, unchanged since" in user.detail
    home.skill(text="Run ./ops/deploy.sh.\n", at=time.time() + 60)
    skill_file = repo / ".claude/skills/deploy/SKILL.md"
    then = git(repo, "rev-parse", "--short=7", "HEAD~").strip()
    now = git(repo, "rev-parse", "--short=7", "HEAD").strip()
    write(skill_file, skill_file.read_text() + "Unsaved thought.\n")
    before = everything_in(repo)
    with opened() as user:
        for part in (
            "in a line now gone",
            f"{now} Write deploy",
            f"Commit  {then}",
            "proj on main",
        ):
            assert part in user.detail
        user.press("c")
        diff = user.app.screen.query_one(Pane).text
        assert "-Run ./scripts/deploy.sh.\n+Run ./ops/deploy.sh.\n+Unsaved thought." in diff
    assert everything_in(repo) == before


def test_the_phases_commits_and_mission(home):
    script = home.failing()
    repo = home.repo()
    commit(repo, "Someone else's", GIT_REFLOG_ACTION="sdd:EXEC:ffffffff")
    git(repo, "checkout", "-b", "work", GIT_REFLOG_ACTION=PHASE)
    commit(repo, "First", GIT_REFLOG_ACTION=PHASE)
    commit(repo, "Secnod", GIT_REFLOG_ACTION=PHASE)
    git(repo, "commit", "--amend", "--allow-empty", "-m", "Second", GIT_REFLOG_ACTION=PHASE)
    home.stop(script, {"GIT_REFLOG_ACTION": PHASE})
    entry = Entry(home.queued()[0])
    facts = surroundings.gather(entry, None, bool).facts
    assert [value[8:] for label, value in facts if label == "Phase made"] == ["Second", "First"]
    assert "Mission" not in dict(facts)

    for file in (
        "logs/other/EXEC-ffffffff.json",
        "logs/cart/EXEC-1a2b3c4d.json",
        "logs/cart/pipeline.log",
    ):
        write(repo / ".sdd" / file, "")
    write(repo / "docs/handoffs/cart/plan.md", "")
    found = surroundings.gather(entry, None, bool)
    assert dict(found.facts)["Mission"] == "cart"
    for place in (".sdd/logs/cart/pipeline.log", "docs/handoffs/cart/"):
        assert f"{repo}/{place}" in "\n".join(found.notes())


def test_e_opens_the_source_at_the_blamed_line_though_its_worktree_is_gone(home, launches):
    source = home.skill() / "SKILL.md"
    tree = home.repo() / ".claude/worktrees/109"
    git(home.repo(), "worktree", "add", tree)
    script = home.script().skill(tree / ".claude/skills/deploy", DEPLOY)
    home.stop(script.bash("./scripts/deploy.sh", status=1))
    shutil.rmtree(tree)
    with opened() as user:
        assert "From SKILL.md:5" in user.detail
        user.press("e")
    assert launches == [["--wait", "+5", str(source)]]


def test_e_says_when_it_is_a_plugins_copy(home, launches, monkeypatch):
    monkeypatch.setenv("VISUAL", str(home.program("code", "")))
    skill = home.cached_skill("review", "review", text=DEPLOY)
    home.stop(home.script().skill(skill, DEPLOY).bash("./scripts/deploy.sh", status=1))
    with opened() as user:
        user.press("e")
        assert "installed copy" in user.status
    assert launches == [["--goto", f"{skill}/SKILL.md:1"]]
