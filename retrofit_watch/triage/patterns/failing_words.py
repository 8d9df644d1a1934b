"""The words of a blamed line that failed. An edit that leaves them as they are is no mend."""

from __future__ import annotations

import re

from retrofit_watch.runs.card import NO_MESSAGE, Card
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause

_CODE_SPAN = re.compile(r"`([^`]+)`")
_TOKEN = re.compile(r"\w+")
_TERM = re.compile(r"[\w./~:@-]*\w[./:_-]\w[\w./-]*\w")  # in prose: a path, or a tool's name
_COULD_NOT_START = re.compile(r": (?:command not found|not found|No such file|Permission denied)")


def are_in_both(card: Card, blamed: str, other: str) -> bool:
    """Whether another wording of the blamed line would have failed in the same way."""
    before, after = _code_that_ran(card, blamed), _code_that_ran(card, other)
    if not before or (card.is_finding and not card.is_of_a_command):
        return False  # the card is about what the line says
    named = {_bare(word) for word in before if _is_named(_bare(word), card)}
    if card.is_finding or not named:
        return before == after
    gained = set(map(_bare, after)).difference(map(_bare, before))
    if any(_is_named(word, card) or _is_in_the_fix(word, card) for word in gained):
        return False
    return _gist(before, named) == _gist(after, named)


def _code_that_ran(card: Card, line: str) -> list[str]:
    """The line's words without its prose."""
    said = f"{card.input} {card.summary}" if card.tool else ""
    tokens = set(_TOKEN.findall(said))
    spans: list[str] = _CODE_SPAN.findall(line)
    shared = {each: len(tokens & set(_TOKEN.findall(each))) for each in spans}
    if any(shared.values()):
        return max(shared, key=shared.__getitem__).split()
    if card.is_of_a_command and not re.match(r"\W*(?:\d+\. )?\W*[A-Z][a-z]*\W* ", line):
        return line.partition(" #")[0].split()
    return [each for each in _TERM.findall(line) if each.lstrip("./") in said]


def _is_named(word: str, card: Card) -> bool:
    """As the one at fault. A program also signs its complaints, which can have any plain word."""
    summary, word = card.summary, word.removeprefix("./")
    found = word and re.search(rf"(?<![\w-])(['\"`]?){re.escape(word)}(?![\w-])", summary)
    if not found or summary.endswith(NO_MESSAGE):
        return False
    if _COULD_NOT_START.match(summary, found.end()):
        return True
    is_telling = word.startswith("-") or shell_words.is_path(word) or card.cause is Cause.USAGE
    is_a_signature = " " not in summary[: found.start()] and summary[found.end() :][:1] == ":"
    return (is_telling or bool(found[1])) and not is_a_signature


def _is_in_the_fix(word: str, card: Card) -> bool:
    fixed = card.fix.input.split() if card.fix else []
    return word in set(map(_bare, fixed)).difference(map(_bare, card.input.split()))


def _gist(words: list[str], named: set[str]) -> list[str]:
    """The named words, the value of a named flag, and what leads up to the first of them."""
    found, is_leading = [], True
    if all(each.startswith("-") for each in named):  # it started, so how is beside the point
        words = [w for each in shell_words.core(" ".join(words)) for w in each.words if w]
    for word, previous in zip(words, ["", *words]):
        is_leading &= not word.startswith("-")
        is_a_value = previous.startswith("-") and _bare(previous) in named and word[0] != "-"
        if is_leading or is_a_value or _bare(word) in named:
            found.append(word)
        is_leading &= _bare(word) not in named
    return found


def _bare(word: str) -> str:
    return (word.partition("=")[0] if word.startswith("-") else word).strip("\"'(),;")
