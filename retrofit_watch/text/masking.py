"""Makes foreign text safe to show or store: no terminal codes, no secrets, a bounded size."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache, partial
from itertools import islice

from retrofit_watch.text import secrets
from retrofit_watch.text.secrets import by_value
from retrofit_watch.text.secrets.values import Span

MASK = "[masked]"
SHORTENED = re.compile(r"[0-9a-fA-F]{8}…")
MAX_MASKED_CHARS = 200_000
MAX_KNOWN = 1000  # secrets that are looked for by their value

_TERMINAL_CODES = re.compile(
    r"""(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]                      # colours, cursor moves
      | (?:\x1b[\]PX^_]|[\x90\x9d])[^\x07\x1b\x90\x9c\x9d\n]*(?:\x07|\x1b\\|\x9c)?  # titles, links
      | \x1b[ -/]{0,8}[0-~]
      | [\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]
      | [\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]        # invisible, or reordering""",
    re.VERBOSE,
)
_LINE_BREAKS = re.compile(r"\r\n?|[\x85\u2028\u2029]")
_PARAGRAPH = re.compile(r"(\n\n)(?=\S{1,80} )")  # of words: no secret goes on into one
_HEX_RUN = re.compile(r"(?i)[0-9a-f]{8}(?:[0-9a-f]{12,}|((?:-[0-9a-f]{4}){4}[0-9a-f]{8}))")
# What a UUID that is part of a file's path has before it in its word, or after it.
_FOLDERS = re.compile(r"[/\\](?![nrt]\Z)[\w.-]*\Z")
_REST_OF_A_PATH = re.compile(r"[\w-]*(?:\.[a-z]\w{0,5}\b|/\w|\\(?![nrt]\b)\w)")
_URL = re.compile(
    r"""(?:(?<!file)://|(?<![\w/\\.-])(?:[\w-]+\.)+[a-z]{2,}/|localhost[:/]|(?:URL|BASE|HOST|API)\}?/"""
    r"""|(?:GET|POST|PUT|PATCH|DELETE) /|(?<![\w.~])/(?:api|v\d)/)[^\s"']*\Z"""
)
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def safe(text: str, limit: int) -> str:
    """Cleaned, masked, and only then clipped: a secret cut in two would not be recognised."""
    return clip(mask(clean(ends(text))), limit)


def safe_line(text: str, limit: int = 200) -> str:
    """`safe`, on one line."""
    if len(text) < 12 and len(text) <= limit and text.isascii() and text.isalnum():
        return text  # a tool's name, mostly: too short to be a secret by its form
    return one_line(safe(text, MAX_MASKED_CHARS), limit)


def from_session(text: str, limit: int) -> str:
    """Make a session's text `safe`, and shorten its long ids, since any of them may be a key."""
    return clip(shortened(mask(clean(ends(text)))), limit)


def line_from_session(text: str, limit: int = 200) -> str:
    return one_line(from_session(text, MAX_MASKED_CHARS), limit)


def shortened(text: str) -> str:
    """Cut each long run of hex digits, and each UUID outside a file's path, to its first eight."""

    def cut(run: re.Match[str]) -> str:
        before = text[max(0, run.start() - 300) : run.start()]
        is_in_a_path = run[1] and (
            _FOLDERS.search(before) or _REST_OF_A_PATH.match(text, run.end())
        )
        return run[0] if is_in_a_path and not _URL.search(before) else f"{run[0][:8]}…"

    return _HEX_RUN.sub(cut, text)


def one_line(safe_text: str, limit: int = 200) -> str:
    return clip(" ".join(safe_text.split()), limit)


def clean(text: str) -> str:
    """The text without anything that a terminal would act on."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return _SURROGATES.sub("\ufffd", _LINE_BREAKS.sub("\n", _TERMINAL_CODES.sub("", text)))


def mask(text: str) -> str:
    paragraphs = list(map(_masked, _PARAGRAPH.split(text)))
    found = {value for _, values in paragraphs for value in values}
    return hide("".join(each for each, _ in paragraphs), found)


def secrets_in(text: str) -> set[str]:
    """Those that `hide` should take out of other texts."""
    return {value for each in _PARAGRAPH.split(text) for value in _masked(each)[1]}


def hide(text: str, known: Collection[str]) -> str:
    """Mask these secrets, however they are escaped."""
    if not known:
        return text
    finder = partial(by_value.find, list(islice(known, MAX_KNOWN)))
    return _covered(text, (span for span, _ in secrets.find(text, [finder])))


@lru_cache(maxsize=4096)  # a skill's versions share most of their paragraphs
def _masked(text: str) -> tuple[str, list[str]]:
    found = list(secrets.find(text))
    values = [value for _, value in found if by_value.is_distinctive(value)]
    return _covered(text, (span for span, _ in found)), values


def _covered(text: str, spans: Iterable[Span]) -> str:
    pieces, position = list[str](), 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += text[position:start], MASK
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def clip(text: str, limit: int) -> str:
    """Cut out the middle: an error's start says what ran, and its end what went wrong."""
    if len(text) <= limit:
        return text
    gap = "\n[…]\n" if "\n" in text else " … "
    kept = (limit - len(gap)) // 2
    return text[:kept] + gap + text[-kept:]


def ends(text: str) -> str:
    """Both ends of a huge text, without the words that the cuts fall in."""
    if len(text) <= MAX_MASKED_CHARS:
        return text
    half = MAX_MASKED_CHARS // 2
    head, tail = text[:half].rsplit(None, 1), text[-half:].split(None, 1)
    return "\n".join([*head[:-1], "[…]", *tail[1:]])
