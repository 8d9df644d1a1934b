"""Finds unnamed secrets that have an issuer's prefix or look randomly generated."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from retrofit_watch.text.secrets.values import Span

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)",
    re.DOTALL,
)
# Matches a key in a known issuer's format, such as `ghp_…` or `AKIA…`.
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-"
    r"|xox[a-z]-|xapp-|dop_v1_|shp(?:at|ss)_|pypi-Ag|AIza|ya29\.|GOCSPX-|hvs\.|dckr_pat_|lin_api_"
    r"|sntrys_|glsa_|tskey-|PMAK-|NRAK-|AGE-SECRET-KEY-|sk-(?=[\w-]{0,40}[A-Z0-9]))[\w-]{12,}"
    r"|(?:npm|hf|gsk|sbp)_[A-Za-z0-9]{20,}|A[KS]IA[A-Z0-9]{16}"
    # A hash stands alone, or in a path. Hex with a prefix or a suffix is a key.
    r"|(?<![\w/.-])(?:[a-z_]{2,20}_|[A-Z]{2}|\w{0,9}key\w{0,9}-|pul-)[0-9a-f]{32,64}[\w-]*(?![\w./])"
    r"|[0-9a-f]{32}-us\d{1,2}|(?:eyJ[\w-]{8}|SG\.[\w-]{16})[\w.-]*)"
)
# Group 1 matches a run of characters that could be a key. An escape is matched apart, so that its
# letter is left out. A trailing `(` is kept, so that a function's name can be ruled out.
_TOKEN = re.compile(r"\\(?:u\w{4}|[nrt])|([A-Za-z0-9_!@#$%^*+~?./-]{8,}={0,2}\(?)")
# Matches one word of a camel-case name, or one run of digits.
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
# Matches letters that can be pronounced.
_READS_AS_A_WORD = re.compile(r"(?i)(?=.*[aeiouy])(?!.*[^aeiouyhrlnst]{3})(?!.*q[^ul])[a-z]{3,}")
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")

# Matches what only looks random: URL escapes, a time or its format, a UUID, a hash, a line number.
_PLAIN_PARTS = re.compile(
    r"%(?:25)*[0-9A-Fa-f]{2}|(?:%[A-Za-z][_T-]?){3,}|\d{4}-?\d\d-?\d\dT\d+Z?|#L\d+(?:-L\d+)?"
    r"|(?<![A-Za-z0-9])(?:(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3})|0x[0-9a-fA-F]+|[0-9a-f]{6,}"
    r"|[0-9A-F]{6,})(?![A-Za-z0-9])"
)
# Matches the start of an id that is known to be harmless, or of a test's name.
_HARMLESS_ID = re.compile(
    r"\W*(?:(?:srv)?toolu_|msg_|req_|sha\d{1,3}-|[A-Z]{1,5}_kw|GHSA-|_ZN|[Tt]est)"
)
# Matches a range of commits, such as `main..HEAD`.
_COMMIT_RANGE = re.compile(r"[\w./^~@-]*\w[\^~]?\.{2,3}[\w./^~@-]+")
# Matches text that ends with the label of an id or a hash, other than a session's id.
_ID_LABEL = re.compile(
    r"(?:(?<![A-Za-z])(?i:(?<!session.)id|sha\d*|hash)|(?<=[a-z])(?<!ession)I[dD])"
    r"""[\\"']*[ :=]+[\\"']*\Z"""
)


def find(text: str, _lower: str) -> Iterator[Span]:
    """Yield the spans of private keys, of keys in a known format, and of random-looking words."""
    if "-----BEGIN" in text:
        for key in _PRIVATE_KEY.finditer(text):
            yield key.span()
    # Most texts have no secret, and `findall` shows that faster than `finditer` does.
    if not any(map(_find_in_token, _TOKEN.findall(text))):
        return
    for token in _TOKEN.finditer(text):
        offset = token.start()
        for start, end in _find_in_token(token[1] or ""):
            is_labelled_id = start == 0 and _ID_LABEL.search(text, max(0, offset - 40), offset)
            if not is_labelled_id or _ISSUED.match(token[0]):
                yield offset + start, offset + end


def could_be_a_key(value: str) -> bool:
    """Tell whether a value mixes letters and digits, and is long enough to be a key.

    This is weak evidence, which counts only when the value's name also suggests a secret.
    """
    is_mixed = value.isalnum() and not (value.isalpha() or value.isdecimal())
    if not is_mixed:
        return False
    min_length = 16 if _HEX.fullmatch(value) else 7
    return len(value) >= min_length


@lru_cache(maxsize=16384)
def _find_in_token(token: str) -> list[Span]:
    """Return the spans, within one token, of the parts that look like keys."""
    if token.isalpha() and token[1:].islower():
        return []
    if issued := [key.span() for key in _ISSUED.finditer(token)]:
        return issued
    if token.endswith("(") or _HARMLESS_ID.match(token):
        return []
    token = token.rstrip(".")
    if ".." in token and _COMMIT_RANGE.fullmatch(token):
        sides = re.finditer(r"(?:[^.]|(?<!\.)\.(?!\.))+", token)
        has_a_key = any(_find_in_token(side[0].rstrip("^~")) for side in sides)
        return [(0, len(token))] if has_a_key else []
    if "/" not in token or _is_base64(token):
        return [(0, len(token))] if _looks_generated(token) else []
    # The names in a path are short, or are words, so only a query or a long name can be a key.
    candidates = re.finditer(r"(?<=\?)[^/]+$|[^/.?]{32,}", token)
    return [candidate.span() for candidate in candidates if _looks_generated(candidate[0])]


def _is_base64(token: str) -> bool:
    """Tell whether a token with slashes is base64, and not a path with readable names in it."""
    names = (name.replace("-", "").replace("_", "") for name in token.split("/"))
    readable_count = sum(name.isalpha() and name[1:].islower() and len(name) > 2 for name in names)
    return readable_count < min(len(token) // 16, 2) and "." not in token and "-" not in token


def _looks_generated(token: str) -> bool:
    """Tell whether a token looks randomly generated.

    A name is made of words, while a key keeps changing from one kind of character to another.
    """
    parts = re.split(r"[._-]", _PLAIN_PARTS.sub("", token))
    is_one_case = token in (token.lower(), token.upper())
    if is_one_case or len(parts) > 5:
        # Folders, branches and hosts have such names, so only the longest part is judged.
        pieces = _PIECE.findall(max(parts, key=len))
    else:
        pieces = _PIECE.findall(" ".join(parts))
    size = sum(map(len, pieces))
    number_count = sum(piece.isdecimal() for piece in pieces)
    readable_size = sum(len(piece) - 2 for piece in pieces if _READS_AS_A_WORD.fullmatch(piece))
    if is_one_case:
        min_numbers = 3 if readable_size else 2
        return size >= 12 and min_numbers <= number_count < len(pieces)
    if number_count:
        symbol_count = len(re.findall(r"[!#$%*?@]", token))
        is_mixed = size + symbol_count >= 8 and size <= 4 * len(pieces)
    else:
        max_piece_size = 3.2 if size >= 20 else 2.6
        is_mixed = 12 <= size <= max_piece_size * len(pieces)
    return is_mixed and len(pieces) >= 4 and 3 * readable_size < size
