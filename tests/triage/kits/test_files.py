"""A kit's commands and agents are its files, wherever they ran."""

import shutil

import pytest

from retrofit_watch.skills import kits
from retrofit_watch.skills.source import Source
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
from tests.support.home import Home, commit, git, write
from tests.support.kit import CRASH, MENDED_PUBLISHER, NO_GATES, PLAN, PUBLISHER, pattern, rows
from tests.support.stories import MISSING, NOW, STEP


def test_a_copy_and_a_link_are_one_row_and_the_edit_goes_to_the_kit(home, kit):
    home.save(kit.stumble("a", 9000))
    home.save(kit.stumble("b", 8000, repo=kit.target("blog", as_links=True)))
    assert rows(home) == [("sdd-publisher", "sdd", True, 2, 2)]
    found = pattern(home, "check-gates")
    assert (found["blame"]["path"], found["blame"]["line"]) == (str(kit.agent()), 7)
    assert home.run("mend", found["id"], "--apply", "--commit").returncode == 0
    assert git(kit.repo, "show", "--name-only", "--format=").split() == [
        ".claude/agents/sdd-publisher.md",
        "agents/sdd-publisher.md",
    ]
    assert (kit.target() / ".claude/agents/sdd-publisher.md").read_text().endswith(PUBLISHER)


@pytest.fixture(autouse=True)
def identity(home):
    home.set_git_author()


def test_a_stale_copy_is_named_until_it_is_updated_and_never_came_back(home, kit):
    home.save(kit.stumble("a", 9000))
    said = home.run("mend", pattern(home, "check-gates")["id"], "--apply", "--commit").stderr
    assert b"Update the kit's copy in ~/shop." in said
    home.save(kit.stumble("b", -60))
    found = pattern(home, "check-gates")
    assert (found["status"], found["old_copies"]) == (
        "old_copy",
        ["~/shop runs a stale copy. Update it from the kit, or link it."],
    )
    kit.install(kit.target())
    found = pattern(home, "check-gates")
    assert (found["status"], "no longer has" in found["old_copies"][0]) == ("old_copy", True)


def test_a_copy_that_was_stale_from_the_first_run_is_still_the_kits(home, kit):
    kit.target()
    kit.rewrite(MENDED_PUBLISHER, 50_000)
    home.save(kit.stumble("a", 9000))
    assert rows(home) == [("sdd-publisher", "sdd", True, 1, 1)]
    assert pattern(home, "check-gates")["status"] == "old_copy"


def test_a_text_that_the_kit_never_had_is_the_target_repos_own(home, kit):
    changed = PUBLISHER + "\nAlso tell the client.\n"
    write(kit.target() / ".claude/agents/sdd-publisher.md", changed)
    home.save(kit.stumble("a", 9000, text=changed))
    assert rows(home) == [("sdd-publisher", None, False, 1, 1)]


def test_the_kits_text_under_a_name_without_its_prefix_is_not_the_kits(home, kit):
    write(kit.target() / ".claude/agents/publisher.md", PUBLISHER)
    home.save(kit.stumble("a", 9000, name="publisher", text=PUBLISHER))
    assert rows(home) == [("publisher", None, False, 1, 1)]


def test_a_target_that_is_gone_and_a_client_that_kept_no_text(home, kit):
    home.save(kit.stumble("a", 9000, repo=home.path / "removed"))
    home.save(kit.stumble("b", 8000, text=""))
    assert rows(home) == [("sdd-publisher", "sdd", True, 2, 1)]


def test_as_a_subagent_it_is_the_same_row(home, kit):
    script = TranscriptBuilder("a", str(kit.target()), NOW - 9000).user("publish")
    helper = script.subagent("a1", "go", "sdd-publisher", PUBLISHER)
    helper.bash("sdd status", "ok").bash("./scripts/check-gates.sh --all", NO_GATES, 127)
    home.save(script)
    home.save(kit.stumble("b", 8000))
    assert ("sdd-publisher", "sdd", True, 2, 2) in rows(home)


@pytest.mark.parametrize("as_links", [False, True])
def test_a_typed_command_is_blamed_on_the_kits_file_and_its_text_is_sent(home, kit, as_links):
    script = TranscriptBuilder("a", str(kit.target(as_links=as_links)), NOW - 9000)
    script.command("sdd-plan", PLAN.replace("$ARGUMENTS", "m1"), "m1")
    missing = "bash: ./scripts/new-mission.sh: No such file or directory"
    entry = home.queue(script.bash("./scripts/new-mission.sh m1", missing, 127).exit())
    assert home.counts() == [[("kit sdd", 1, 1)]]
    [point] = home.json("evidence", entry, "--json")["points"]
    assert point["blame"]["path"] == str(kit.repo / "commands/sdd-plan.md")
    assert rows(home) == [("sdd-plan", "sdd", True, 1, 1)]
    [request] = home.json("review", "--dry-run", "--json")
    assert "| Run `./scripts/new-mission.sh m1`." in request["digest"]


def test_the_kits_row_has_only_the_calls_that_no_file_gives(home, kit):
    home.save(kit.phase("a", 9000, "sdd-executor").bash("sdd next --task", CRASH, 1))
    assert rows(home) == [("sdd-executor", "sdd", True, 1, 1)]
    home.save(kit.crash("b", 8000))
    assert rows(home) == [
        ("kit sdd", None, True, 1, 1),
        ("sdd-executor", "sdd", True, 1, 1),
        ("sdd-qa", "sdd", True, 1, 0),
    ]


