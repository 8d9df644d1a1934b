"""That the keys reach the service. Its rules are tested in `tests/triage`."""

import time

from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.demo.home import demo_home
from tests.support.boards import queue_three
from tests.support.old_files import install_format_1
from tests.tui.driving import opened

ROOT_CAUSES = (
    "./scripts/deploy.sh",
    "No config file 'alembic.ini'",
    "SPEC_DIR: unbound",
    "docs/STYLE.md",
    "'needs-triage' not found",
    "Unknown JSON field",
)


def statuses(home):
    return [each["status"] for each in home.json("patterns", "--all", "--json")]


def test_the_demos_37_sessions_take_a_key_for_each_pattern_and_six_more():
    with demo_home(time.time()) as folder, opened(folder=folder) as user:
        assert len(user.keys) == 37
        shown = ""
        user.press("2")
        board = user.main.tab.board
        patterns = sum(
            each.is_notable for each in filter(board.wants_a_decision, board.patterns.values())
        )
        while user.main.tab.count_label != "0" and user.presses < 20:
            shown += user.detail
            user.press("d")
        user.press("f", "a", "d", "A", "d")
        assert "Nothing is pending" in user.detail
        assert user.presses <= patterns + 6
        assert [cause for cause in ROOT_CAUSES if cause not in shown] == []


def test_the_screen_and_the_command_line_see_each_others_verdicts(home):
    queue_three(home)
    with opened() as user:
        user.press("2", "f", "g")
        assert user.keys[::2] == [each["id"] for each in home.json("patterns", "--json")]
        user.press("l")
        assert user.status.startswith("2 entries done. 1 remains, with another pattern to decide.")
        assert statuses(home) == ["new", "decided", "new"]
        user.press("u", "m")
        assert statuses(home) == ["new", "new", "muted"]
        home.run("patterns", "--unmute", user.keys[-1])
        home.run("patterns", "--done", *user.keys[1:])
        user.until(lambda: "No patterns" in user.detail)
        user.press("3", "u")
        assert len(home.queued()) == 1


def test_one_retro_covers_the_pattern_and_nothing_else(home, monkeypatch):
    briefs = []

    def lend_terminal(_self, launch):
        with open(launch.argv[launch.argv.index("--allowedTools") + 1][6:-1]) as brief:
            briefs.append(brief.read())
        return 0

    queue_three(home)
    home.program("claude", "")
    monkeypatch.setattr(ActionContext, "lend_terminal", lend_terminal)
    with opened() as user:
        user.press("2", "r", "escape")
        assert home.outcomes() == {}
        user.press("r", "x")
        assert home.outcomes() == {"plain": "none", "noisy": "none"}
    assert (briefs[0].count("## Pattern "), briefs[0].count("### Example")) == (1, 1)
    assert "3 of 3 runs failed" in briefs[0]
    assert "tabs" not in briefs[0]


def test_a_card_has_the_assistants_words_only_while_the_transcript_does(home):
    script = home.failing().say("PROSE: ./scripts/deploy.sh does not exist.")
    home.queue(script)
    for _ in range(2):
        with opened() as user:
            assert "PROSE: ./scripts/deploy.sh does not exist." in user.detail
    home.transcript(script).unlink()
    with opened() as user:
        for part in ("SKILL.md:5", 'said "does not exist"', "were kept"):
            assert part in user.detail
        user.press("y")
        assert "No such file or directory" in user.app.clipboard


def test_the_first_start_merges_the_files_of_format_1(home):
    folder = install_format_1(home)
    with opened() as user:
        assert (user.app.theme, user.main.rows.border_subtitle) == ("nord", "newest first")
        for part in ("$ tool publish", "--channel beta", "muted, decided"):
            assert part in user.detail
    assert not (folder / "decisions.json").exists()
