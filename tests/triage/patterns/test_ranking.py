"""The order of the list."""

import time

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.decisions.lessons import RetroTopic
from tests.support.boards import decide, pattern
from tests.support.model import finding
from tests.triage.reviews.test_findings import ON_THE_ERROR, answer

TEXT = "Run `forge all --release`.\n\nRun `shipit push --legacy`.\n"


def meet(home, name, sessions, fix="", goes_on=True, detour=0):
    """Queue sessions in which a command fails. The skill gives only `forge` and `shipit`."""
    command = {"forge": "forge all --release", "shipit": "shipit push --legacy"}.get(name, name)
    for number in range(sessions):
        script = home.script(f"{name}{number}", time.time() - 9000).user("go")
        script.skill(home.skill(text=TEXT), TEXT).bash(command, f"error: {name} broke", 1)
        for _ in range(detour):
            script.bash("ls")
        if fix:
            script.bash(f"{command} {fix}")
        home.queue(script.bash("ls") if goes_on else script)


def order(patterns):
    return [each.example.summary.split()[1] for each in patterns]


def test_good_evidence_then_more_sessions_then_what_needs_no_decision(home, triage):
    meet(home, "forge", 1)
    meet(home, "common", 5)
    meet(home, "twice", 2)
    meet(home, "fixed", 3, fix="--all")
    meet(home, "shipit", 4)
    meet(home, "settled", 6, fix="--all")
    decide(triage, "settled", Outcome.NONE)
    board = triage.update()
    expected = ["shipit", "fixed", "common", "twice", "forge"]
    assert order(board.ranked_patterns) == [*expected, "settled"]
    in_queue = [board.pattern_of[each.open[0]] for each in board.ranked_entries()]
    assert order(dict.fromkeys(in_queue)) == expected
    assert order(RetroTopic(entries=list(board.pending)).patterns_on(board)) == expected
    report = home.run("report").stdout.decode()
    assert report.index("shipit") < report.index("fixed broke") < report.index("forge")


def test_more_lost_calls_and_a_run_that_ended_on_it_rank_higher(home, triage):
    meet(home, "quick", 3, fix="--all")
    meet(home, "slow", 3, fix="--all", detour=4)
    meet(home, "fatal", 2, goes_on=False)
    meet(home, "passing", 2)
    assert order(triage.update().ranked_patterns) == ["slow", "quick", "fatal", "passing"]


def test_a_lone_tied_card_that_a_review_passed_over_is_near_until_another_session_meets_it(
    home, triage
):
    entry = home.queue(home.failing("a"))
    answer(triage, "a")
    assert [each["relevance"] for each in home.json("patterns", "--json")] == ["near"]
    assert home.json("evidence", entry, "--json")["points"][0]["relevance"] == "near"
    assert home.run("report", "--check").returncode == 0
    assert home.json("skills", "--json")[0]["failing"] == 0
    home.queue(home.failing("b"))
    assert [card.is_tied for card in pattern(triage.update(), "deploy.sh").cards] == [True, True]


@pytest.mark.parametrize("pick", [{}, {"event": "8", "quote": "Done", "also": ["6"]}])
def test_a_card_that_the_review_picked_stays_tied_though_the_review_is_unsure(home, triage, pick):
    home.queue(home.failing("a").bash("./ops/deploy.sh", "Done."))
    answer(triage, "a", finding(**{**ON_THE_ERROR, **pick}, sure=False))
    assert home.json("patterns", "--json")[0]["relevance"] == "tied"
