"""Finds the words of a blamed line that failed, since an edit that keeps them is no mend."""

from __future__ import annotations

import re

from retrofit_watch.runs.card import NO_MESSAGE, Card
from retrofit_watch.skills import steps
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause

_CODE_SPAN = re.compile(r"`([^`]+)`")
_TOKEN = re.compile(r"\w+")
_TERM = re.compile(r"[\w./~:@-]*\w[./:_-]\w[\w./-]*\w")  # a path or a tool's name, in prose
_COULD_NOT_START = re.compile(r": (?:command not found|not found|No such file|Permission denied)")
_STARTS_A_SENTENCE = re.compile(r"\W*(?:\d+\. )?\W*[A-Z][a-z]*\W* ")


def would_fail_alike(card: Card, blamed_line: str, other_line: str) -> bool:
    """Tell whether another wording of the blamed line would have failed in the same way."""
    before = _extract_code(card, blamed_line)
    after = _extract_code(card, other_line)
    if not before or (card.is_finding and not card.is_of_a_command):
        return False  # The card is about what the line says, so any rewording counts.
    culprits = {_strip_word(word) for word in before if _is_culprit(_strip_word(word), card)}
    if card.is_finding or not culprits:
        return before == after
    added = set(map(_strip_word, after)) - set(map(_strip_word, before))
    if any(_is_culprit(word, card) or _was_added_by_fix(word, card) for word in added):
        return False
    return _select_relevant_words(before, culprits) == _select_relevant_words(after, culprits)


def find_in_blamed_line(card: Card) -> str:
    """Return the missing path, or else the command up to the word at fault, as the line has it."""
    if not (card.blame and card.tool):
        return ""
    if path := find_missing_path(card):
        return path
    words = _extract_code(card, card.blame.text) if card.is_of_a_command else []
    at_fault = [index for index, word in enumerate(words) if _is_culprit(_strip_word(word), card)]
    return " ".join(words[: at_fault[-1] + 1] if at_fault else words).removeprefix("./")


def find_missing_path(card: Card) -> str:
    """Return the path that a card's blamed line gives and its call did not find, if it is plain."""
    if card.cause is not Cause.NOT_FOUND or not card.blame:
        return ""
    complaint = card.summary if card.is_of_a_command else f"{card.summary} {card.input}"
    for path in steps.find_paths(card.blame.text):
        path = path.removeprefix("./").rstrip("/")
        if path and (path in complaint or path == card.quote.removeprefix("./").rstrip("/")):
            return path
    return ""


def _extract_code(card: Card, line: str) -> list[str]:
    """Return the words of the line that the card's call ran, without the prose around them."""
    call_text = f"{card.input} {card.summary}" if card.tool else ""
    call_tokens = set(_TOKEN.findall(call_text))
    spans: list[str] = _CODE_SPAN.findall(line)
    overlaps = {span: len(call_tokens & set(_TOKEN.findall(span))) for span in spans}
    if any(overlaps.values()):
        return max(overlaps, key=lambda span: overlaps[span]).split()
    if card.is_of_a_command and not _STARTS_A_SENTENCE.match(line):
        return line.partition(" #")[0].split()
    return [term for term in _TERM.findall(line) if term.lstrip("./") in call_text]


def _is_culprit(word: str, card: Card) -> bool:
    """Tell whether the card's error message names this word as the one at fault.

    A mere mention is not enough: a program signs its complaints with its own name, and they can
    contain any plain word.
    """
    summary = card.summary
    word = word.removeprefix("./")
    if not word or summary.endswith(NO_MESSAGE):
        return False
    mention = re.search(rf"(?<![\w-])(['\"`]?){re.escape(word)}(?![\w-])", summary)
    if not mention:
        return False
    if _COULD_NOT_START.match(summary, mention.end()):
        return True
    is_telling = word.startswith("-") or shell_words.is_path(word) or card.cause is Cause.USAGE
    is_quoted = bool(mention[1])
    is_signature = " " not in summary[: mention.start()] and summary.startswith(":", mention.end())
    return (is_telling or is_quoted) and not is_signature


def _was_added_by_fix(word: str, card: Card) -> bool:
    """Tell whether the word is in the later call that passed, but not in the call that failed."""
    if not card.fix:
        return False
    passing_words = set(map(_strip_word, card.fix.input.split()))
    failing_words = set(map(_strip_word, card.input.split()))
    return word in passing_words and word not in failing_words


def _select_relevant_words(words: list[str], culprits: set[str]) -> list[str]:
    """Keep the culprits, the value of a culprit flag, and the words before any culprit or flag."""
    if all(culprit.startswith("-") for culprit in culprits):
        # The program did start, so the way in which it was started does not matter.
        segments = shell_words.core_segments(" ".join(words))
        words = [word for segment in segments for word in segment.words if word]
    relevant = []
    is_leading = True
    previous = ""
    for word in words:
        is_flag = word.startswith("-")
        is_culprit = _strip_word(word) in culprits
        is_value = not is_flag and previous.startswith("-") and _strip_word(previous) in culprits
        if is_flag or is_culprit:
            is_leading = False
        if is_leading or is_value or is_culprit:
            relevant.append(word)
        previous = word
    return relevant


def _strip_word(word: str) -> str:
    """Remove a flag's `=value`, and the quotes and punctuation around a word."""
    if word.startswith("-"):
        word = word.partition("=")[0]
    return word.strip("\"'(),;")
