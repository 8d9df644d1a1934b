"""What the user keeps asking after a skill: a step that it lacks, which no one session shows."""

from __future__ import annotations

from collections.abc import Container, Sequence

from retrofit_watch.runs import requests
from retrofit_watch.runs.card import Card

MIN_RUNS = 3
MIN_SHARE = 1 / 5
LONG = 4  # words


def recurring(
    asked: Sequence[Card], ran: set[str], decided: Container[str]
) -> dict[str, list[Card]]:
    """By their commonest wording. One that was decided stays, however rare a mend has made it.

    `ran` are the sessions with a run whose requests can be known.
    """
    by_words: dict[tuple[str, ...], list[Card]] = {}
    originals = {e.record: e for e in sorted(asked, key=lambda e: (e.at, e.session), reverse=True)}
    for card in reversed(originals.values()):
        by_words.setdefault(requests.words_of(card.text), []).append(card)
    groups: dict[str, list[Card]] = {}
    names: dict[tuple[str, ...], str] = {}  # by the likenesses of each group's commonest wording
    for words in sorted(by_words, key=lambda each: -len(by_words[each])):
        # In a short request, another word in the place of one asks for something else.
        shorter = requests.likenesses(words)
        likenesses = sorted(each for each in shorter if each in by_words or len(each) >= LONG)
        name = next((names[each] for each in likenesses if each in names), None)
        if name is None:
            name = f"asked {' '.join(words)}"
            names.update(dict.fromkeys(likenesses, name))
        groups.setdefault(name, []).extend(by_words[words])
    return {
        name: sorted(cards, key=lambda each: each.at)
        for name, cards in groups.items()
        if len(ran & {each.session for each in cards}) >= max(MIN_RUNS, len(ran) * MIN_SHARE)
        or any(each.record in decided for each in cards)
    }
