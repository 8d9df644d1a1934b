"""`p`, and the diff screen."""

import time
from pathlib import Path

import pytest

from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.demo.home import demo_home
from tests.support.home import commit, git, write
from tests.support.model import Model
from tests.support.stories import MENDED, STEP, stale
from tests.support.terminal import Terminal
from tests.tui.driving import opened
from tests.tui.test_terminal import TUI


@pytest.fixture
def file(home):
    home.set_git_author()
    file = home.skill(text=STEP) / "SKILL.md"
    home.queue(stale(home, "a", 60))
    return file


def drafts(home, new, **step):
    model = Model(home)
    edit = {"file": "SKILL.md", "old": "./scripts/", "new": new}
    model.says({"edits": [edit], "why": "It [b]moved."}, **step)
    return model


def test_in_the_demo_four_keys_commit_a_mend_and_finish_its_entries():
    with demo_home(time.time()) as folder, opened(folder=folder) as user:
        before = len(user.keys)
        user.press("2", "j", "p", "c")
        assert "./ops/deploy.sh" in git(Path.home() / "code/skills", "show")
        assert before - len(user.main.triage.board.pending) >= 6
        statuses = {each.status.value for each in user.main.triage.board.patterns.values()}
        assert statuses >= {"holding", "came_back", "old_copy", "mended"}


def test_p_shows_the_diff_and_who_is_at_work_and_u_takes_it_all_back(home, file):
    with opened() as user:
        user.press("2", "p")
        for part in ("+ Run `./ops/deploy.sh --env <name>`.", "1 of 1 run", "seems to be running"):
            assert part in user.dialog
        user.press("escape")
        assert file.read_text().endswith(STEP)
        user.press("p", "enter")
        assert file.read_text().endswith(MENDED) and home.outcomes() == {"a": "lessons"}
        assert "next run that takes this step" in user.detail
        user.press("u")
        assert (file.read_text().endswith(STEP), len(home.queued())) == (True, 1)
        user.press("p", "enter")
    with opened() as user:
        user.press("2", "p", "u")
        assert (file.read_text().endswith(STEP), len(home.queued())) == (True, 1)


def test_a_file_that_changed_while_the_diff_was_open_is_left_alone(file):
    with opened() as user:
        user.press("p")
        write(file, file.read_text() + "More.\n")
        user.press("enter")
        assert "has changed since the diff" in user.status and "./ops/d" not in file.read_text()


def test_reject_then_ask_then_ask_again_with_a_remark(home, file):
    model = drafts(home, "./tools/")
    with opened() as user:
        user.press("p", "x", "p")
        assert "You rejected" in user.dialog and "to Anthropic" in user.dialog and not model.asked
        user.press("enter")
        assert "It [b]moved." in user.dialog and "Drafted by a model" in user.dialog
        drafts(home, "./bin/")
        user.press("a", *"bin", "enter", "enter", "c")
        assert "Committed as" in user.status and "+Run `./bin/" in git(home.repo(), "show")
        user.press("u")
        assert "is committed" in user.status
    assert "remark on it: `bin`" in model.asked[1]["text"]


def test_a_long_diff_is_read_to_its_end_before_it_is_written(home, file):
    drafts(home, "".join(f"line {n}\n" for n in range(20)))
    with opened() as user:
        user.press("p", "a", "enter", "enter", "enter")
        assert file.read_text().endswith(STEP)
        user.press("enter")
        assert "line 19" in file.read_text()


def test_o_leaves_the_copies_alone(home, file):
    copy = write(home.repo() / "templates/SKILL.md", file.read_text())
    commit(home.repo(), at=1_600_000_000)
    with opened() as user:
        user.press("p")
        assert "Also changes 1 identical copy (o): templates/SKILL.md" in user.dialog
        user.press("o", "enter")
    assert (file.read_text().endswith(MENDED), copy.read_text().endswith(STEP)) == (True, True)


