"""Git, the phase's mission, and the editor."""

import shutil
import time

import pytest

from retrofit_watch.system import programs
from retrofit_watch.system.git import branch
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.external import checkout, repo_facts
from retrofit_watch_tui.external import editor as editors
from tests.support.checkouts import KINDS, checkout_of
from tests.support.home import DEPLOY, commit, git, write
from tests.tui.driving import opened

PHASE = "sdd:EXEC:1a2b3c4d"


@pytest.fixture
def launches(monkeypatch):
    seen = []
    monkeypatch.setattr(
        ActionContext, "lend_terminal", lambda _, launch: seen.append(launch.argv[1:])
    )
    monkeypatch.setenv("EDITOR", "true --wait")
    return seen


def everything_in(repo):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in repo.rglob("*")}


def test_the_commit_of_the_time_and_what_changed_since_all_read_only(home):
    home.stop(home.failing())
    repo = home.repo()
    with opened() as user:
        assert "The skill says  SKILL.md:5" in user.detail
    home.skill(text="Run ./ops/deploy.sh.\n", at=time.time() + 60)
    skill_file = repo / ".claude/skills/deploy/SKILL.md"
    then = git(repo, "rev-parse", "--short=7", "HEAD~").strip()
    now = git(repo, "rev-parse", "--short=7", "HEAD").strip()
    write(skill_file, skill_file.read_text() + "Unsaved thought.\n")
    before = everything_in(repo)
    with opened() as user:
        for part in (
            "The skill said  SKILL.md\n",
            f"{now} Write deploy",
            f"Commit  {then}",
            "proj on main",
        ):
            assert part in user.detail
        user.press("c")
        diff = user.dialog
        assert "-Run ./scripts/deploy.sh.\n+Run ./ops/deploy.sh.\n+Unsaved thought." in diff
    assert everything_in(repo) == before


def test_the_phases_commits_and_mission(home, triage):
    script = home.failing()
    repo = home.repo()
    commit(repo, "Someone else's", GIT_REFLOG_ACTION="sdd:EXEC:ffffffff")
    git(repo, "checkout", "-b", "work", GIT_REFLOG_ACTION=PHASE)
    commit(repo, "First", GIT_REFLOG_ACTION=PHASE)
    commit(repo, "Secnod", GIT_REFLOG_ACTION=PHASE)
    git(repo, "commit", "--amend", "--allow-empty", "-m", "Second", GIT_REFLOG_ACTION=PHASE)
    home.stop(script, {"GIT_REFLOG_ACTION": PHASE})
    [entry_state] = triage.update().pending.values()
    facts = repo_facts.gather(entry_state, triage, bool).facts
    assert [value[8:] for label, value in facts if label == "Phase made"] == ["Second", "First"]
    assert "Mission" not in dict(facts)

    for file in (
        "logs/other/EXEC-ffffffff.json",
        "logs/cart/EXEC-1a2b3c4d.json",
        "logs/cart/pipeline.log",
    ):
        write(repo / ".sdd" / file, "")
    write(repo / "docs/handoffs/cart/plan.md", "")
    found = repo_facts.gather(entry_state, triage, bool)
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
        assert "SKILL.md:5" in user.detail
        user.press("e")
    assert launches == [["--wait", "+5", str(source)]]


@pytest.mark.parametrize(
    ("editor", "words"),
    [
        ("code-oss --wait", "--wait --goto /f:7"),
        ("Code.cmd", "--goto /f:7"),
        ("flatpak run com.vscodium.codium", "run com.vscodium.codium --goto /f:7"),
        ("sublime_text", "/f:7"),
        ("zeditor", "/f:7"),
        ("helix", "/f:7"),
        ("idea64.exe", "--line 7 /f"),
        ("pycharm-community", "--line 7 /f"),
        ("kate", "--line 7 /f"),
        ("notepad++.exe", "-n7 /f"),
        ("notepad.exe", "/f"),
        ("emacsclient -t", "-t +7 /f"),
        ("nvim", "+7 /f"),
    ],
)
def test_each_editor_gets_the_line_in_its_own_way(home, monkeypatch, editor, words):
    home.program(editor.split()[0], "")
    monkeypatch.setenv("EDITOR", editor)
    assert editors.launch("/f", 7).argv[1:] == words.split()


def test_a_quoted_program_on_windows_loses_its_quotes_and_keeps_its_backslashes():
    words = programs.split(r'"C:\Program Files\VS Code\code.cmd" --wait', on_windows=True)
    assert words == [r"C:\Program Files\VS Code\code.cmd", "--wait"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_branch_and_the_phases_commits_in_any_checkout(home, kind):
    repo = checkout_of(home, kind)
    commit(repo, "Someone else's")
    commit(repo, "Ours", GIT_REFLOG_ACTION=PHASE)
    made = [each.subject for each in checkout.commits_made_by(str(repo), PHASE)]
    assert (branch(str(repo)), made) == ("main", ["Ours"])
