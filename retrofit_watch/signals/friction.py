"""The phrases that make a prompt a correction, and a reply a narrated detour."""

from __future__ import annotations

# Written as `plain` leaves them: lower case, no accents.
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


def plain(text: str) -> str:
    text = text.lower()
    if not text.isascii():
        for written, bare in _PLAIN_FORMS:
            text = text.replace(written, bare)
    return text


def is_correction(prompt: str) -> bool:
    prompt = plain(prompt).lstrip()
    for opener in CORRECTION_OPENERS:
        if prompt.startswith(opener) and (opener == "no," or _is_edge(prompt, len(opener))):
            return True
    return any(_holds_words(prompt, words) for words in CORRECTION_WORDS)


def narration_phrase(reply: str) -> str | None:
    """The phrase that makes this narration; one of absence, if there are several."""
    reply = plain(reply)
    for phrase in NARRATION_PHRASES:
        if phrase in reply:
            return phrase
    return None


def _holds_words(text: str, words: str) -> bool:
    start = text.find(words)
    while start != -1:
        if _is_edge(text, start - 1) and _is_edge(text, start + len(words)):
            return True
        start = text.find(words, start + 1)
    return False


def _is_edge(text: str, index: int) -> bool:
    return not (0 <= index < len(text) and (text[index].isalnum() or text[index] == "_"))
