"""A kit changes every day, so little counts as its mend, and only the same call proves one."""

import re
import time

import pytest

from tests.support.home import commit, git, write
from tests.support.kit import CRASH, MENDED_PUBLISHER, TODO, pattern

CALL = "sdd gate qa 20261201-retries"


@pytest.fixture
def filed(home, kit):
    home.set_git_author()
    home.queue(kit.crash("a", 9000, CALL))
    return home.json("mend", pattern(home, "SPEC_DIR")["id"], "--apply", "--commit", "--json")


def status(home, words="SPEC_DIR"):
    return pattern(home, words)["status"]


def tick(text):
    return re.sub(r"- \[ \](?=.*retrofit:)", "- [x]", text)


def close(kit, how=lambda _: TODO, ago=-3600):
    write(kit.todo, how(kit.todo.read_text()))
    commit(kit.repo, "Close it", time.time() - ago)


def test_no_other_change_of_the_kit_is_a_mend(home, kit):
    home.queue(kit.crash("a", 9000))
    home.run("patterns", "--done", pattern(home, "SPEC_DIR")["id"], "--outcome", "lessons")
    write(kit.todo, TODO + "- [ ] o gate quebra\n")
    write(kit.repo / "bin/sdd", "#!/bin/sh\ntrue\n")
    commit(kit.repo, at=time.time() + 60)
    kit.passes("b", -600, "sdd gate pr")
    assert status(home) == "decided"


def test_nor_is_a_change_of_the_program_that_an_agent_runs_by_its_path(home, kit):
    text = "# QA\n\nRun `./bin/sdd gate --deep`.\n"
    kit.rewrite(text, 50_000, "sdd-qa")
    home.save(kit.crash("a", 9000, "./bin/sdd gate --deep", text=text, repo=kit.repo))
    write(kit.repo / "bin/sdd", "#!/bin/sh\ntrue\n")
    commit(kit.repo)
    assert (pattern(home, "SPEC_DIR")["skill"], status(home)) == ("sdd-qa", "new")


def test_it_stays_filed_however_often_it_is_met(home, kit, filed):
    entry = home.queue(kit.crash("b", -600, CALL))
    kit.passes("c", -700, CALL)
    close(kit, lambda text: text + "- [x] outra coisa\n")
    assert (status(home), pattern(home, "SPEC_DIR")["pending"]) == ("filed", [entry])
    assert home.run("report", "--check").returncode == 0


@pytest.mark.parametrize("how", [tick, lambda _: TODO], ids=["ticked", "removed"])
def test_it_is_mended_once_a_commit_closes_the_item(home, kit, filed, how):
    home.save(kit.crash("b", -600, CALL))
    write(kit.todo, how(kit.todo.read_text()))
    assert status(home) == "filed"
    commit(kit.repo, at=time.time() + 3600)
    assert status(home) == "mended"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("sdd gate qa 20270101-search", "ok", "holding"),
        ("cd docs && sdd gate qa m2 2>&1", "ok", "holding"),
        ("sdd gate pr m2", "ok", "mended"),
        ("sdd gate qa m2 --skip", "ok", "mended"),
        ("sdd gate qa m2 || true", "", "mended"),
        ("sdd gate qa m2 | tail -1", "", "mended"),
        ("sdd gate qa m2; echo done", "done", "mended"),
        ("sdd gate qa m2 2>&1 | tail", CRASH, "came_back"),
    ],
)
def test_only_the_same_call_shows_that_it_holds(home, kit, filed, command, output, expected):
    kit.passes("before", -600, CALL)
    close(kit)
    kit.passes("after", -7200, command, output=output)
    assert status(home) == expected


def test_the_call_counts_in_whichever_phase_and_even_as_a_step(home, kit, filed):
    text = "# Executor\n\nRun `sdd gate qa <mission>`.\n"
    kit.rewrite(text, -1800, "sdd-executor")
    close(kit)
    kit.passes("after", -7200, CALL, "sdd-executor", text=text)
    assert status(home) == "holding"


def test_one_that_came_back_is_filed_anew_and_an_old_tick_is_not_its(home, kit, filed):
    close(kit, tick, ago=-2)
    home.queue(kit.crash("b", -5, CALL))
    assert status(home) == "came_back"
    assert home.run("mend", filed["pattern"], "--apply", "--commit").returncode == 0
    assert (status(home), len(set(re.findall(r"retrofit:\w+", kit.todo.read_text())))) == (
        "filed",
        2,
    )


def test_a_branch_that_never_had_it_shows_nothing(home, kit, filed):
    git(kit.repo, "checkout", "-b", "older", "HEAD~")
    close(kit, lambda text: text + "- [x] outra coisa\n")
    assert status(home) == "filed"
    git(kit.repo, "checkout", "main")
    close(kit)
    git(kit.repo, "checkout", "older")
    assert status(home) == "mended"


def test_closing_it_on_a_branch_counts_once_that_is_here(home, kit, filed):
    git(kit.repo, "checkout", "-b", "fix")
    close(kit)
    git(kit.repo, "checkout", "main")
    assert status(home) == "filed"
    git(kit.repo, "merge", "--no-ff", "fix", "-m", "Merge")
    assert status(home) == "mended"


def test_it_stays_mended_from_its_tick_however_long_the_history_grows(home, kit, filed):
    close(kit, tick)
    kit.passes("after", -7200, CALL)
    close(kit, ago=-9000)
    for number in range(45):
        close(kit, lambda text, n=number: f"{text}- [ ] item {n}\n", -9001 - number)
    assert status(home) == "holding"


def test_one_that_is_thrown_away_before_any_commit_is_only_decided(home, kit):
    home.queue(kit.crash("a", 9000))
    id_ = pattern(home, "SPEC_DIR")["id"]
    home.run("mend", id_, "--apply")
    git(kit.repo, "checkout", "TODO.md")
    assert status(home) == "decided"
    assert (home.run("mend", id_, "--apply").returncode, status(home)) == (0, "filed")


def test_an_item_that_is_closed_by_editing_the_agent_is_proved_by_the_new_step(home, kit):
    home.save(kit.stumble("a", 9000))
    home.run("mend", pattern(home, "check-gates")["id"], "--finding", "--apply")
    commit(kit.repo)
    kit.rewrite(MENDED_PUBLISHER, -1800)
    close(kit)
    step = "./ops/check-gates.sh --all"
    kit.passes("b", -7200, step, "sdd-publisher", text=MENDED_PUBLISHER)
    assert status(home, "check-gates") == "holding"
    home.save(kit.stumble("c", -9000))
    assert status(home, "check-gates") == "old_copy"


@pytest.mark.parametrize("command", ["test -f ok || {}", "if test -f ok; then {}; fi"])
def test_a_call_that_may_not_have_run_shows_nothing(home, kit, filed, command):
    close(kit)
    kit.passes("after", -7200, command.format(CALL))
    assert status(home) == "mended"


def test_a_crash_after_the_tick_counts_though_its_phase_began_before(home, kit, filed):
    script = kit.phase("long", -600, "sdd-qa").say("Working.")
    close(kit)
    kit.passes("after", -7200, CALL)
    script.now += 10_000
    home.save(script.bash(CALL, CRASH, 1).say("No.").exit())
    assert status(home) == "came_back"


def test_an_item_that_is_under_way_or_in_a_renamed_file_is_not_closed(home, kit, filed):
    close(kit, lambda text: text.replace("- [ ] `", "- [~] `"))
    assert status(home) == "filed"
    git(kit.repo, "mv", "TODO.md", "BACKLOG.md")
    commit(kit.repo, at=time.time() + 4000)
    assert status(home) == "filed"
