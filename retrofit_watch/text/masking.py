"""Makes foreign text safe to show or store: no terminal codes, no secrets, a bounded size."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial

from retrofit_watch.text.secrets import SHAPES

MASK = "[masked]"
MAX_MASKED_CHARS = 200_000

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
_SURROGATES = re.compile(r"[\ud800-\udfff]")

_SHAPES_BY_WORD: dict[str, list[int]] = {}
for _number, _shape in enumerate(SHAPES):
    for _word in _shape.words.split():
        _SHAPES_BY_WORD.setdefault(_word, []).append(_number)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{24,}={0,2}")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_HEX = re.compile(r"[0-9a-f_-]+|[0-9A-F_-]+")
_NOT_A_SECRET = re.compile(r"\$[A-Z_{(]|<|\[masked|\*{3}|(?:true|false|null|none)\W*$", re.ASCII)


def safe(text: str, limit: int) -> str:
    """Cleaned, masked, and only then clipped: a secret cut in two would not be recognised."""
    return clip(mask(clean(ends(text))), limit)


def safe_line(text: str, limit: int = 200) -> str:
    """`safe`, on one line."""
    if len(text) < 12 and len(text) <= limit and text.isascii() and text.isalnum():
        return text  # a tool's name, mostly: too short to be a secret by its form
    return one_line(safe(text, MAX_MASKED_CHARS), limit)


def one_line(safe_text: str, limit: int = 200) -> str:
    return clip(" ".join(safe_text.split()), limit)


def clean(text: str) -> str:
    """The text without anything that a terminal would act on."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return _SURROGATES.sub("\ufffd", _LINE_BREAKS.sub("\n", _TERMINAL_CODES.sub("", text)))


def mask(text: str) -> str:
    return "".join(map(_mask_paragraph, _PARAGRAPH.split(text)))


@lru_cache(maxsize=4096)  # a skill's versions share most of theirs
def _mask_paragraph(text: str) -> str:
    present = filter(text.lower().__contains__, _SHAPES_BY_WORD)
    for number in sorted({each for word in present for each in _SHAPES_BY_WORD[word]}):
        text = _masker(number)(text)
    return _LONG_RUN.sub(_mask_random, text)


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


@cache  # most shapes are never needed, and compiling all would delay every command
def _masker(number: int) -> Callable[[str], str]:
    shape = SHAPES[number]

    def replace(match: re.Match[str]) -> str:
        value = match.string[match.end(1) : match.end()]
        bare = value.lstrip("\\\"'")
        opening = value[: len(value) - len(bare)]
        if _NOT_A_SECRET.match(bare.rstrip("\\\"'")) or not any(map(str.isalnum, bare)):
            return match[0]
        if shape.is_harmless and shape.is_harmless(match):
            return match[0]
        return match[1] + opening + MASK + (opening if value.endswith(opening) else "")

    return partial(re.compile(shape.pattern, re.IGNORECASE | re.ASCII).sub, replace)


def _mask_random(match: re.Match[str]) -> str:
    run = match[0]
    if "/" not in run:
        return MASK if _looks_random(run) else run
    if len(run) < 32:
        return run
    names = run.split("/")
    words = (name.replace("-", "").replace("_", "") for name in names)
    readable = sum(each.isalpha() and each[1:].islower() and len(each) > 2 for each in words)
    if readable < 2 and len(run) >= 40 and _looks_random(run.replace("/", "")):
        return MASK  # base64, not a path
    return "/".join(MASK if len(name) >= 32 and _looks_random(name) else name for name in names)


def _looks_random(run: str) -> bool:
    """Names are made of words and hashes of hex digits; a key changes class every few letters."""
    if run.startswith(("toolu_", "msg_", "req_")):
        return False
    letters = "".join(part for part in re.split("[_-]", run) if not _HEX.fullmatch(part))
    pieces = _WORD_OR_NUMBER.findall(letters)
    return len(letters) >= 20 and len(letters) < 3.2 * len(pieces)
