import json

import pytest

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import brief
from retrofit_watch.triage.store.documents import Lesson
from tests.support.boards import pattern, queue_three, stored_bytes
from tests.support.home import record, write
from tests.support.saving import FORMS
from tests.support.stories import MENDED, NOW, STEP, loading, mended, stale

PARTS = {
    "skill": "deploy",
    "kind": "pitfall",
    "evidence": "127",
    "prevents": "A lost script",
    "fix": "ops/",
    "destination": "skill",
}
LESSON = Lesson(**PARTS)


def words(triage, topic):
    return [each.words for each in lessons.list_accepted(topic.decisions(triage.refresh()))]


@pytest.mark.parametrize("form", FORMS.values())
def test_a_result_is_read_masked_and_without_terminal_codes(home, form):
    text = json.dumps(
        {"lessons": [{**PARTS, "fix": "\x1b[2JAPI_TOKEN=abc123xyz", "more": 1}]}, indent=1
    )
    [read] = lessons.read(str(write(home.path / "result.json", form(text))))
    assert read == Lesson(**{**PARTS, "fix": "API_TOKEN=[masked]"})


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "[]",
        '{"lessons": 3}',
        '{"lessons": ["a"]}',
        '{"lessons": [{"fix": 1}]}',
        "[" * 10**5,
        " " * 2**21,
        json.dumps({"lessons": [PARTS] * 26}),
    ],
    ids=range(9),
)
def test_any_other_result_is_a_problem(home, content):
    path = home.path / "result.json"
    with pytest.raises(UserError, match="retro"):
        lessons.read(str(path if content is None else write(path, content)))


def test_a_lesson_stays_with_its_pattern_and_its_entry_and_goes_with_the_verdict(
    home, start, triage
):
    queue_three(home)
    board = triage.update()
    script, tabs = (
        RetroTopic(patterns=[pattern(board, each).id]) for each in ("deploy.sh", "tabs")
    )
    entry = RetroTopic(entries=[home.queued()[-1]["id"]])
    triage.conclude(entry, Outcome.LESSONS, [LESSON])
    assert [words(start(), each) for each in (script, entry, tabs)] == [
        ["A lost script. Fix: ops/"]
    ] * 2 + [[]]
    assert home.json("history", "--json")[0]["lessons"][0].items() >= PARTS.items()
    start().restore(entry.entries)
    assert words(start(), script) == words(start(), entry) == []
    triage.conclude(script, Outcome.LESSONS, [LESSON])
    start().reopen(script.patterns)
    assert words(start(), script) == []


def test_a_note_decides_nothing_and_needs_no_card(home, start, triage):
    home.enqueue(record("gone:1"))
    triage.annotate(RetroTopic(entries=["gone:1"]), "try DB_PASSWORD=hunter2")
    assert words(start(), RetroTopic(entries=["gone:1"])) == ["try DB_PASSWORD=[masked]"]
    assert (len(home.queued()), b"hunter2" in stored_bytes(home)) == (1, False)


def test_the_brief_has_one_example_for_many_copies_and_what_was_tried(home, start):
    home.skill(text=STEP)
    for number in range(12):
        home.queue(stale(home, f"s{number}", 9000 + number))
    triage = start(clock=lambda: NOW - 8000)
    topic = RetroTopic(patterns=list(triage.update().patterns))
    triage.conclude(topic, Outcome.LESSONS, [LESSON])
    home.skill(text=MENDED, at=NOW - 7000)
    home.save(mended(home, "back", 5000, "error: unknown flag: --env"))
    triage.update()
    text = brief.write(triage, topic, lambda _: [])
    assert text.count("### Example") == 2
    for part in (
        "12 of 12 runs failed",
        "A lost script",
        "It came back",
        "unknown flag",
        "No such file",
    ):
        assert part in text


def test_a_skills_brief_shows_both_ends_of_what_exited_0(home, triage):
    script = loading(home, "a", 9000, folder=home.skill(text=STEP))
    home.save(
        script.bash("./scripts/deploy.sh --env qa", f"FIRST token=abc123xyz{' x' * 9000} LAST")
    )
    [skill] = triage.update().runs
    text = brief.write(triage, RetroTopic(skill=skill), lambda _: [])
    assert "-> FIRST token=[masked]" in text
    assert "x LAST" in text
    assert text.count(" x") < 500
