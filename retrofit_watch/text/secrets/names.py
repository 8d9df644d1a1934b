"""What the name of a variable, a field or a flag says of its value."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache


class NameHint(Enum):
    PASSWORD = "password"  # a person may have chosen it, so it can be any word or number
    SECRET = "secret"
    MAYBE = "maybe"  # as `key` does: the value must look the part too
    NOTHING = "nothing"

    @property
    def is_sure(self) -> bool:
        return self in (NameHint.PASSWORD, NameHint.SECRET)


# A name that says anything has one of these in it.
MAIN_STEMS = ("pass", "pw", "senha", "secret", "token", "key")
# People choose no value of the others, so those are known by their look wherever they recur.
STEMS = (
    *(*MAIN_STEMS, "cred", "_pat", "dsn", "auth", "sig", "sid", "access"),
    *("salt", "pepper", "hmac", "mnemonic", "psk", "otp", "cookie"),
)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\.")
_MEANINGS = (  # of one word, which may have others glued to its front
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
_KIND_OF_KEY = re.compile(
    r"(?:api|access|secret|private|account|license|signing|encryption|master|app|auth)[_.-]?key$"
    r"|(?-i:_KEY(?:$|_)|_AUTH$|^_auth$)",
    re.IGNORECASE,
)
# `DB_PASSWORD_STAGING` is a secret too; `PASSWORD_FILE` and `token.py` say where one is.
_ABOUT_ONE = re.compile(
    r"file|path|dir|ur[il]|name|ids?$|type|ttl|len|expir|limit|count|min|max|policy|reset|field|rate"
    r"|usage|budget|required|enabled|stdin|endpoint|ref|arn|provider|error|input|env|header|\."
)


@lru_cache(maxsize=4096)
def says(name: str) -> NameHint:
    """By the last word of it that says anything, and by the words after that."""
    words = [each.lower() for each in _WORD.findall(name.strip("."))]
    for index in reversed(range(len(words))):
        meaning = next((each for each, word in _MEANINGS if word.fullmatch(words[index])), None)
        if meaning is NameHint.MAYBE and _KIND_OF_KEY.search(name):
            meaning = NameHint.SECRET
        if meaning:
            rest = words[index + 1 :]
            if any(map(_ABOUT_ONE.match, rest)):
                return NameHint.NOTHING
            return (
                meaning
                if not rest or name.isupper() or meaning is NameHint.PASSWORD
                else NameHint.MAYBE
            )
    return NameHint.NOTHING


def is_one(word: str) -> bool:
    """Tell whether a word is itself the name of a secret, as in a list of them."""
    return says(word).is_sure and word.replace("_", "").replace("-", "").isalpha()
