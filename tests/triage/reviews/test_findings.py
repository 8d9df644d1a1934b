"""A review's findings are cards like any other."""

import shutil
import time
from dataclasses import replace

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage import scan
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import brief
from retrofit_watch.triage.reviews import plan
from tests.support.boards import MISSING, pattern
from tests.support.home import Home, git, write
from tests.support.model import ADVICE, BETTER, CHECK, MERGED, SKILL, SUMMARY, finding, misled

ON_THE_ERROR = {"skill": "deploy", "quote": "No such file", "blame": None}


def answer(triage, session, *findings, mends=()):
    triage.update()
    [job] = [e for e in plan.plan_review(triage, again=True).jobs if e.session.id == session]
    draft = job.draft()
    job.store_answer(draft, job.check(draft, {"findings": list(findings), "mends": list(mends)}))
    return draft.request.digest


def waiting(triage):
    triage.update()
    return [each.session.id for each in plan.plan_review(triage).jobs]


def the_pattern(triage):
    [found] = [each for each in triage.update().patterns.values() if each.finding]
    return found


def test_they_join_by_the_pattern_named_or_by_the_line_and_by_nothing_else(home, triage):
    for n, each in enumerate("abcd"):
        home.save(misled(home, each, 3600 + n))
    answer(triage, "a", finding())
    id_ = the_pattern(triage).id
    answer(triage, "b", finding(summary="In other words.", blame="Then tell", same_as=id_))
    answer(triage, "c", finding(summary="The same line."))
    answer(triage, "a", finding(same_as=id_))  # again, naming itself
    assert (the_pattern(triage).id, len(the_pattern(triage).sessions)) == (id_, 3)
    assert the_pattern(triage).status.value == "new"
    answer(triage, "d", finding(summary="Something else.", blame=None))
    assert len(triage.board.patterns) == 2


def test_where_a_rule_saw_the_same_event_there_is_one_card(home, triage):
    entry = home.queue(home.failing())
    ruled = pattern(triage.update(), "deploy.sh").id
    answer(triage, "s1", finding(**ON_THE_ERROR))
    [listed] = home.json("patterns", "--all", "--json")
    assert (listed["id"], listed["found_by"], listed["sessions"]) == (ruled, ["rules", "review"], 1)
    assert (listed["summary"], listed["cause"], listed["blame"]["line"]) == (
        SUMMARY,
        "not_found",
        5,
    )
    assert len(triage.board.pending[entry].open) == 1
    assert home.run("evidence", entry).stdout.count(b"\n## ") == 1
    found = home.json("evidence", entry, "--json")
    assert [[e["summary"] for e in found[key]] for key in ("points", "findings")] == [
        [MISSING],
        [SUMMARY],
    ]
    assert triage.decide([ruled], None).finished == [entry]


def test_near_cards_that_it_did_not_pick_are_folded_until_more_happens(home, triage):
    script = misled(home).bash("lint", "error: tabs", 1)
    entry = home.queue(script)
    assert len(triage.update().pending[entry].open) == 1
    answer(triage, "s1")
    entry_state = triage.board.pending[entry]
    assert (entry_state.is_reviewed, entry_state.open, entry_state.is_hopeless) == (
        True,
        [],
        True,
    )
    home.save(script.bash("pack", "error: no space", 1))
    entry_state = triage.update().pending[entry]
    assert (entry_state.is_reviewed, [each.summary for each in entry_state.open]) == (
        False,
        ["error: no space"],
    )
    assert waiting(triage) == ["s1"]


def test_but_never_a_tied_one(home, triage):
    entry = home.queue(home.failing())
    answer(triage, "s1")
    assert len(triage.board.pending[entry].open) == 1


def test_they_outlast_growth_a_move_new_rules_and_the_transcript(home, start, upgrade):
    script = misled(home)
    path = home.save(script)
    answer(start(), "s1", finding())
    home.save(script.say("More."))
    assert waiting(start()) == ["s1"]
    answer(start(), "s1", finding(sure=False))
    moved = shutil.move(path.parent, path.parent.with_name("-worktree")) / path.name
    assert (the_pattern(start()).example.file, waiting(start())) == (str(moved), [])
    upgrade()
    assert the_pattern(start()).is_tied
    moved.unlink()
    triage = start(clock=lambda: time.time() + 90 * 86400)
    triage.prune()
    assert the_pattern(triage).example.advice == ADVICE
    assert [run.is_failing for runs in triage.board.runs.values() for run in runs] == [True]