def test_e_opens_the_edit_and_not_the_file_and_a_refusal_loses_none_of_it(file, monkeypatch):
    changes = [("name: deploy", "name: other"), ("name: other", "name: deploy")]

    def edit(_context, launch):
        copy = Path(launch.argv[-1])
        write(copy, copy.read_text().replace(*changes.pop(0)).replace("<name>", "<env>"))

    monkeypatch.setenv("EDITOR", "true")
    monkeypatch.setattr(ActionContext, "lend_terminal", edit)
    with opened() as user:
        user.press("p", "e")
        assert "frontmatter" in user.dialog
        user.press("e")
        assert "As you edited it" in user.dialog and file.read_text().endswith(STEP)
        user.press("enter")
    assert file.read_text().endswith(MENDED.replace("<name>", "<env>"))


def test_a_commit_that_fails_shows_gits_words(home, file):
    write(home.repo() / ".git/hooks/pre-commit", "#!/bin/sh\necho '[red]no'; exit 1\n").chmod(0o755)
    with opened() as user:
        user.press("p", "c")
        assert "[red]no" in user.dialog and file.read_text().endswith(MENDED)


def test_u_waits_for_a_commit_that_is_under_way(home, file):
    waits = "#!/bin/sh\nuntil [ -e ../go ]; do sleep 0.05; done\n"
    write(home.repo() / ".git/hooks/pre-commit", waits).chmod(0o755)
    with Terminal(TUI) as terminal:
        try:
            terminal.expect("SKILL.md:7")
            terminal.send("p")
            terminal.expect("+ Run")
            terminal.send("cu")
            terminal.expect("still committing")
        finally:
            write(home.path / "go", "")
        terminal.expect("Committed as")
    assert file.read_text().endswith(MENDED) and not git(home.repo(), "status", "--porcelain")


def test_a_draft_that_comes_while_the_user_works_on_opens_nothing(home, file):
    drafts(home, "./bin/", until=str(home.path / "go"))
    with Terminal(TUI) as terminal:
        terminal.expect("SKILL.md:7")
        terminal.send("pa\r\r")
        terminal.expect("claude is drafting")
        terminal.send("\x1b")
        terminal.until(lambda: "claude is drafting" not in terminal.text)
        write(home.path / "go", "")
        terminal.expect("is drafted")
        terminal.send("p")
        terminal.expect("+ Run `./bin/")


def test_an_editor_that_fails_leaves_the_proposal_as_it_was(file, monkeypatch):
    def abandon(_context, launch):
        write(Path(launch.argv[-1]), file.read_text() + "Abandoned.\n")
        return 1

    monkeypatch.setenv("EDITOR", "true")
    monkeypatch.setattr(ActionContext, "lend_terminal", abandon)
    with opened() as user:
        user.press("p", "e")
        assert "ended with status 1" in user.status
        user.press("p", "enter")
    assert file.read_text().endswith(MENDED)


def test_nothing_is_written_on_a_branch_that_the_diff_did_not_name(home, file):
    with opened() as user:
        user.press("p")
        git(home.repo(), "switch", "-c", "release")
        user.press("c")
        assert "another branch" in user.status and file.read_text().endswith(STEP)


def test_u_takes_the_edit_back_once_it_is_no_longer_staged(home, file):
    with opened() as user:
        user.press("p", "enter")
        git(home.repo(), "add", file)
        user.press("u")
        assert "is staged" in user.status
        git(home.repo(), "restore", "--staged", file)
        user.press("u")
    assert file.read_text().endswith(STEP)


def hook(home, script):
    write(home.repo() / ".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_a_commit_holds_up_quitting_and_its_failure_takes_no_typed_text(home, file):
    hook(home, f"until [ -e {home.path}/go ]; do sleep 0.05; done; echo refused; exit 1")
    with opened() as user:
        user.press("p")
        try:
            user.run(user.pilot.press("c", "q", "slash", "x"))
            assert "still committing" in user.status
        finally:
            write(home.path / "go", "")
        user.settle()
        user.press("y")
        assert "refused" in user.status and user.main.filter.value == "xy"


def test_a_hook_that_asks_on_the_terminal_fails_at_once(home, file):
    hook(home, "(: </dev/tty) 2>/dev/null || { echo nobody to ask; exit 1; }")
    with Terminal(TUI) as terminal:
        terminal.expect("SKILL.md:7")
        terminal.send("p")
        terminal.expect("+ Run")
        terminal.send("c")
        terminal.expect("nobody to ask")
