"""Finds secrets in the places where a protocol or a program takes them without a name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from retrofit_watch.text.secrets import values
from retrofit_watch.text.secrets.values import GAP, Span


class SecretPlace(NamedTuple):
    """A place in a URL, a header or a command where a secret goes."""

    words: str  # space-separated clues, one of which is in every match; far faster to look for
    pattern: str  # a case-insensitive pattern whose only group is the secret


# Matches any text up to the end of the current shell command.
_SAME_COMMAND = r"(?:\\\n|[^\n;&|]){0,300}?"
_UNQUOTED = r"""(?:[^\s"'\\]|\\(?![nrt"'\\\n])){1,200}"""
# Matches one shell argument, quoted or not, as a group.
_WORD = rf"""("[^"\n]{{1,200}}"|'[^'\n]{{1,200}}'|(?![<|;&-]){_UNQUOTED})"""


def _build_argument_place(programs: str, lead: str, secret: str = _WORD) -> SecretPlace:
    """Build the place of a password that one of the space-separated programs takes after `lead`.

    A space in the pattern `lead` matches any gap between two arguments.
    """
    program = rf"(?<![\w-])(?:{'|'.join(programs.split())})[\w.-]{{0,12}}(?=\s)"
    return SecretPlace(
        programs, rf"{program}{_SAME_COMMAND}\s(?-i:{lead.replace(' ', GAP)}){secret}"
    )


PLACES = (
    SecretPlace("://", r"://[^\s:/]{0,200}:(?!\d{1,5}(?:/|\s))([^\s\"]{1,200})(?=@[\w\[])"),
    SecretPlace("://", r"://([\w-]{20,200})(?=@)"),
    SecretPlace("oracle:", r"\boracle:\w{1,10}:\w{1,60}/([^\s@]{1,200})@"),
    SecretPlace("@tcp( @unix( @(", r"(?<=\w):([^\s:\"']{1,200})@(?:tcp|unix)?\("),
    SecretPlace(
        "hooks.slack /api/webhooks/",
        r"(?:hooks\.slack\.com/services/|discord\w{0,3}\.com/api/webhooks/)([\w/-]+)",
    ),
    SecretPlace(
        "authorization",
        # After a scheme comes a credential. With no scheme, a plain word starts a sentence.
        r"""authorization["']?[ \t]{0,4}[:=][ \t]{0,4}["']?"""
        r"""(?:(?:bearer|token|basic|bot|(?:api)?key|negotiate|ntlm|ssws)[ \t]{1,4}"""
        r"""|(?:[a-z]{3,12}[ \t]{1,4})?(?!(?-i:[A-Za-z][a-z]{0,13})(?:[\s"'\\<.,;)]|$)))"""
        r"""([^\s"'\\<]{4,})""",
    ),
    SecretPlace(
        "bearer", r"\bbearer[ \t]{1,4}(?![a-z]{1,14}(?:=|(?![\w~+/=-]|\.\w)))([\w.~+/=-]{6,})"
    ),
    SecretPlace("basic", r"\bbasic[ \t]{1,4}(?=[a-z0-9+/]{0,64}[0-9+=])([a-z0-9+/]{12,}={0,2})"),
    # This is a line of a `.env` file, as grep prints it.
    SecretPlace(".env", r"\.env(?:\.(?!example)\w+)?[:-](?:\d+[:-])?(?:export )?\w+=(\S+)"),
    SecretPlace("cookie:", r"""\bcookie:[ \t]{0,4}(?=[\w.-]{1,60}=)([^\n"']+)"""),
    SecretPlace(
        "identified",
        # SQL has it in capitals, at the start of a line, or after a user. A sentence does not.
        r"""(?:(?=(?-i:IDENTIFIED))|(?<![^\n])[ \t]{0,40}|(?:user|grant|@)[^\n]{1,200}?)"""
        r"""\bidentified (?:with \w{1,40} )?by ('[^'\n]{1,200}'|"[^"\n]{1,200}")""",
    ),
    _build_argument_place(
        "curl http xh",
        r"""(?:-[a-zA-Z]{0,6}[uUa]|--(?:proxy-)?user|--auth)(?: |=)?["']?[^\s:"']{0,100}:(?!//)""",
        f"({_UNQUOTED})",
    ),
    _build_argument_place("mysql mariadb 7z rar unrar", "-p"),
    _build_argument_place(
        "login mongo cqlsh twine unlock-keychain create-keychain iscsiadm", "-p(?: |=)"
    ),
    SecretPlace("sshpass", rf"\bsshpass{GAP}-p(?:{GAP})?{_WORD}"),
    _build_argument_place("sqlcmd bcp isql zip unzip mosquitto_ ipmitool", "-P(?: )?"),
    _build_argument_place("redis-cli valkey-cli", "(?:-a|AUTH|auth) "),
    _build_argument_place("ldap add-generic-password add-internet-password", "-w "),
    _build_argument_place("ssh-keygen", "-[NP] "),
    _build_argument_place("openssl", r"(?:-k |-pass\w{0,4} pass:)"),
    _build_argument_place(
        "smbclient rpcclient", r"""(?:-U |--user=)["']?[^\s%]{1,100}%""", f"({_UNQUOTED})"
    ),
    _build_argument_place("lftp", r"-u [^\s,]{1,100},"),
    _build_argument_place("sqlplus expdp impdp", r"\w{1,60}/", r"([^\s@/]+)(?=[@\s]|$)"),
    _build_argument_place(
        "htpasswd", r"-(?:\w{0,5}(?:nb|bn)\w{0,5}|\w{0,5}b\w{0,5} \S{1,200}) \S{1,200} "
    ),
    _build_argument_place("rabbitmqctl", r"(?:add_user|change_password) \S{1,100} "),
    _build_argument_place("secret", r"set \w{1,100} (?:-b|--body)(?: |=)"),
    _build_argument_place("convertto-securestring", "(?:-String )?"),
    SecretPlace(
        "-stdin sudo chpasswd --with-token",
        rf"""\b(?:echo|printf)(?: -n| ["']?%s["']?)?{GAP}{_WORD}(?=[ \t]{{0,4}}\|{_SAME_COMMAND}"""
        r"(?:--password-stdin|--with-token|sudo (?-i:-S)|chpasswd))",
    ),
)
_PATTERNS_BY_WORD: dict[str, list[str]] = {}
for _place in PLACES:
    for _word in _place.words.split():
        _PATTERNS_BY_WORD.setdefault(_word, []).append(_place.pattern)


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of the secrets in any of the `PLACES`, without their quotes."""
    patterns: set[str] = set()
    for word in _PATTERNS_BY_WORD:
        if word in lower:
            patterns.update(_PATTERNS_BY_WORD[word])
    for pattern in patterns:
        for match in _compile(pattern).finditer(text):
            secret = match[1]
            start, end = match.span(1)
            if secret[0] in "\"'" and secret[0] == secret[-1]:
                start += 1
                end -= 1
            if not values.is_a_stand_in(text[start:end]):
                yield start, end


@cache  # Most patterns are never needed, and compiling them all would delay every command.
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)
