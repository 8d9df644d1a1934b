import random

import pytest

from retrofit_watch import UserError
from retrofit_watch.runs.card import CardKind
from retrofit_watch.text.masking import MASK
from retrofit_watch.triage.reviews import answer_checks
from tests.support.fuzzing import SCALE
from tests.support.model import ADVICE, CHECK, SKILL, SUMMARY, finding, misled


@pytest.fixture
def check(home, draft):
    script = misled(home, text=f"{SKILL}| Flag | Use |\n```sh\ngh pr create\n  --fill\n```\n")
    script.bash("gh pr list", "boom", 1).bash("gh pr list --state open", "[]")
    digest = draft(script.say("It is merged, so I go on at length.")).digest
    return lambda *found, **answer: answer_checks.check(
        {"findings": list(found), **answer}, digest, [], [], 7
    )


def test_a_finding_is_a_card(check):
    [card] = check(finding(also=["8", "6", "77"], fix_event="10")).findings
    assert (card.kind, card.line, card.input, card.is_tied) == (
        CardKind.REVIEW,
        6,
        "gh pr view",
        True,
    )
    assert (card.summary, card.advice, card.blame.text) == (SUMMARY, ADVICE, CHECK)
    assert (card.also, card.fix.line, card.fix.input) == ((8,), 10, "gh pr list --state open")
    assert not check(finding(sure=False)).findings[0].is_tied
    assert not check(finding(sure="yes")).findings[0].is_tied


@pytest.mark.parametrize(
    "wrong",
    [
        {"skill": "deploy"},
        {"quote": ""},
        {"quote": " \n"},
        {"quote": "OPEN"},
        {"quote": "boom"},  # of another event
        {"quote": CHECK},  # of the skill
        {"event": "77"},
        {"event": "a1:6"},
        {"event": None},
    ],
)
def test_one_that_the_digest_does_not_bear_out_is_dropped_and_counted(check, wrong):
    checked = check(finding(**wrong), finding(), "nonsense")
    assert (len(checked.findings), checked.dropped) == (1, 2)


@pytest.mark.parametrize(
    "same", [{"skill": "ops:pr"}, {"event": 6}, {"quote": 'view -> {"number":\n186'}]
)
def test_spelling_alone_drops_none(check, same):
    assert check(finding(**same)).dropped == 0


@pytest.mark.parametrize(
    ("quoted", "line"),
    [
        (f"| {CHECK}", CHECK),
        ("to see if a   pull request", CHECK),
        ("| Flag | Use |", "| Flag | Use |"),
        ("| ```sh\n| gh pr create\n|   --fill", "gh pr create"),
        ("```\n", None),
        ("Run `gh pr status`.", None),
        (f"{CHECK}\nAnd an invented line.", None),
        ("gh pr", CHECK),  # the call came from that one
        ("the", "Then tell the user."),
        ("e", CHECK),
        (None, None),
    ],
)
def test_a_blame_is_a_line_of_the_skill_or_none(check, quoted, line):
    [card] = check(finding(blame=quoted)).findings
    assert (card.blame and card.blame.text) == line


def test_words_that_several_lines_have_blame_none(check):
    assert check(finding(event="11", quote="merged", blame="gh pr")).findings[0].blame is None


@pytest.mark.parametrize("event", ["8", "11", "3", "6", "77"])
def test_a_fix_is_a_later_call_that_passed(check, event):
    assert check(finding(fix_event=event)).findings[0].fix is None


def test_an_id_that_was_not_offered_names_nothing(check):
    checked = check(finding(same_as="abc"), mends=[{"pattern": "abc", "went": "failed"}])
    assert [each.same_as for each in checked.findings] == [""]


def test_of_the_assistants_words_only_the_quote_is_kept(check):
    [card] = check(finding(event="11", quote="It is merged")).findings
    assert "at length" not in repr(card)


def test_the_answer_is_bounded_masked_and_clean(check):
    words = "\x1b[31mDB_PASSWORD=Tr4il-m1x-88\n" + "x " * 9000
    checked = check(*[finding(summary=words, advice=words)] * 30)
    assert (len(checked.findings), checked.dropped) == (25, 5)
    assert len({each.record for each in checked.findings}) == 25
    for text in (checked.findings[0].summary, checked.findings[0].advice):
        assert text.startswith(f"DB_PASSWORD={MASK} x") and len(text) <= 600


@pytest.mark.parametrize("findings", [None, "none", {}])
def test_an_answer_with_no_list_is_a_failure_and_not_no_lessons(check, findings):
    with pytest.raises(UserError, match="no list"):
        check(findings=findings)


def test_any_answer_gives_only_cards_that_quote_their_event(check):
    odd = [None, 6, 1.5, True, "", "6", "10", "\ud800", [], ["6", {}], {"a": 1}, "[b]", "MERGED"]
    for seed in range(300 * SCALE):
        rng = random.Random(seed)
        given = finding(**{key: rng.choice(odd) for key in rng.sample(list(finding()), 3)})
        checked = check(given, mends=rng.choice([*odd, [given]]))
        assert len(checked.findings) + checked.dropped == 1
        assert all(
            each.quote in f"{each.line} {each.input} {each.text}" for each in checked.findings
        )
