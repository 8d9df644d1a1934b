"""From a skill or a card to a mended file, by keys."""

import json
from pathlib import Path

import pytest

from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.external import clipboard
from tests.support import stories
from tests.support.home import git, write
from tests.support.stories import MENDED, NOW, STEP, mended, stale
from tests.tui.driving import opened

LESSON = {"skill": "deploy", "kind": "pitfall", "prevents": "A lost [b]script", "fix": "use ops/"}


@pytest.fixture
def launches(home, monkeypatch):
    """Record each command that gets the terminal. A retro leaves a transcript and one lesson."""
    seen = []

    def lend(_context, launch):
        seen.append(launch.argv[1:])
        if "--session-id" in launch.argv:
            brief, result = (Path(each[6:-1]) for each in launch.argv[-4:-2])
            seen[-1].append(brief.read_text())
            write(result, json.dumps({"lessons": [LESSON]}))
            home.save(home.script(launch.argv[2]).user("Read the brief"))
        return 0

    home.program("claude", "")
    monkeypatch.setenv("EDITOR", "true")
    monkeypatch.setattr(ActionContext, "lend_terminal", lend)
    return seen


def test_a_plugins_clone_is_named_once_and_its_copy_is_never_opened(home, launches):
    source, cached = stories.marketplace(home), home.cached_skill("ops", "deploy", text=STEP)
    known = '{"chewiesoft-marketplace": {"source": {"url": "https://git.example/j0ruge/market"}}}'
    write(home.cfg / "plugins/known_marketplaces.json", known)
    home.queue(stale(home, "a", 9000, folder=cached))
    with opened() as user:
        user.press("e", "~", "enter")
        assert ("is not a clone of" in user.status, launches) == (True, [])
        user.press("e", *"~/market", "enter")
        assert launches == [["+3", str(source)]]
    with opened() as user:
        user.press("p", "enter")
    assert (source.read_text(), (cached / "SKILL.md").read_text()) == (MENDED, STEP)


def test_a_lesson_and_a_note_reach_history_with_the_mend_and_the_retro_reopens(home, launches):
    home.skill(text=STEP)
    home.queue(stale(home, "a", 9000))
    with opened() as user:
        user.press("t", *"mine", "enter", "r")
        assert "A lost [b]script" in user.dialog
        user.press("l")
    home.skill(text=MENDED, at=NOW + 60)
    commit = git(home.repo(), "rev-parse", "--short=7", "HEAD").strip()
    with opened() as user:
        user.press("3")
        for part in (
            "lesson: A lost [b]script. Fix: use ops/",
            "note: mine",
            f"mended in {commit}",
        ):
            assert part in user.detail
        user.press("R", "4", "r")
    first, reopened, second = launches
    assert reopened[:2] == ["--resume", first[1]]
    for part in ("A lost [b]script", "+Run `./ops/deploy.sh", "# The latest runs"):
        assert part in second[-1]


def test_a_retros_lesson_goes_straight_on_to_its_mend(home, launches):
    home.skill(text=STEP)
    home.queue(stale(home, "a", 9000))
    with opened() as user:
        user.press("r", "p")
        assert "+ Run `./ops/deploy.sh" in user.dialog and home.outcomes() == {"a": "lessons"}


def test_a_step_leads_to_its_pattern_and_its_line_and_a_holding_entry_is_selected(home, launches):
    file = home.skill(text=STEP) / "SKILL.md"
    home.queue(stale(home, "a", 9000))
    home.skill(text=MENDED, at=NOW - 8000)
    home.save(mended(home, "b", 7000))
    commits = git(home.repo(), "log", "--format=%h", "--abbrev=7").split()
    with opened((160, 40)) as user:
        user.press("4")
        assert all(f"{each} Write deploy" in user.main.skill_pane.text for each in commits)
        assert "  1     0   7 Run `./ops/deploy.sh" in user.main.skill_pane.text
        assert "1 step that no run took" in user.main.skill_pane.text
        user.press("f", "n", "e", "N", "enter")
        assert launches == [["+9", str(file)]]
        for part in (
            "Holding: 0 of 1 run",
            "1 of 1 run failed",
            f"the line came with {commits[1]}",
        ):
            assert part in user.detail
        user.press("A", "d")
    assert home.outcomes() == {"a": None}


def test_with_no_plugin_and_no_config_three_keys_give_a_card(home):
    script = stale(
        home, "old", 90 * 86400, folder=write(home.cfg / "skills/mine/SKILL.md", STEP).parent
    )
    script.records = [{**each, "entrypoint": "cli"} for each in script.records]
    home.save(script)
    with opened() as user:
        assert (user.main.tab.name, "claude plugin install" in user.status) == ("Skills", True)
        user.press("w", "enter", "s")
        assert (user.main.tab.name, "$ ./scripts/deploy.sh" in user.detail) == ("Queue", True)
    assert (home.cfg / "plugins/data/retrofit-watch-local/queue.jsonl").exists()


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_a_copy_says_only_what_is_known(home, has_clipboard):
    keep = "open(os.path.expanduser('~/copied'), 'w').write(sys.stdin.read())"
    home.program("pbcopy", f"import os, sys; {keep}; sys.exit({not has_clipboard})")
    home.queue(home.failing())
    with opened() as user:
        user.press("Y")
        assert "## The step" in user.dialog and not (home.path / "copied").exists()
        while user.app.screen is not user.main:  # to its end
            user.press("enter")
        assert user.status.startswith("Copied" if has_clipboard else "Sent")
        assert "## The step" in user.app.clipboard == (home.path / "copied").read_text()


def test_windows_clipboard_gets_no_byte_order_mark(home):
    home.program(
        "clip.exe", "import sys; open(sys.argv[0] + '.got', 'wb').write(sys.stdin.buffer.read())"
    )
    assert clipboard.copy("é")
    assert (home.bin / "clip.exe.got").read_bytes() == b"\xe9\x00"


@pytest.fixture
def mendable(home):
    home.set_git_author()
    home.skill(text=STEP)
    home.queue(stale(home, "a", 9000))


def test_the_checkout_and_the_message_are_chosen_on_the_diff(home, mendable, monkeypatch):
    tree = home.path / "tree"
    git(home.repo(), "worktree", "add", "-b", "feature", tree)
    monkeypatch.setenv("EDITOR", "true")
    monkeypatch.setattr(
        ActionContext, "lend_terminal", lambda _, e: not write(Path(e.argv[-1]), "Mine\n")
    )
    with opened() as user:
        user.press("p")
        assert "~/proj, on main" in user.dialog and "Mend deploy: use" in user.dialog
        user.press("w", "down", "enter", "m")
        assert "~/tree, on feature" in user.dialog and "Mine" in user.dialog
        user.press("c")
    assert git(tree, "log", "-1", "--format=%B").strip() == "Mine"


def test_no_key_quits_while_git_commits(home, mendable):
    waits = f"#!/bin/sh\nuntil test -e {home.path}/go; do sleep 0.05; done\necho no; exit 1\n"
    write(home.repo() / ".git/hooks/pre-commit", waits).chmod(0o755)
    with opened() as user:
        user.press("p")
        user.run(user.pilot.press("c", "ctrl+q"))
        user.until(lambda: "still committing" in user.status)
        write(home.path / "go", "")
        user.settle()
        assert user.app.screen is not user.main and user.app.return_code is None
