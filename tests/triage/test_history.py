from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.views import retro_history
from tests.support.boards import decide, failing_with
from tests.support.home import DEPLOY, record

LESSONS, NONE = Outcome


def records(triage):
    return [
        (r.skill.name, r.skill.home, dict(r.retros))
        for r in retro_history.count_retros_by_skill(triage.update())
    ]


def test_one_retro_counts_once_and_namesakes_are_two_skills(home, triage):
    for name in "abcd":
        home.queue(home.failing(name))
    decide(triage, "deploy.sh", LESSONS)
    other = home.skill(repo=home.repo("other", "git@git.example:j0ruge/other.git"))
    entry = home.queue(failing_with(home, "e", DEPLOY, folder=other))
    triage.finish([entry], LESSONS)
    assert records(triage) == [
        ("deploy", "j0ruge/other", {LESSONS: 1}),
        ("deploy", "j0ruge/proj", {LESSONS: 1}),
    ]


def test_live_retros_and_entries_with_no_evidence_count_too(home, triage):
    triage.finish([home.queue(home.failing())], LESSONS)
    skills = home.done()[0]["skills"]
    home.enqueue(record("gone:1", skills=skills))
    triage.finish(["gone:1"], None)
    metrics.record(str(home.data), 5, "live", ["deploy", "kit sdd"], NONE)
    assert records(triage) == [
        ("deploy", "j0ruge/proj", {LESSONS: 1, NONE: 1, None: 1}),
        ("sdd", "", {NONE: 1}),
    ]
