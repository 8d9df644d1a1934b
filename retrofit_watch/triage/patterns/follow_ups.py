"""Finds what the user or a runner keeps asking for after a skill, which is a step that it lacks."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from retrofit_watch.runs import user_requests
from retrofit_watch.runs.card import Card, Reason

MIN_RUNS = 3
MIN_SHARE = 1 / 5
LONG_REQUEST_WORDS = 4
_WORD_WITH_A_DIGIT = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]+")


def find_recurring(
    requests: Sequence[Card], sessions: set[str], decided_records: Container[str]
) -> dict[str, list[Card]]:
    """Group similar requests, and return the groups that recur, named by their commonest wording.

    A group that was decided stays, however rare a mend has made it. `sessions` are the sessions
    with a run whose requests can be known.
    """
    newest_first = sorted(requests, key=lambda card: (card.at, card.session), reverse=True)
    originals = {card.record: card for card in newest_first}  # The oldest copy is put in last.
    by_words: dict[tuple[str, ...], list[Card]] = {}
    for card in reversed(originals.values()):
        by_words.setdefault(_split_request(card), []).append(card)

    digests_by_words = {words: user_requests.digest_variants(words) for words in by_words}
    whole_requests = {digests[0] for digests in digests_by_words.values()}
    groups: dict[str, list[Card]] = {}
    # Each group's name, by the digests of its commonest wording.
    names: dict[user_requests.RequestDigest, str] = {}
    for words in sorted(by_words, key=lambda words: -len(by_words[words])):
        # In a short request, another word in the place of one asks for something else.
        digests = [
            digest
            for digest in digests_by_words[words]
            if digest in whole_requests or digest.size >= LONG_REQUEST_WORDS
        ]
        name = next((names[digest] for digest in digests if digest in names), None)
        if name is None:
            name = f"asked {' '.join(words)}"
            names.update(dict.fromkeys(digests, name))
        groups.setdefault(name, []).extend(by_words[words])
    return {
        name: sorted(cards, key=lambda card: card.at)
        for name, cards in groups.items()
        if _is_recurring(cards, sessions) or any(card.record in decided_records for card in cards)
    }


def _is_recurring(cards: list[Card], sessions: set[str]) -> bool:
    """Tell whether a request is made in enough of these sessions to be a habit, and not chance."""
    # A failed gate is never chance, however many phases passed it.
    retries = sum(card.reason is Reason.RETRY and card.session in sessions for card in cards)
    if retries >= MIN_RUNS:
        return True
    asking_sessions = sessions & {card.session for card in cards}
    return len(asking_sessions) >= max(MIN_RUNS, len(sessions) * MIN_SHARE)


def _split_request(card: Card) -> tuple[str, ...]:
    """Split a request into normalised words, by which to compare it with others."""
    text = card.text
    if card.reason is Reason.RETRY:
        # A runner's request names its mission, and that name has a date or a number in it.
        text = _WORD_WITH_A_DIGIT.sub("0", text)
    return user_requests.words_of(text)
