"""When git gives no answer, nothing remembers that as a "no"."""

import shutil

import pytest

from retrofit_watch.system import git as asking
from tests.commands.test_mend import MendCommand
from tests.support.home import write
from tests.support.stories import MENDED, NOW, STEP, stale

REFUSES = "echo 'fatal: detected dubious ownership in repository' >&2; exit 128"


@pytest.fixture
def git_does(home, monkeypatch):
    """Call it with a line of shell that runs before git, or with none to mend git again."""
    real = shutil.which("git")
    monkeypatch.setattr(asking, "TIMEOUT_SECONDS", 1)

    def change(line=""):
        monkeypatch.setattr(asking, "silence", asking.UnansweredCalls())
        write(home.bin / "git", f'#!/bin/sh\n{line}\nexec {real} "$@"\n').chmod(0o755)

    return change


@pytest.mark.parametrize(
    "fault",
    [
        REFUSES,
        "echo 'fatal: not a git repository' >&2; exit 128",
        "exit 127",
        "exit 1",
        "exec sleep 5",
    ],
)
def test_a_skill_is_watched_as_soon_as_git_answers(home, git_does, fault):
    home.save(home.failing())
    git_does(fault)
    done = home.run("report", "--check")
    assert done.returncode == 1 and b"git gave no answer" in done.stderr
    assert not home.json("skills", "--json")[0]["watched"]
    git_does()
    [skill] = home.json("skills", "--json")
    assert (skill["watched"], skill["source"][:5]) == (True, "repo:")
    assert len(home.json("patterns", "--json")) == 1


def test_nor_is_its_repo_forgotten_when_the_config_names_it(home, git_does):
    home.configure(include=["deploy"])
    home.save(home.failing())
    git_does(REFUSES)
    assert home.json("skills", "--json")[0]["source"].startswith("path:")
    git_does()
    assert [each["source"][:5] for each in home.json("skills", "--json")] == ["repo:"]


def test_a_real_no_is_an_answer(home):
    script = home.script().user("go")
    folder = write(home.repo("empty", origin="") / ".claude/skills/x/SKILL.md", "Go.").parent
    home.save(script.skill(folder).bash("x", "boom", 1))
    done = home.run("report", "--check")
    assert (done.returncode, done.stderr, asking.silence.count) == (0, b"", 0)


def test_the_hook_logs_it_and_queues_the_session_at_the_next_stop(home, git_does):
    script = home.failing()
    git_does(REFUSES)
    home.stop(script)
    assert home.queued() == [] and "dubious ownership" in str(home.errors())
    git_does()
    home.stop(script.say("Done."))
    assert len(home.queued()) == 1


def test_a_call_that_is_slow_once_is_tried_again(home, git_does):
    home.save(home.failing())
    git_does(f"mkdir {home.path}/once 2>/dev/null && exec sleep 5")
    assert home.json("skills", "--json")[0]["watched"]


def test_an_edit_is_not_taken_back_while_git_cannot_say_that_it_is_uncommitted(home, git_does):
    home.set_git_author()
    file = home.skill(text=STEP) / "SKILL.md"
    home.save(stale(home, "a", 9000))
    mend = MendCommand(home)
    mend("--apply", "--commit")
    git_does('case "$*" in *rev-list*) exec sleep 5;; esac')
    assert "may be committed" in mend("--undo", status=1)[1]
    assert file.read_text().endswith(MENDED)


def test_a_running_service_asks_again_for_a_lines_history(home, triage, git_does):
    home.skill(text=STEP)
    home.save(stale(home, "a", 9000))
    file = str(home.skill(text=MENDED, at=NOW - 5000) / "SKILL.md")
    git_does('case "$*" in *rev-list*) exit 128;; esac')
    [skill] = triage.update().runs
    assert triage.line_history(skill).changed_at(file) > NOW - 5000
    write(home.bin / "git", "").unlink()
    home.save(stale(home, "b", 8000))
    triage.update()
    assert triage.line_history(skill).changed_at(file) == NOW - 5000
