"""Where a protocol or a program takes a secret with no name before it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from retrofit_watch.text.secrets import values
from retrofit_watch.text.secrets.values import GAP, Span


class SecretPlace(NamedTuple):
    words: str  # each match holds one of these; looking for them is far faster than the pattern
    pattern: str  # case-blind; its one group is the secret


_SAME_COMMAND = r"(?:\\\n|[^\n;&|]){0,300}?"
_UNQUOTED = r"""(?:[^\s"'\\]|\\(?![nrt"'\\\n])){1,200}"""
_WORD = rf"""("[^"\n]{{1,200}}"|'[^'\n]{{1,200}}'|(?![<|;&-]){_UNQUOTED})"""


def _argument(programs: str, lead: str, secret: str = _WORD) -> SecretPlace:
    """A password that one of these programs takes after `lead`, in which a space is any gap."""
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
    SecretPlace(
        ".env", r"\.env(?:\.(?!example)\w+)?[:-](?:\d+[:-])?(?:export )?\w+=(\S+)"
    ),  # by grep
    SecretPlace("cookie:", r"""\bcookie:[ \t]{0,4}(?=[\w.-]{1,60}=)([^\n"']+)"""),
    SecretPlace(
        "identified",
        # SQL has it in capitals, at the start of a line, or after a user. A sentence does not.
        r"""(?:(?=(?-i:IDENTIFIED))|(?<![^\n])[ \t]{0,40}|(?:user|grant|@)[^\n]{1,200}?)"""
        r"""\bidentified (?:with \w{1,40} )?by ('[^'\n]{1,200}'|"[^"\n]{1,200}")""",
    ),
    _argument(
        "curl http xh",
        r"""(?:-[a-zA-Z]{0,6}[uUa]|--(?:proxy-)?user|--auth)(?: |=)?["']?[^\s:"']{0,100}:(?!//)""",
        f"({_UNQUOTED})",
    ),
    _argument("mysql mariadb 7z rar unrar", "-p"),
    _argument("login mongo cqlsh twine unlock-keychain create-keychain iscsiadm", "-p(?: |=)"),
    SecretPlace("sshpass", rf"\bsshpass{GAP}-p(?:{GAP})?{_WORD}"),
    _argument("sqlcmd bcp isql zip unzip mosquitto_ ipmitool", "-P(?: )?"),
    _argument("redis-cli valkey-cli", "(?:-a|AUTH|auth) "),
    _argument("ldap add-generic-password add-internet-password", "-w "),
    _argument("ssh-keygen", "-[NP] "),
    _argument("openssl", r"(?:-k |-pass\w{0,4} pass:)"),
    _argument("smbclient rpcclient", r"""(?:-U |--user=)["']?[^\s%]{1,100}%""", f"({_UNQUOTED})"),
    _argument("lftp", r"-u [^\s,]{1,100},"),
    _argument("sqlplus expdp impdp", r"\w{1,60}/", r"([^\s@/]+)(?=[@\s]|$)"),
    _argument("htpasswd", r"-(?:\w{0,5}(?:nb|bn)\w{0,5}|\w{0,5}b\w{0,5} \S{1,200}) \S{1,200} "),
    _argument("rabbitmqctl", r"(?:add_user|change_password) \S{1,100} "),
    _argument("secret", r"set \w{1,100} (?:-b|--body)(?: |=)"),
    _argument("convertto-securestring", "(?:-String )?"),
    SecretPlace(
        "-stdin sudo chpasswd --with-token",
        rf"""\b(?:echo|printf)(?: -n| ["']?%s["']?)?{GAP}{_WORD}(?=[ \t]{{0,4}}\|{_SAME_COMMAND}"""
        r"(?:--password-stdin|--with-token|sudo (?-i:-S)|chpasswd))",
    ),
)
_BY_WORD: dict[str, list[str]] = {}
for _place in PLACES:
    for _word in _place.words.split():
        _BY_WORD.setdefault(_word, []).append(_place.pattern)


def find(text: str, lower: str) -> Iterator[Span]:
    for pattern in {e for word in filter(lower.__contains__, _BY_WORD) for e in _BY_WORD[word]}:
        for match in _compiled(pattern).finditer(text):
            is_quoted = match[1][0] in "\"'" and match[1][0] == match[1][-1]
            start, end = match.start(1) + is_quoted, match.end(1) - is_quoted
            if not values.is_a_stand_in(text[start:end]):
                yield start, end


@cache  # most are never needed, and compiling all would delay every command
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)
