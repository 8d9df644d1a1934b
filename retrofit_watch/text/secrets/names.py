"""Judges from the name of a variable, a field or a flag whether its value is a secret."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache


class NameHint(Enum):
    """What a name suggests about its value."""

    PASSWORD = "password"  # A person may have chosen the value, so it can be any word or number.
    SECRET = "secret"
    MAYBE = "maybe"  # The name is vague, like `key`, so the value must also look like a secret.
    NOTHING = "nothing"

    @property
    def is_sure(self) -> bool:
        """Whether the name alone marks its value as a secret."""
        return self in (NameHint.PASSWORD, NameHint.SECRET)


# These are the stems of the usual names for a secret.
MAIN_STEMS = ("pass", "pw", "senha", "secret", "token", "key")
# Every name that suggests a secret contains one of these stems. People do not choose the values
# that the extra stems name, so those values are recognised by their look wherever they recur.
STEMS = (
    *MAIN_STEMS,
    "cred",
    "_pat",
    "dsn",
    "auth",
    "sig",
    "sid",
    "access",
    "salt",
    "pepper",
    "hmac",
    "mnemonic",
    "psk",
    "otp",
    "cookie",
)

# Matches one word of a name, or a dot.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\.")
# Pairs each hint with the words that give it. A word may have others glued to its front.
_MEANINGS = (
    (
        NameHint.PASSWORD,
        re.compile(r".*(?:passw(?:or)?d|passphrase|passcode|senha|pwd?)|psk|mnemonic"),
    ),
    (
        NameHint.SECRET,
        re.compile(r".*(?:secret|token|(?<!by)(?<!com)pass|cred(?:ential)?s?)|pat|dsn"),
    ),
    (NameHint.SECRET, re.compile(r"salt|pepper|t?otp")),
    (NameHint.MAYBE, re.compile(r".*(?:keys?|auth|sig|signature|sid|access|hmac|cookie)")),
)
# Matches a name that makes a vague `key` or `auth` a sure secret, such as `apiKey`.
_KIND_OF_KEY = re.compile(
    r"(?:api|access|secret|private|account|license|signing|encryption|master|app|auth)[_.-]?key$"
    r"|(?-i:_KEY(?:$|_)|_AUTH$|^_auth$)",
    re.IGNORECASE,
)
# Matches a later word that makes a name only describe a secret, as in `PASSWORD_FILE` or
# `token.py`. Other words do not: `DB_PASSWORD_STAGING` is still a secret.
_ABOUT_A_SECRET = re.compile(
    r"file|path|dir|ur[il]|name|ids?$|type|ttl|len|expir|limit|count|min|max|policy|reset|field|rate"
    r"|usage|budget|required|enabled|stdin|endpoint|ref|arn|provider|error|input|env|header|\."
)


@lru_cache(maxsize=4096)
def classify_name(name: str) -> NameHint:
    """Return what a name suggests about its value.

    The last word that suggests a secret decides, and the words after it can weaken the hint.
    """
    words = [word.lower() for word in _WORD.findall(name.strip("."))]
    for index in reversed(range(len(words))):
        hint = _classify_word(words[index])
        if hint is NameHint.NOTHING:
            continue
        if hint is NameHint.MAYBE and _KIND_OF_KEY.search(name):
            hint = NameHint.SECRET
        later_words = words[index + 1 :]
        if any(map(_ABOUT_A_SECRET.match, later_words)):
            return NameHint.NOTHING
        if not later_words or name.isupper() or hint is NameHint.PASSWORD:
            return hint
        return NameHint.MAYBE
    return NameHint.NOTHING


def is_secret_name(word: str) -> bool:
    """Tell whether a word is itself the name of a secret, as in a list of such names."""
    return classify_name(word).is_sure and word.replace("_", "").replace("-", "").isalpha()


def _classify_word(word: str) -> NameHint:
    """Return what one lower-case word of a name suggests about the value."""
    for hint, pattern in _MEANINGS:
        if pattern.fullmatch(word):
            return hint
    return NameHint.NOTHING