def test_one_is_news_even_in_an_entry_that_was_done_before(home, triage):
    entry = home.queue(misled(home).bash("lint", "error: tabs", 1))
    triage.update()
    triage.finish([entry], None)
    answer(triage, "s1", finding())
    assert the_pattern(triage).status.value == "new"
    triage.restore([entry])
    triage.finish([entry], Outcome.NONE)
    assert the_pattern(triage).status.value == "decided"


def test_a_mute_holds_for_the_next_that_names_it(home, triage):
    for each in "ab":
        home.save(misled(home, each))
    answer(triage, "a", finding(blame=None))
    triage.mute([the_pattern(triage).id])
    answer(triage, "b", finding(summary="Reworded.", same_as=the_pattern(triage).id))
    assert (the_pattern(triage).status.value, len(the_pattern(triage).sessions)) == ("muted", 2)


@pytest.mark.parametrize(("sure", "offered"), [(True, ["s1"]), (False, [])])
def test_scan_offers_a_session_with_a_sure_one(home, triage, sure, offered):
    home.save(misled(home, entrypoint="cli"))
    answer(triage, "s1", finding(sure=sure))
    assert [each.session for each in scan.find(triage.board, time.time())] == offered


def mended(home, triage):
    home.save(misled(home, "before", 9000))
    home.save(misled(home, "never_reviewed", 8000))
    answer(triage, "before", finding())
    home.skill("pr", BETTER, at=time.time() - 7000)
    home.save(misled(home, "after", text=BETTER).bash("gh pr list --state open", "[]"))
    return the_pattern(triage)


def test_a_doubtful_return_leaves_its_pattern_tied(home, triage):
    answer(triage, "after", finding(same_as=mended(home, triage).id, sure=False, blame=None))
    [listed] = home.json("patterns", "--json")
    assert (listed["status"], listed["relevance"]) == ("came_back", "tied")


@pytest.mark.parametrize(
    ("went", "event", "status", "since"),
    [
        ("passed", "8", "holding", (1, 0)),
        ("failed", "8", "came_back", (1, 1)),
        ("passed", None, "holding", (1, 0)),
        ("failed", None, "mended", (0, 0)),
        ("not_reached", None, "mended", (0, 0)),
        ("passed", "999", "mended", (0, 0)),
        ("failed", "999", "mended", (0, 0)),
    ],
)
def test_only_a_review_can_say_whether_its_own_mend_held(home, triage, went, event, status, since):
    found = mended(home, triage)
    assert (found.status.value, found.before_mend.runs) == ("mended", 1)
    digest = answer(triage, "after", mends=[{"pattern": found.id, "went": went, "event": event}])
    assert f"- {found.id} MENDED: " in digest
    found = the_pattern(triage)
    assert (found.status.value, (found.since_mend.runs, found.since_mend.failing)) == (
        status,
        since,
    )
    assert "MENDED" not in answer(triage, "never_reviewed")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_they_are_exported_and_survive_a_richer_copy_with_none(
    home, triage, tmp_path, monkeypatch, order
):
    script = misled(home)
    home.save(script)
    answer(triage, "s1", finding())
    exports = [tmp_path / "reviewed.json", tmp_path / "longer.json"]
    home.run("export", exports[0])
    shutil.rmtree(home.store.parent)
    home.save(script.say("More."))
    home.run("export", exports[1])
    laptop = Home(tmp_path / "laptop")
    monkeypatch.setenv("HOME", str(laptop.path))
    for each in order:
        assert laptop.run("import", exports[each]).returncode == 0
    [listed] = laptop.json("patterns", "--json")
    assert (listed["advice"], listed["blame"]["text"], len(listed["pending"])) == (ADVICE, CHECK, 1)
    assert laptop.json("skills", "--json")[0]["failing"] == 1


def test_the_brief_of_a_whole_skill_has_the_same_digest(home, triage):
    home.save(misled(home))
    events = answer(triage, "s1", finding()).partition("# Events")[2].strip()
    text = brief.write(triage, RetroTopic(skill=the_pattern(triage).skill), lambda _: [])
    assert MERGED in events and events in text and ADVICE in text


