"""The hook with nobody there, through the real launcher."""

import os
import time

import pytest

from tests.support.home import git, write

ONE = [[("deploy", 1, 1)]]


def test_the_entry(home):
    script = home.failing()
    assert home.stop(script, {"GIT_REFLOG_ACTION": "sdd:QA:plan:1a2b3c4d"}) is None
    [entry] = home.queued()
    repo = str(home.repo())
    session, _, millis = entry.pop("id").partition(":")
    assert (session, int(millis) // 1000) == ("s1", entry.pop("ts"))
    deploy = {"label": "deploy", "mode": "lean", "arg": "deploy", "repo": repo}
    assert entry == {
        "session": "s1",
        "transcript": str(home.transcript(script)),
        "cwd": repo,
        "repo": repo,
        "phase": "sdd:QA:plan:1a2b3c4d",
        "skills": [{**deploy, "work": 1, "friction": 1}],
    }
    assert home.errors() == ""


def test_no_repo_and_another_reflog_label_are_null(home):
    home.stop(home.failing(), {"GIT_REFLOG_ACTION": "rebase"}, cwd=str(home.path))
    assert [(entry["repo"], entry["phase"]) for entry in home.queued()] == [(None, None)]


@pytest.mark.parametrize(
    ("switch", "attended", "entrypoint", "queued"),
    [
        ("off", "0", "sdk-cli", False),
        ("force", "0", "sdk-cli", False),
        (None, "1", "sdk-cli", False),
        (None, "0", "cli", True),
        (None, "true", "cli", True),
        (None, None, "cli", False),
        (None, None, "claude-desktop", False),
        (None, None, None, False),
        (None, None, "sdk-py", True),
    ],
)
def test_the_gate(home, switch, attended, entrypoint, queued):
    env = {
        "RETROFIT_WATCH": switch,
        "CLAUDE_CODE_SESSION_ATTENDED": attended,
        "CLAUDE_CODE_ENTRYPOINT": entrypoint,
    }
    home.stop(home.failing(), env)
    assert home.counts() == (ONE if queued else [])


@pytest.mark.parametrize("verb", ["stop", "baseline", "pending"])
def test_off_does_nothing_at_all(home, verb):
    script = home.failing()
    home.save(script)
    assert home.hook(verb, script, {"RETROFIT_WATCH": "off"}) is None
    assert not home.data.exists()


def test_unattended_off_queues_nothing(home):
    home.configure(unattended="off")
    assert home.stop(home.failing()) is None
    assert home.queued() == []


def test_stop_hook_active_still_queues(home):
    assert home.stop(home.failing(), stop_hook_active=True) is None
    assert home.counts() == ONE


def test_the_second_entry_needs_two_frictions_and_there_is_no_third(home):
    script = home.failing()
    home.stop(script)
    home.stop(script)
    home.stop(script.bash("x", status=1))
    assert home.counts() == ONE
    home.stop(script.bash("x", status=1))
    home.stop(script.bash("x", status=1).bash("x", status=1).bash("x", status=1))
    assert home.counts() == [*ONE, [("deploy", 2, 2)]]


def test_work_alone_keeps_its_counts_and_both_turns(home):
    script = home.script().skill(home.skill())
    for _ in range(6):
        script.bash("true")
    home.stop(script)
    assert home.counts() == []
    home.stop(script.bash("x", status=1))
    assert home.counts() == [[("deploy", 7, 1)]]


def test_friction_without_work_waits(home):
    script = home.script().skill(home.skill()).say("It does not exist.")
    home.stop(script)
    assert home.counts() == []
    home.stop(script.bash("true"))
    assert home.counts() == ONE


def test_skills_due_together_share_an_entry_and_a_plugin_shares_a_tally(home):
    home.kit()
    script = home.failing().bash("sdd run", status=1)
    script.skill(home.cached_skill("review", "deep"), name="review:deep").bash("a", status=1)
    script.skill(home.cached_skill("review", "fast"), name="review:fast").bash("b")
    home.stop(script.typed("review:ship").bash("c"))
    assert home.counts() == [[("deploy", 1, 1), ("kit sdd", 1, 1), ("review (deep)", 3, 1)]]


def test_no_kits_watches_none(home):
    home.kit()
    home.configure(kits=[])
    home.stop(home.script().bash("sdd run", status=1))
    assert home.counts() == []


@pytest.mark.parametrize(("args", "counts"), [("deploy", []), ("other", ONE)])
def test_a_retrofitted_skill_is_never_due(home, args, counts):
    home.stop(home.failing().typed("retrofit-skill:retrofit-skill", args))
    assert home.counts() == counts


@pytest.mark.parametrize(
    ("file", "error", "silent"),
    [
        ("sdd/TODO.md", "", True),
        ("tree/TODO.md", "", True),
        ("sdd/bin/TODO.md", "", False),
        ("TODO.md", "", False),
        ("sdd/TODO.md", "refused", False),
    ],
)
def test_a_finding_in_any_worktree_silences_the_kit(home, file, error, silent):
    git(home.kit(), "worktree", "add", home.path / "tree")
    script = home.script().bash("sdd run", status=1)
    home.stop(script.tool("Edit", error=error, file_path=str(home.path / file)))
    assert (home.queued() == []) == silent


def test_a_path_is_classified_once_a_session(home):
    script = home.failing()
    home.stop(script)
    home.program("git", "raise SystemExit(1)")
    home.stop(
        script.skill(home.path / "proj/.claude/skills/deploy").bash("a", status=1).user("stop")
    )
    assert home.counts() == [*ONE, [("deploy", 1, 2)]]


@pytest.mark.parametrize("path_is_right", [True, False])
def test_a_resume_counts_nothing_from_before_but_keeps_the_skill(home, path_is_right):
    script = home.failing()
    home.save(script)
    elsewhere = {} if path_is_right else {"transcript_path": "/nowhere/s1.jsonl"}
    home.hook("baseline", script, **elsewhere)
    home.stop(script)
    assert home.counts() == []
    script.now = time.time() + 1
    home.stop(script.bash("x", status=1))
    assert home.counts() == ONE


def test_baseline_leaves_a_known_session_alone(home):
    script = home.script().skill(home.skill()).bash("true")
    home.stop(script)
    home.save(script.bash("x", status=1))
    home.hook("baseline", script)
    home.stop(script)
    assert home.counts() == [[("deploy", 2, 1)]]


@pytest.mark.parametrize(("baseline", "marked"), [(True, True), (True, False), (False, True)])
def test_a_forks_history_is_skipped(home, baseline, marked):
    fork = home.failing().user("try again").bash("x", status=1).fork("s2", time.time() + 60)
    if not marked:
        for record in fork.records:
            record.pop("requestSessionId", None)
    if baseline:
        home.hook("baseline", fork)
    home.stop(fork.user("what went wrong?").say("The path."))
    assert home.counts() == []
    home.stop(fork.bash("y", status=1))
    assert home.counts() == ONE


def test_the_hook_does_not_see_inside_subagents(home):
    script = home.script().user("go")
    script.subagent("a", "deploy").skill(home.skill()).bash("x", status=1)
    home.stop(script)
    assert home.queued() == []


def test_an_unfinished_line_waits_for_the_next_stop(home):
    script = home.failing()
    path = home.save(script)
    path.write_bytes(path.read_bytes()[:-1])
    home.hook("stop", script)
    assert home.counts() == []
    home.stop(script)
    assert home.counts() == ONE


def test_state_is_removed_after_fourteen_days(home):
    for name, days in (("old", 15), ("recent", 13)):
        then = time.time() - days * 86400
        os.utime(write(home.data / f"sessions/{name}.json", "{}"), (then, then))
    home.stop(home.failing())
    assert sorted(os.listdir(home.data / "sessions")) == ["recent.json", "s1.json"]