def test_a_call_of_the_program_does_not_end_the_agents_run(home, kit):
    script = kit.phase("a", 9000)
    script.usage = {"input_tokens": 10}
    script.bash("sdd status", "ok").bash("./scripts/check-gates.sh --all", NO_GATES, 127)
    entry = home.queue(script.bash("make docs", "make: *** No rule to make target 'docs'.", 2))
    points = home.json("evidence", entry, "--json")["points"]
    assert [(e["skill"], e["relevance"]) for e in points] == [
        ("sdd-publisher", "tied"),
        ("sdd-publisher", "near"),
    ]
    assert home.json("skills", "sdd-publisher", "--json")[0]["tokens"]["input"] == 30


@pytest.mark.parametrize("excluded", ["sdd", "sdd-publisher"])
def test_exclude_takes_the_kit_or_one_of_its_files(home, kit, excluded):
    home.configure(exclude=[excluded])
    home.save(kit.stumble("a", 9000))
    assert (rows(home)[0][2], home.json("scan", "--json")) == (False, [])


def test_doctor_lists_a_copy_as_the_kits_file(home, kit, monkeypatch):
    monkeypatch.chdir(kit.target())
    found = {e["name"]: e["watched"] for e in home.json("doctor", "--json")["skills"]}
    assert (found["sdd-publisher"], found["sdd-plan"]) == (True, True)


def test_runs_that_were_read_while_the_kit_was_off_the_path_join_it(home, kit):
    (home.bin / "sdd").rename(home.bin / "off")
    home.configure(owners=["j0ruge", "client"])
    commit(kit.target())
    transcript = home.save(kit.stumble("a", 9000))
    assert rows(home) == [("sdd-publisher", None, True, 1, 1)]
    transcript.unlink()
    (home.bin / "off").rename(home.bin / "sdd")
    home.save(kit.stumble("b", 8000))
    assert rows(home) == [("sdd-publisher", "sdd", True, 2, 2)]
    assert pattern(home, "check-gates")["sessions"] == 2


@pytest.mark.parametrize("runner_has_the_kit", [False, True])
def test_a_runners_export_joins_the_kits_row(home, kit, tmp_path, monkeypatch, runner_has_the_kit):
    runner = Home(tmp_path / "runner")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(runner.path))
        patch.setenv("PATH", "/usr/bin:/bin") if not runner_has_the_kit else None
        target = kit.install(runner.repo("shop", "git@git.example:client/shop.git"))
        runner.save(kit.stumble("a", 9000, repo=target))
        runner.run("export", tmp_path / "runs.json")
    shutil.rmtree(runner.path)
    for _ in range(2):
        home.run("import", tmp_path / "runs.json")
    assert (rows(home), len(home.json("queue"))) == ([("sdd-publisher", "sdd", True, 1, 1)], 1)
    assert home.run("mend", pattern(home, "check-gates")["id"], "--apply").returncode == 0
    assert kit.agent().read_text().endswith(MENDED_PUBLISHER)


def test_scan_offers_no_session_that_has_an_entry_and_that_entry_shows_the_cards(home, kit):
    script = kit.phase("a", 9000, "sdd-qa").bash("sdd gate qa", CRASH, 1)
    helper = script.subagent("a1", "deploy").skill(home.skill(text=STEP), STEP)
    helper.bash("./scripts/deploy.sh --env qa", MISSING, 127)
    entry = home.queue(script.exit())
    assert home.json("scan", "--json") == []
    assert pattern(home, "deploy.sh")["pending"] == [entry]
    home.run("patterns", "--done", pattern(home, "SPEC_DIR")["id"])
    assert len(home.queued()) == 1
    home.run("queue", "--done", entry)
    assert (home.json("scan", "--json"), pattern(home, "deploy.sh")["status"]) == ([], "decided")


def test_a_skill_that_is_watched_after_its_sessions_entry_was_done_is_still_new(home, kit):
    home.configure(exclude=["deploy"])
    script = kit.phase("a", 9000, "sdd-qa").bash("sdd gate qa", CRASH, 1)
    helper = script.subagent("a1", "deploy").skill(home.skill(text=STEP), STEP)
    helper.bash("./scripts/deploy.sh --env qa", MISSING, 127)
    home.run("queue", "--done", home.queue(script.exit()))
    home.configure()
    assert pattern(home, "deploy.sh")["status"] == "new"


@pytest.mark.parametrize("place", ["agents/publisher.md", "kit/agents/sdd-publisher.md"])
def test_an_agent_whose_file_has_moved_is_still_one_skill(home, kit, place):
    home.save(kit.stumble("a", 9000))
    home.run("mend", pattern(home, "check-gates")["id"], "--finding", "--apply")
    (kit.repo / place).parent.mkdir(parents=True, exist_ok=True)
    kit.agent().rename(kit.repo / place)
    commit(kit.repo)
    home.save(kit.stumble("b", -60))
    assert rows(home) == [("sdd-publisher", "sdd", True, 2, 2)]
    found = pattern(home, "check-gates")
    assert found["status"] == "filed"
    assert home.run("mend", found["id"], "--apply").returncode == 0
    assert "./ops/check-gates.sh" in (kit.repo / place).read_text()


def test_of_two_kits_the_longer_prefix_has_the_name():
    both = [Source.for_kit("sdd"), Source.for_kit("sdd-web")]
    assert [kits.find_kit_by_prefix(each, both).owner for each in ("sdd-web-qa", "sdd-qa")] == [
        "sdd-web",
        "sdd",
    ]
