"""Makes untrusted text safe to show or store: no terminal codes, no secrets, a bounded size."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache, partial
from itertools import islice

from retrofit_watch.text import secrets
from retrofit_watch.text.secrets import by_value
from retrofit_watch.text.secrets.values import Span

MASK = "[masked]"
# Matches what is left of a long id after it has been shortened.
SHORTENED = re.compile(r"[0-9a-fA-F]{8}…")
MAX_MASKED_CHARS = 200_000
MAX_KNOWN = 1000  # the most secrets that `hide` looks for

_TERMINAL_CODES = re.compile(
    r"""(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]                      # colours, cursor moves
      | (?:\x1b[\]PX^_]|[\x90\x9d])[^\x07\x1b\x90\x9c\x9d\n]*(?:\x07|\x1b\\|\x9c)?  # titles, links
      | \x1b[ -/]{0,8}[0-~]
      | [\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]
      | [\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]        # invisible, or reordering""",
    re.VERBOSE,
)
_LINE_BREAKS = re.compile(r"\r\n?|[\x85\u2028\u2029]")
# Matches the blank line before a paragraph of words. No secret continues across such a break.
_PARAGRAPH_BREAK = re.compile(r"(\n\n)(?=\S{1,80} )")
# Matches 20 or more hex digits, or a UUID. Group 1 is set only for a UUID.
_HEX_RUN = re.compile(r"(?i)[0-9a-f]{8}(?:[0-9a-f]{12,}|((?:-[0-9a-f]{4}){4}[0-9a-f]{8}))")
# These two match what comes before, and what comes after, a UUID that is part of a file's path.
_FOLDERS = re.compile(r"[/\\](?![nrt]\Z)[\w.-]*\Z")
_REST_OF_A_PATH = re.compile(r"[\w-]*(?:\.[a-z]\w{0,5}\b|/\w|\\(?![nrt]\b)\w)")
# Matches text that ends inside a URL or an API route.
_URL = re.compile(
    r"""(?:(?<!file)://|(?<![\w/\\.-])(?:[\w-]+\.)+[a-z]{2,}/|localhost[:/]|(?:URL|BASE|HOST|API)\}?/"""
    r"""|(?:GET|POST|PUT|PATCH|DELETE) /|(?<![\w.~])/(?:api|v\d)/)[^\s"']*\Z"""
)
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def safe(text: str, limit: int) -> str:
    """Remove terminal codes, mask secrets, and clip the text to `limit` characters.

    Clipping comes last, because a secret that is cut in two would not be recognised.
    """
    return clip(mask(clean(keep_ends(text))), limit)


def safe_line(text: str, limit: int = 200) -> str:
    """Remove terminal codes, mask secrets, and fit the text on one line of `limit` characters."""
    if len(text) < 12 and len(text) <= limit and text.isascii() and text.isalnum():
        return text  # This is usually a tool's name, and is too short to look like a secret.
    return one_line(safe(text, MAX_MASKED_CHARS), limit)


def safe_session_text(text: str, limit: int) -> str:
    """Clean, mask and clip a session's text, and shorten its long ids, which may be keys."""
    return clip(shorten_ids(mask(clean(keep_ends(text)))), limit)


def safe_session_line(text: str, limit: int = 200) -> str:
    """Clean and mask a session's text, shorten its long ids, and fit it on one line."""
    return one_line(safe_session_text(text, MAX_MASKED_CHARS), limit)


def shorten_ids(text: str) -> str:
    """Cut each long run of hex digits, and each UUID outside a file's path, to eight digits."""

    def shorten(hex_run: re.Match[str]) -> str:
        before = text[max(0, hex_run.start() - 300) : hex_run.start()]
        is_uuid = hex_run[1] is not None
        is_uuid_in_path = is_uuid and (
            _FOLDERS.search(before) or _REST_OF_A_PATH.match(text, hex_run.end())
        )
        if is_uuid_in_path and not _URL.search(before):
            return hex_run[0]
        return f"{hex_run[0][:8]}…"

    return _HEX_RUN.sub(shorten, text)


def one_line(safe_text: str, limit: int = 200) -> str:
    """Collapse the whitespace of already masked text, and clip it to `limit` characters."""
    return clip(" ".join(safe_text.split()), limit)


def clean(text: str) -> str:
    """Return the text without anything that a terminal would act on."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    text = _TERMINAL_CODES.sub("", text)
    text = _LINE_BREAKS.sub("\n", text)
    return _SURROGATES.sub("\ufffd", text)


def mask(text: str) -> str:
    """Replace each secret in the text with `MASK`, including bare repeats of its value."""
    paragraphs = []
    secret_values: set[str] = set()
    for paragraph in _PARAGRAPH_BREAK.split(text):
        masked, values = _mask_paragraph(paragraph)
        paragraphs.append(masked)
        secret_values.update(values)
    return hide("".join(paragraphs), secret_values)


def secrets_in(text: str) -> set[str]:
    """Return the secrets in the text that are distinctive enough to `hide` in other texts."""
    secret_values: set[str] = set()
    for paragraph in _PARAGRAPH_BREAK.split(text):
        _, values = _mask_paragraph(paragraph)
        secret_values.update(values)
    return secret_values


def hide(text: str, known: Collection[str]) -> str:
    """Mask the known secrets wherever they occur in the text, however they are escaped."""
    if not known:
        return text
    return _mask_spans(text, _find_known(text, known))


def hide_in_excerpt(excerpt: str, whole: str, known: Collection[str]) -> str:
    """Mask the known secrets in a piece of `whole`, also one that the piece cuts in two."""
    offset = whole.find(excerpt)
    if offset == -1:
        return hide(excerpt, known)
    spans = [
        (max(0, start - offset), min(len(excerpt), end - offset))
        for start, end in _find_known(whole, known)
        if end > offset and start < offset + len(excerpt)
    ]
    return _mask_spans(excerpt, spans)


def _find_known(text: str, known: Collection[str]) -> list[Span]:
    """Return the spans at which the known secrets occur in the text, however they are escaped."""
    finder = partial(by_value.find, list(islice(known, MAX_KNOWN)))
    return [span for span, _ in secrets.find(text, [finder])]


@lru_cache(maxsize=4096)  # A skill's versions share most of their paragraphs.
def _mask_paragraph(text: str) -> tuple[str, list[str]]:
    """Return the masked paragraph, and the distinctive secrets that it held."""
    findings = list(secrets.find(text))
    values = [value for _, value in findings if by_value.is_distinctive(value)]
    return _mask_spans(text, (span for span, _ in findings)), values


def _mask_spans(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans with `MASK`. Spans that touch or overlap share one mask."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces.append(text[position:start])
            pieces.append(MASK)
        position = max(position, end)
    pieces.append(text[position:])
    return "".join(pieces)


def clip(text: str, limit: int) -> str:
    """Shorten the text to `limit` characters by cutting out its middle.

    An error's start says what ran, and its end says what went wrong.
    """
    if len(text) <= limit:
        return text
    gap = "\n[…]\n" if "\n" in text else " … "
    kept = (limit - len(gap)) // 2
    return text[:kept] + gap + text[-kept:]


def keep_ends(text: str) -> str:
    """Keep only the two ends of a text that is too long to mask, dropping any word that is cut."""
    if len(text) <= MAX_MASKED_CHARS:
        return text
    half = MAX_MASKED_CHARS // 2
    head = text[:half].rsplit(None, 1)
    tail = text[-half:].split(None, 1)
    return "\n".join([*head[:-1], "[…]", *tail[1:]])
