"""Detects the phrases that make a prompt a correction, and a reply a narrated detour."""

from __future__ import annotations

# The phrases are in lower case and have no accents, like the text that they are compared with.
CORRECTION_OPENERS = ("nao", "no,", "errado", "na verdade", "pare", "wrong", "actually", "stop")
CORRECTION_WORDS = ("de novo", "again")
ABSENCE_PHRASES = (
    "doesn't exist",
    "does not exist",
    "not in the expected",
    "not where",
    "no such file",
    "nao existe",
    "nao encontrei",
    "nao esta onde",
)
SUBSTITUTION_PHRASES = ("instead of", "em vez de", "ao inves de", "no lugar de")
NARRATION_PHRASES = ABSENCE_PHRASES + SUBSTITUTION_PHRASES

_PLAIN_FORMS = (("ã", "a"), ("á", "a"), ("é", "e"), ("’", "'"), ("\u0303", ""), ("\u0301", ""))


def to_plain(text: str) -> str:
    """Return text in lower case, with straight apostrophes and without the phrases' accents."""
    text = text.lower()
    if not text.isascii():
        for written, bare in _PLAIN_FORMS:
            text = text.replace(written, bare)
    return text


def is_correction(prompt: str) -> bool:
    """Tell whether a prompt opens like a correction, or has a word such as "again"."""
    prompt = to_plain(prompt).lstrip()
    for opener in CORRECTION_OPENERS:
        if prompt.startswith(opener) and (opener == "no," or _is_outside_word(prompt, len(opener))):
            return True
    return any(_has_whole_words(prompt, words) for words in CORRECTION_WORDS)


def narration_phrase(reply: str) -> str | None:
    """Return the phrase that makes a reply narration, preferring one of absence; else None."""
    reply = to_plain(reply)
    for phrase in NARRATION_PHRASES:
        if phrase in reply:
            return phrase
    return None


def _has_whole_words(text: str, words: str) -> bool:
    """Tell whether `words` occur in `text`, other than as part of a longer word."""
    start = text.find(words)
    while start != -1:
        if _is_outside_word(text, start - 1) and _is_outside_word(text, start + len(words)):
            return True
        start = text.find(words, start + 1)
    return False


def _is_outside_word(text: str, index: int) -> bool:
    """Tell whether `index` is outside the text, or at a character that is no part of a word."""
    return not (0 <= index < len(text) and (text[index].isalnum() or text[index] == "_"))
