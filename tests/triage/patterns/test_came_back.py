import time

import pytest

from retrofit_watch.queue.entry import Outcome
from tests.support.boards import decide, failing_with, pattern, status
from tests.support.home import DEPLOY, commit, write

NOW = int(time.time())
MENDED = DEPLOY + "Mind the path."


@pytest.fixture
def triage(home, start):
    """Its clock stands between the first run and the later ones."""
    home.queue(home.failing("first", started=NOW - 900))
    return start(clock=lambda: NOW - 800)


@pytest.mark.parametrize("by_entry", [False, True])
@pytest.mark.parametrize(
    ("outcome", "change", "expected"),
    [
        (Outcome.LESSONS, "text", "came_back"),
        (Outcome.LESSONS, "script", "came_back"),
        (Outcome.LESSONS, None, "seen_again"),
        (Outcome.NONE, "text", "seen_again"),
    ],
)
def test_it_takes_a_lesson_a_change_and_the_same_failure(
    home, triage, by_entry, outcome, change, expected
):
    if by_entry:
        triage.finish(triage.update().pending, outcome)
    else:
        decide(triage, "deploy.sh", outcome)
    assert status(triage) == "decided"
    if change == "script":
        write(home.skill() / "helper.sh", "new")
        commit(home.repo(), "Mend", at=NOW - 700)
    home.queue(failing_with(home, "again", MENDED if change == "text" else DEPLOY, NOW - 600))
    assert status(triage) == expected


def test_an_old_session_that_is_queued_late_does_not_come_back(home, triage):
    decide(triage, "deploy.sh", Outcome.LESSONS)
    home.queue(failing_with(home, "old", MENDED, NOW - 850), at=NOW)
    assert status(triage) == "decided"


def test_a_forks_copy_does_not_come_back(home, triage):
    decide(triage, "deploy.sh", Outcome.LESSONS)
    unqueued = failing_with(home, "unseen", MENDED, NOW - 600)
    home.queue(unqueued.fork("fork", NOW - 500).user("go on").bash("lint", "error: tabs", 1))
    assert status(triage) == "mended"


def test_a_version_from_before_the_lesson_is_no_mend(home, triage):
    home.queue(failing_with(home, "older", MENDED, NOW - 5000))
    decide(triage, "deploy.sh", Outcome.LESSONS)
    home.queue(failing_with(home, "stale", MENDED, NOW - 600))
    assert status(triage) == "seen_again"


def test_a_mend_that_came_back_is_spent_once_it_is_decided_again(home, start, triage):
    decide(triage, "deploy.sh", Outcome.LESSONS)
    home.queue(failing_with(home, "again", MENDED, NOW - 600))
    assert vars(pattern(triage.update(), "deploy.sh").since_mend) == {"runs": 1, "failing": 1}
    decide(start(clock=lambda: NOW - 500), "deploy.sh")
    home.queue(failing_with(home, "third", MENDED, NOW - 400))
    assert status(triage) == "seen_again"
    home.queue(failing_with(home, "fourth", MENDED + " Really.", NOW - 300))
    assert status(triage) == "came_back"


def test_other_arguments_and_another_session_id_are_no_change(home, start):
    def run(session, target, started):
        text = f"Deploy to {target}, staging before prod. Log to /tmp/{session}.log\n{DEPLOY}"
        script = home.script(session, started).typed("deploy", target)
        script.instructions(home.skill(), text).bash("./scripts/deploy.sh", "deploy.sh: no", 1)
        home.queue(script)

    run("aaa111", "staging", NOW - 900)
    triage = start(clock=lambda: NOW - 800)
    decide(triage, "deploy.sh", Outcome.LESSONS)
    run("bbb222", "prod", NOW - 600)
    assert status(triage) == "seen_again"
    assert len({each.version for each in pattern(triage.board, "deploy.sh").cards}) == 1