def test_another_lesson_on_the_same_event_takes_over_no_decision(home, triage):
    home.save(misled(home))
    answer(triage, "s1", finding())
    triage.mute([the_pattern(triage).id])
    for _ in range(2):
        answer(triage, "s1", finding(summary="It tells too little.", blame="Then tell the user."))
    found = {
        each.display_card.summary: each.status.value for each in triage.update().patterns.values()
    }
    assert found == {SUMMARY: "muted", "It tells too little.": "new"}


def test_a_later_review_replaces_a_finding_only_with_the_same_lesson(home, triage):
    home.save(misled(home))
    answer(triage, "s1", finding())
    first = the_pattern(triage).id
    triage.mute([first])
    other = finding(summary="Another lesson.", quote="186", blame=None)
    answer(triage, "s1", other, finding(summary="Reworded.", blame=None, same_as=first))
    answer(triage, "s1", {**other, "summary": "The other, reworded."})
    patterns = triage.update().patterns.values()
    found = {each.display_card.summary: (each.id == first, each.status.value) for each in patterns}
    assert found == {SUMMARY: (True, "muted"), "The other, reworded.": (False, "new")}


@pytest.mark.parametrize(
    ("outcome", "status"), [(Outcome.NONE, "seen_again"), (Outcome.LESSONS, "decided")]
)
def test_a_sure_one_on_a_dismissed_near_card_is_news(home, start, outcome, status):
    entry, triage = home.queue(misled(home).bash("lint", "error: tabs", 1)), start()
    triage.update()
    triage.finish([entry], outcome)
    later = start(clock=lambda: time.time() + 60)
    answer(later, "s1", finding(event="8", quote="tabs", blame=None))
    assert the_pattern(later).status.value == status
    later.decide([the_pattern(later).id], outcome)
    assert the_pattern(later).status.value == "decided"


def test_a_near_card_that_it_picked_stays_open_though_the_finding_is_dropped(home, triage):
    script = misled(home).bash("lint", "error: tabs", 1).bash("pack", "error: no space", 1)
    entry = home.queue(script)
    answer(triage, "s1", finding(event="8", quote="misquoted"))
    assert [each.summary for each in triage.board.pending[entry].open] == ["error: tabs"]


def test_an_edit_that_leaves_the_command_as_it_was_is_no_mend(home, triage):
    home.save(misled(home, ago=9000))
    answer(triage, "s1", finding())
    home.skill("pr", SKILL.replace("to see if", "to check whether"), at=time.time() - 7000)
    assert the_pattern(triage).status.value == "new"


def test_an_import_gives_them_back_to_a_session_of_this_machine(home, triage, tmp_path):
    home.save(misled(home))
    answer(triage, "s1", finding())
    before = home.json("patterns", "--json")
    home.run("export", tmp_path / "runs.json")
    shutil.rmtree(home.store.parent)
    for _ in range(2):
        assert home.run("import", tmp_path / "runs.json").returncode == 0
        assert home.json("patterns", "--json") == before
    assert home.json("review", "--dry-run", "--json") == []
    assert home.json("skills", "--json")[0]["failing"] == 1


def test_the_known_patterns_have_no_words_from_another_providers_project(home, triage):
    clone = home.repo("clone", git(home.repo(), "remote", "get-url", "origin").strip())
    script = home.script("theirs")
    script.cwd = str(clone)
    script.user("go").skill(home.skill("pr", SKILL, clone), SKILL)
    home.save(script.bash("gh pr view", "error: the merger is locked", 1))
    home.save(misled(home))
    assert "the merger" in answer(triage, "s1")
    home.save(script.add("api-request-route", provider="bedrock"))
    assert "the merger" not in answer(triage, "s1")


def test_an_imported_one_gets_its_file_once_the_transcript_turns_up(home, triage, tmp_path):
    script = misled(home)
    path = home.save(script)
    answer(triage, "s1", finding())
    home.run("export", tmp_path / "runs.json")
    path.unlink()
    shutil.rmtree(home.store.parent)
    assert home.run("import", tmp_path / "runs.json").returncode == 0
    in_a_subagent = replace(the_pattern(triage).finding, file="agent-a1.jsonl", record="other")
    with triage.store.writing():
        kept = triage.store.sessions["s1"]
        triage.store.sessions.put("s1", replace(kept, cards=(*kept.cards, in_a_subagent)))
    home.save(script)
    subagent = write(path.with_suffix("") / "subagents/agent-a1.jsonl", "")
    assert sorted(e.file for e in the_pattern(triage).cards) == [str(path), str(subagent)]
