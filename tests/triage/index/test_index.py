"""What is read, and what is kept."""

import json
import shutil
from dataclasses import replace

import pytest

from retrofit_watch.queue.entry import Entry
from retrofit_watch.triage.index import masking_after_upgrade, reading
from tests.support.boards import failing_with, stored_bytes
from tests.support.home import DEPLOY, git, record, write


def inputs(triage):
    [entry_state] = triage.update().pending.values()
    return [card.input for card in entry_state.cards]


def test_cards_are_kept_private_with_no_prose_and_no_secret(home, start):
    script = home.failing().bash("TOKEN=hunter2 ./ops/deploy.sh")
    script.say("PROSE: the folder does not exist.").say("PROSE instead of this.")
    script.tool("Agent", error="Agent failed\nPROSE report", prompt="PROSE task")
    script.instructions(home.skill(), "Log in with TOKEN=hunter2")
    home.queue(script.bash("git commit -F - <<E\nPROSE message\nE", "error: no", 1))
    entry = Entry(home.queued()[0])
    for _ in range(2):
        assert start().evidence(entry).cards[1].summary == "PROSE: the folder does not exist."
    assert b"deploy.sh" in stored_bytes(home)
    assert b"PROSE" not in stored_bytes(home)
    assert b"hunter2" not in stored_bytes(home)
    assert {path.stat().st_mode & 0o777 for path in home.store.parent.rglob("*.*")} == {0o600}
    assert home.store.parent.stat().st_mode & 0o777 == 0o700


def test_a_slower_reading_of_the_same_files_does_not_take_the_prose_away(home, start):
    home.queue(home.failing().say("PROSE: ./scripts/deploy.sh does not exist."))
    triage = start()
    slower = triage.update_in_steps()
    next(slower)
    triage.update([Entry(home.queued()[0])], prose=True)
    list(slower)
    [entry_state] = triage.refresh().pending.values()
    assert entry_state.cards[1].summary == "PROSE: ./scripts/deploy.sh does not exist."


def test_a_card_comes_back_from_the_store_as_it_went_in(home, start):
    home.queue(home.failing().bash("./ops/deploy.sh").user("no, wait"))
    live = start().evidence(Entry(home.queued()[0])).cards
    [entry_state] = start().refresh().pending.values()
    assert [vars(start().with_current_line(each)) for each in entry_state.cards] == list(
        map(vars, live)
    )


def test_a_second_start_reads_only_what_changed(home, start, parsed):
    scripts = [home.failing("a"), home.failing("b")]
    for script in scripts:
        home.queue(script)
    start().update()
    home.save(scripts[0].bash("lint", status=1))
    parsed.clear()
    start().update()
    assert set(parsed) == {"a"}


def test_new_rules_read_every_transcript_again(home, start, parsed, upgrade):
    home.queue(home.failing())
    start().update()
    upgrade()
    parsed.clear()
    start().update()
    assert set(parsed) == {"s1"}


@pytest.mark.parametrize("uninstalled", [False, True])
def test_new_rules_mask_kept_cards_again_and_the_old_text_goes(
    home, start, upgrade, monkeypatch, uninstalled
):
    script = home.script().skill(home.skill()).bash("open sesame", "error: sesame is wrong", 1)
    home.queue(script)
    start().update()
    home.transcript(script).unlink()
    if uninstalled:
        shutil.rmtree(home.data)
    monkeypatch.setattr(
        masking_after_upgrade, "mask", lambda text: text.replace("sesame", "[masked]")
    )
    upgrade()
    [found] = start().update().patterns.values()
    assert found.example.summary == "error: [masked] is wrong"
    assert b"sesame" not in stored_bytes(home)


@pytest.mark.parametrize("loss", ["subagent gone", "subagent cut", "main emptied", "unreadable"])
def test_a_poorer_reading_never_replaces_a_richer_one(home, start, loss):
    script = home.failing()
    script.subagent("a", "help").bash("in the agent", "error: no", 1)
    home.queue(script)
    everything = ["./scripts/deploy.sh", "in the agent"]
    assert inputs(start()) == everything
    main = home.transcript(script)
    agent = main.with_suffix("") / "subagents/agent-a.jsonl"
    if loss in ("subagent gone", "unreadable"):
        agent.unlink()
    if loss == "unreadable":
        agent.mkdir()
    elif loss != "subagent gone":
        write(main if loss == "main emptied" else agent, "")
    assert sorted(inputs(start())) == everything
    write(main, main.read_bytes() + b'{"type": "cost-state"}\n')  # and again, once it has grown
    assert sorted(inputs(start())) == everything
    assert len(start().evidence(Entry(home.queued()[0])).cards) == 2


def test_one_data_directory_does_not_erase_the_cards_of_another(home, start):
    script = home.failing().skill(home.skill("lint")).bash("lint", "error: tabs", 1)
    path = str(home.save(script))
    for name in ("deploy", "lint"):
        entry = record(f"s1:{name}", transcript=path, skills=[{"label": name, "mode": "lean"}])
        write(home.path / name / "queue.jsonl", json.dumps(entry))
        start(home.path / name).update()
    home.transcript(script).unlink()
    assert inputs(start(home.path / "deploy")) == ["./scripts/deploy.sh"]


def test_a_skill_stays_the_same_once_its_worktree_is_gone(home, start):
    home.skill()
    git(home.repo(), "worktree", "add", home.path / "tree")
    script = failing_with(home, "s1", DEPLOY, folder=home.path / "tree/.claude/skills/deploy")
    home.queue(script)
    start().update()
    shutil.rmtree(home.path / "tree")
    home.save(script.say("More."))
    [found] = start().update().patterns.values()
    assert found.skill.id == "repo:git.example/j0ruge/proj/.claude/skills/deploy"


def with_a_slip(home, name):
    script = home.script(name).skill(home.skill())
    return script.tool("Edit", error="String to replace not found", file_path="/a.py")


def test_a_far_card_is_stored_only_for_an_entry(home, triage):
    home.save(with_a_slip(home, "alone"))
    home.queue(with_a_slip(home, "queued"))
    sessions = triage.update().sessions
    assert not sessions["alone"].cards
    assert [card.is_far for card in sessions["queued"].cards] == [True]


def test_a_far_card_that_an_earlier_release_stored_stays(home, start, upgrade):
    script = with_a_slip(home, "alone")
    path = home.save(script)
    triage = start()
    old = replace(triage.update().sessions["alone"], cards=reading.read_file(str(path)).cards)
    with triage.store.writing():
        triage.store.sessions.put("alone", old)
    home.save(script.tool("Edit", error="File has not been read yet", file_path="/b.py"))
    upgrade()
    [card] = start().update().sessions["alone"].cards
    assert (card.record, card.is_outdated) == (old.cards[0].record, False)
