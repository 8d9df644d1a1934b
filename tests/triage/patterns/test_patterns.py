"""What is one pattern, and in which order things come."""

import time

from retrofit_watch.queue.entry import Outcome
from retrofit_watch_tui.demo.sessions import UNREAD
from tests.support.boards import decide, failing_with, pattern
from tests.support.home import DEPLOY, git, record


def test_one_skill_line_is_one_pattern_and_unrelated_exits_are_two(home, triage):
    script = home.script().skill(home.skill(), "Run `./deploy.sh --env <name>`.")
    script.bash("./deploy.sh --env a", "bash: ./deploy.sh: No such file", 127)
    script.bash("./deploy.sh --env b", "error: the token has expired", 1)
    script.bash("./lint.sh", status=1).bash("./docs.sh", status=1)
    script.bash("x", "error: job 12 failed in /a/b.py (3f2a9c1e)", 1)
    entry = home.queue(script.bash("y", "error: job 345 failed in /c.py (deadbeef)", 1))
    board = triage.update()
    found = [board.pattern_of[card] for card in board.pending[entry].cards]
    assert [found.index(each) for each in found] == [0, 0, 2, 3, 4, 4]


def test_a_line_is_one_pattern_whatever_its_arguments(home, triage):
    for target in ("staging", "prod"):
        text = f"Run `./deploy.sh --env {target}`, staging first."
        script = home.script(target).typed("deploy", target).instructions(home.skill(), text)
        home.queue(script.bash(f"./deploy.sh --env {target}", f"boom {target}", 1))
    assert [len(each.sessions) for each in triage.update().patterns.values()] == [2]


def test_a_worktree_shares_its_repos_patterns_and_a_namesake_does_not(home, triage):
    home.queue(home.failing("main"))
    git(home.repo(), "worktree", "add", home.path / "tree")
    home.queue(failing_with(home, "tree", DEPLOY, folder=home.path / "tree/.claude/skills/deploy"))
    other = home.skill(repo=home.repo("other", "git@git.example:j0ruge/other.git"))
    home.queue(failing_with(home, "other", DEPLOY, folder=other))
    ranked = triage.update().ranked_patterns
    assert [(each.skill.home, len(each.sessions)) for each in ranked] == [
        ("j0ruge/proj", 2),
        ("j0ruge/other", 1),
    ]


def test_a_forks_copy_counts_once(home, triage):
    original = home.failing()
    home.queue(original)
    home.queue(original.fork("fork", original.now).user("go on").bash("lint", "error: tabs", 1))
    assert [len(each.sessions) for each in triage.update().ranked_patterns] == [1, 1]
    decide(triage, "deploy.sh")
    assert set(home.outcomes()) == {"s1"}
    decide(triage, "tabs")
    assert set(home.outcomes()) == {"s1", "fork"}


def test_entries_rank_by_their_best_open_point(home, triage):
    def start(name):
        return home.script(name).user("go").skill(home.skill(), DEPLOY)

    home.queue(home.failing("blamed"))
    home.queue(start("fixed").bash("tool sync", "boom", 1).bash("tool sync --all"))
    home.queue(start("real").bash("lint", "error: tabs", 1).bash("ls"))
    home.queue(start("noise").tool("Edit", error=UNREAD, file_path="/a"))
    home.enqueue(record("gone:1"), record("unreadable:1", transcript=str(home.path)))
    assert not any(each.is_hopeless for each in triage.refresh().pending.values())
    entry_states = triage.update().ranked_entries()
    assert [
        (entry_state.entry.session, entry_state.is_hopeless) for entry_state in entry_states
    ] == [
        *((name, False) for name in ("blamed", "fixed", "real", "unreadable")),
        *((name, True) for name in ("noise", "gone")),
    ]


def test_what_came_back_ranks_above_what_is_widespread(home, start):
    now = time.time()
    home.queue(home.failing("first", started=now - 900))
    triage = start(clock=lambda: now - 800)
    decide(triage, "deploy.sh", Outcome.LESSONS)
    home.queue(failing_with(home, "again", DEPLOY + "Mind the path.", now - 600))
    for name in ("b", "c", "d"):
        script = home.script(name, now - 300).skill(
            home.skill("sync", "Run `tool sync`."), "Run `tool sync`."
        )
        home.queue(script.bash("tool sync", "boom", 1))
    board = triage.update()
    assert board.ranked_entries()[0].entry.session == "again"
    assert board.ranked_patterns[0] is pattern(board, "deploy.sh")
