import json
import shutil
import time

import pytest

from retrofit_watch.queue.entry import Outcome
from tests.support.boards import decide, pattern
from tests.support.home import record, write

DAY = 86400


@pytest.fixture
def kept_after(home, start):
    """How many patterns have a card after so many days. The transcript has expired."""
    script = home.failing().bash("lint", "error: tabs", 1)
    home.queue(script)
    start().update()
    home.transcript(script).unlink()

    def count(days, *named):
        triage = start(*named, clock=lambda: time.time() + days * DAY)
        triage.update()
        triage.prune()
        return len(start().refresh().patterns)

    return count


def test_untied_cards_go_four_weeks_after_done_and_never_while_pending(triage, kept_after):
    assert kept_after(400) == 2
    triage.finish(triage.refresh().pending, None)
    assert (kept_after(27), kept_after(29)) == (2, 1)  # the tied one is its skill's history


def test_the_cards_of_a_lesson_or_a_mute_stay(triage, kept_after):
    triage.mute([pattern(triage.update(), "tabs").id])
    decide(triage, "deploy.sh", Outcome.LESSONS)
    assert kept_after(400) == 2


def test_nothing_is_pruned_while_anything_is_unread(home, triage, kept_after):
    triage.finish(triage.refresh().pending, None)
    write(home.data / "queue.jsonl", '{"id": "s1:2", "cwd": "/ação"}\n'.encode("cp1252"))
    assert kept_after(400) == 2


def test_nothing_is_pruned_for_a_directory_that_is_not_open(home, kept_after):
    done = record("s1:9", done_ts=1, outcome=None)
    other = write(home.path / "other/done.jsonl", json.dumps(done)).parent
    assert kept_after(400, other) == 2


def test_an_uninstall_costs_no_card_and_no_verdict(home, start, triage, kept_after):
    triage.finish(triage.refresh().pending, Outcome.NONE)
    shutil.rmtree(home.data)
    assert kept_after(400) == 2
    home.enqueue(record("after:1"))  # installed again
    assert kept_after(400) == 2
    assert {each.status.value for each in start().refresh().patterns.values()} == {"decided"}
