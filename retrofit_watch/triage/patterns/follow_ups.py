"""What the user, or a runner, keeps asking after a skill: a step that it lacks."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from retrofit_watch.runs import user_requests
from retrofit_watch.runs.card import Card, Reason

MIN_RUNS = 3
MIN_SHARE = 1 / 5
LONG = 4  # words
_WITH_A_DIGIT = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]+")


def recurring(
    asked: Sequence[Card], ran: set[str], decided: Container[str]
) -> dict[str, list[Card]]:
    """By their commonest wording. One that was decided stays, however rare a mend has made it.

    `ran` are the sessions with a run whose requests can be known.
    """
    by_words: dict[tuple[str, ...], list[Card]] = {}
    originals = {e.record: e for e in sorted(asked, key=lambda e: (e.at, e.session), reverse=True)}
    for card in reversed(originals.values()):
        by_words.setdefault(_words_of(card), []).append(card)
    groups: dict[str, list[Card]] = {}
    names: dict[user_requests.RequestDigest, str] = {}  # by those of each group's commonest wording
    alike = {words: user_requests.likenesses(words) for words in by_words}
    whole = {each[0] for each in alike.values()}
    for words in sorted(by_words, key=lambda each: -len(by_words[each])):
        # In a short request, another word in the place of one asks for something else.
        likenesses = [each for each in alike[words] if each in whole or each.size >= LONG]
        name = next((names[each] for each in likenesses if each in names), None)
        if name is None:
            name = f"asked {' '.join(words)}"
            names.update(dict.fromkeys(likenesses, name))
        groups.setdefault(name, []).extend(by_words[words])
    return {
        name: sorted(cards, key=lambda each: each.at)
        for name, cards in groups.items()
        if _recurs(cards, ran) or any(each.record in decided for each in cards)
    }


def _recurs(cards: list[Card], ran: set[str]) -> bool:
    """Tell a habit from chance. A failed gate is never chance, however many phases passed it."""
    if sum(each.reason is Reason.RETRY and each.session in ran for each in cards) >= MIN_RUNS:
        return True
    return len(ran & {each.session for each in cards}) >= max(MIN_RUNS, len(ran) * MIN_SHARE)


def _words_of(card: Card) -> tuple[str, ...]:
    """Split a request. A runner's has the name of its mission, which has a date or a number."""
    is_a_retry = card.reason is Reason.RETRY
    return user_requests.words_of(_WITH_A_DIGIT.sub("0", card.text) if is_a_retry else card.text)
