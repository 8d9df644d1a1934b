"""A secret with no name to go by: it has an issuer's mark, or looks generated."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from retrofit_watch.text.secrets.values import Span

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)",
    re.DOTALL,
)
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-"
    r"|xox[a-z]-|xapp-|dop_v1_|shp(?:at|ss)_|pypi-Ag|AIza|ya29\.|GOCSPX-|hvs\.|dckr_pat_|lin_api_"
    r"|sntrys_|glsa_|tskey-|PMAK-|NRAK-|AGE-SECRET-KEY-|sk-(?=[\w-]{0,40}[A-Z0-9]))[\w-]{12,}"
    r"|(?:npm|hf|gsk|sbp)_[A-Za-z0-9]{20,}|A[KS]IA[A-Z0-9]{16}"
    # A hash stands alone, or in a path. With a mark before or after it, hex is a key.
    r"|(?<![\w/.-])(?:[a-z_]{2,20}_|[A-Z]{2}|\w{0,9}key\w{0,9}-|pul-)[0-9a-f]{32,64}[\w-]*(?![\w./])"
    r"|[0-9a-f]{32}-us\d{1,2}|(?:eyJ[\w-]{8}|SG\.[\w-]{16})[\w.-]*)"
)
# The letter of an escape is no part of one, and a function's name is none.
_TOKEN = re.compile(r"\\(?:u\w{4}|[nrt])|([A-Za-z0-9_!@#$%^*+~?./-]{8,}={0,2}\(?)")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_READS_AS_A_WORD = re.compile(r"(?i)(?=.*[aeiouy])(?!.*[^aeiouyhrlnst]{3})(?!.*q[^ul])[a-z]{3,}")
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")

# What only looks random: a URL's escapes, a time or its format, a UUID, a hash and a line's number.
_PLAIN_PARTS = re.compile(
    r"%(?:25)*[0-9A-Fa-f]{2}|(?:%[A-Za-z][_T-]?){3,}|\d{4}-?\d\d-?\d\dT\d+Z?|#L\d+(?:-L\d+)?"
    r"|(?<![A-Za-z0-9])(?:(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3})|0x[0-9a-fA-F]+|[0-9a-f]{6,}"
    r"|[0-9A-F]{6,})(?![A-Za-z0-9])"
)
_AN_ID = re.compile(r"\W*(?:(?:srv)?toolu_|msg_|req_|sha\d{1,3}-|[A-Z]{1,5}_kw|GHSA-|_ZN|[Tt]est)")
_RANGE = re.compile(r"[\w./^~@-]*\w[\^~]?\.{2,3}[\w./^~@-]+")  # of commits
_NAMES_AN_ID = re.compile(
    r"(?:(?<![A-Za-z])(?i:(?<!session.)id|sha\d*|hash)|(?<=[a-z])(?<!ession)I[dD])"
    r"""[\\"']*[ :=]+[\\"']*\Z"""
)


def find(text: str, _lower: str) -> Iterator[Span]:
    if "-----BEGIN" in text:
        yield from (each.span() for each in _PRIVATE_KEY.finditer(text))
    if any(map(_secrets_in, _TOKEN.findall(text))):  # in most texts there is none to place
        for token in _TOKEN.finditer(text):
            at = token.start()
            for start, end in _secrets_in(token[1] or ""):
                is_an_id = not start and _NAMES_AN_ID.search(text, max(0, at - 40), at)
                if not is_an_id or _ISSUED.match(token[0]):
                    yield at + start, at + end


def could_be_a_key(value: str) -> bool:
    """Too little to go by, unless its name says that it may be one."""
    is_mixed = value.isalnum() and not (value.isalpha() or value.isdecimal())
    return is_mixed and len(value) >= (16 if _HEX.fullmatch(value) else 7)


@lru_cache(maxsize=16384)
def _secrets_in(token: str) -> list[Span]:
    if token.isalpha() and token[1:].islower():
        return []
    if issued := [each.span() for each in _ISSUED.finditer(token)]:
        return issued
    if token.endswith("(") or _AN_ID.match(token):
        return []
    token = token.rstrip(".")
    if ".." in token and _RANGE.fullmatch(token):
        sides = re.finditer(r"(?:[^.]|(?<!\.)\.(?!\.))+", token)
        has_a_key = any(_secrets_in(side[0].rstrip("^~")) for side in sides)
        return [(0, len(token))] if has_a_key else []
    if "/" not in token or _is_base64(token):
        return [(0, len(token))] if _looks_generated(token) else []
    names = re.finditer(r"(?<=\?)[^/]+$|[^/.?]{32,}", token)  # a path's are short, or words
    return [each.span() for each in names if _looks_generated(each[0])]


def _is_base64(token: str) -> bool:
    """And not a path, which has names in it."""
    names = (name.replace("-", "").replace("_", "") for name in token.split("/"))
    readable = sum(each.isalpha() and each[1:].islower() and len(each) > 2 for each in names)
    return readable < min(len(token) // 16, 2) and "." not in token and "-" not in token


def _looks_generated(token: str) -> bool:
    """A name is made of words. A key changes from one kind of character to another all the time."""
    parts = re.split(r"[._-]", _PLAIN_PARTS.sub("", token))
    is_one_case = token in (token.lower(), token.upper())
    # The names of folders, branches and hosts have many parts, or one case.
    pieces = _PIECE.findall(max(parts, key=len) if is_one_case or parts[5:] else " ".join(parts))
    size, numbers = sum(map(len, pieces)), sum(each.isdecimal() for each in pieces)
    in_words = sum(len(each) - 2 for each in pieces if _READS_AS_A_WORD.fullmatch(each))
    if is_one_case:
        return size >= 12 and numbers < len(pieces) and numbers >= (3 if in_words else 2)
    if numbers:
        is_mixed = size + len(re.findall(r"[!#$%*?@]", token)) >= 8 and size <= 4 * len(pieces)
    else:
        is_mixed = 12 <= size <= (3.2 if size >= 20 else 2.6) * len(pieces)
    return is_mixed and len(pieces) >= 4 and 3 * in_words < size
