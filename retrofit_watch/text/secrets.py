"""The shapes of secrets: the one table that `masking` works from.

A match's first group stays, and the rest of it is the secret. Every pattern runs in time linear in
the text: a repeat is bounded, or begins only at the start of the run that it consumes.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple


class Shape(NamedTuple):
    name: str
    words: str  # each match holds one of these; looking for them is far faster than the pattern
    pattern: str  # case-blind
    is_harmless: Callable[[re.Match[str]], bool] | None = None


_GAP = r"(?:[ \t]|\\\r?\n){1,80}"  # between two words of a command, on one line or two
_SAME_COMMAND = r"(?:\\\n|[^\n;&|]){0,300}?"
_WORD = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'<|;&-][^\s]{0,200})"""
_QUOTED = r"""\\"[^"\n]{1,4000}\\"|"(?:[^"\\\n]|\\.){1,4000}"|'[^'\n]{1,4000}'"""
_VALUE = rf"""(?:{_QUOTED}|\\?["']?[^\s"'&;]+)"""

_NAME_WORDS = "secret token pass senha auth sig key credential pwd _pat -pat dsn"
_STRONG_WORDS = "pass secret token senha key"
_STRONG_NAME = r"(?:passw(?:or)?d|passphrase|secret|token|senha|(?:api|access|private)[_-]?key)"
# `DB_PASSWORD_STAGING` is a secret too; `PASSWORD_FILE` and `TOKEN_URL` say where one is.
_ABOUT_ONE = (
    "file|path|dir|ur[il]|name|ids?\\b|type|ttl|len|expir|limit|count|min|max|policy|reset|field"
    "|usage|budget|required|enabled|stdin|endpoint|ref|arn|provider|error|input|env|header"
)
_NAME = (
    rf"(?:(?:passw(?:or)?d|(?-i:SECRET|TOKEN|_KEY))(?:[_-](?!{_ABOUT_ONE})[a-z0-9]{{1,20}}){{1,3}}"
    r"|(?:secret(?:[_-]?(?:access|key))*(?:_base)?|token|passw(?:or)?d|passphrase|senha"
    r"|(?<![a-z])(?:pass|auth|sig)|(?:(?<=;)|[_-])pwd|[_-](?:key|pat|dsn)|credentials?"
    r"|(?:api|access|private|account)key)(?:_?\d{1,3}|_(?:value|prod|dev|staging))?)"
)


_PREFIXES = (
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- "
    "gldt- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- dop_v1_ shpat_ shpss_ pypi-Ag AIza ya29. "
    "GOCSPX- hvs. dckr_pat_ lin_api_ sntrys_ glsa_ tskey- PMAK- NRAK- AGE-SECRET-KEY-"
)


def _with_a_prefix() -> str:
    return rf"()(?<![a-z0-9])(?-i:{'|'.join(map(re.escape, _PREFIXES.split()))})[\w-]{{12,}}"


def _argument(programs: str, lead: str, secret: str = _WORD) -> Shape:
    """A password that one of these programs takes after `lead`, in which a space is any gap."""
    names = "|".join(programs.split())
    program = rf"(?<![\w-])(?:{names})[\w.-]{{0,12}}(?=\s)"
    before = rf"{program}{_SAME_COMMAND}\s(?-i:{lead.replace(' ', _GAP)})"
    return Shape(f"{programs.split()[0]} {lead}", programs, f"({before}){secret}")


def _reports(match: re.Match[str]) -> bool:
    """`invalid token: expired at noon` and `--- PASS: TestX` report; they assign nothing."""
    name, link, value = (
        match["name"],
        match["link"].strip(),
        match.string[match.end(1) : match.end()],
    )
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() :][:1]
    if value[0] in "\\\"'":
        return False
    if (link in (":", "':") and before in ("/", "\\")) or (link == "':" and before == "."):
        return True  # the end of a path, in an error
    if link != ":":
        return False
    if (
        name == "pass"
        and match.string[max(0, match.start() - 2) : match.start()].rstrip(" ").isalpha()
    ):
        return True  # as in "the tests pass: …"
    is_a_word = value.isalpha() and len(value) < 12
    return (
        name == "PASS"
        or value in _TYPES
        or (after == " " and is_a_word and "pass" not in name.lower())
    )


def _is_prose(match: re.Match[str]) -> bool:
    return match.string[match.end(1) : match.end()].rstrip(".,:") in _AFTER_A_FLAG


_TYPES = frozenset(
    f"{each}{end}" for each in ("str", "string", "String") for end in ("", ",", ")", "):")
)
_AFTER_A_FLAG = frozenset("is or and to flag option must requires required string".split())  # noqa: SIM905

SHAPES = (
    # By their own form.
    Shape(
        "private key",
        "-----begin",
        r"(?s)()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r".*?(?:-----END [A-Z ]{0,50}-----|\Z)",
    ),
    Shape("token with a prefix", _PREFIXES.lower(), _with_a_prefix()),
    Shape(
        "key of a model API", "sk-", r"()(?<![a-z0-9])sk-(?-i:(?=[\w-]{0,40}[A-Z0-9]))[\w-]{16,}"
    ),
    Shape(
        "token of letters", "npm_ hf_ gsk_ sbp_", r"()(?<![a-z0-9])(?:npm|hf|gsk|sbp)_[a-z0-9]{20,}"
    ),
    Shape("AWS key id", "akia asia", r"()(?<![a-z0-9])(?-i:(?:AKIA|ASIA)[A-Z0-9]{16})"),
    Shape("token with dots", "eyj sg.", r"()(?<![a-z0-9])(?-i:eyJ[\w-]{8}|SG\.[\w-]{16})[\w.-]*"),
    # In a request.
    Shape(
        "authorization header",
        "authorization",
        r"""(authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:[a-z]{3,12}[ \t]{1,4})?)"""
        r"""(?!(?:bearer|basic|token)\s)[^\s"'\\]{4,}""",
    ),
    Shape(
        "bearer", "bearer", r"(\bbearer[ \t]{1,4})(?![a-z]{1,14}(?![\w~+/=-]|\.\w))[\w.~+/=-]{6,}"
    ),
    Shape("basic", "basic", r"(\bbasic[ \t]{1,4})(?=[a-z0-9+/]{0,64}[0-9+=])[a-z0-9+/]{12,}={0,2}"),
    Shape("cookie", "cookie:", r"""(\b(?:set-)?cookie:[ \t]{0,4})(?=[\w.-]{1,60}=)[^\n"']+"""),
    Shape(
        "password in a URL",
        "://",
        r"(://[^\s:/]{0,200}:)(?!\d{1,5}(?:/|\s))[^\s]{1,200}(?=@[\w\[])",
    ),
    Shape("token in a URL", "://", r"(://)[\w-]{20,200}(?=@)"),
    Shape(
        "webhook",
        "hooks.slack /api/webhooks/",
        r"(hooks\.slack\.com/services/|discord\w{0,3}\.com/api/webhooks/)[\w/-]+",
    ),
    # As a program's argument.
    _argument(
        "curl http xh",
        r"""(?:-[a-zA-Z]{0,6}[uUa]|--(?:proxy-)?user|--auth)(?: |=)?["']?[^\s:"']{0,100}:(?!//)""",
        r"""[^\s"']+""",
    ),
    _argument("mysql mariadb 7z rar unrar", "-p"),
    _argument("login mongo cqlsh twine unlock-keychain create-keychain iscsiadm", "-p(?: |=)"),
    Shape("sshpass", "sshpass", rf"(\bsshpass{_GAP}-p(?:{_GAP})?){_WORD}"),
    _argument("sqlcmd bcp isql zip unzip mosquitto_ ipmitool", "-P(?: )?"),
    _argument("redis-cli valkey-cli", "(?:-a|AUTH|auth) "),
    _argument("ldap add-generic-password add-internet-password", "-w "),
    _argument("ssh-keygen", "-[NP] "),
    _argument("openssl", r"(?:-k |-pass\w{0,4} pass:)"),
    _argument("smbclient rpcclient", r"""(?:-U |--user=)["']?[^\s%]{1,100}%""", r"""[^\s"']+"""),
    _argument("lftp", r"-u [^\s,]{1,100},"),
    _argument("sqlplus expdp impdp", r"\w{1,60}/", r"[^\s@/]+(?=[@\s]|$)"),
    _argument(
        "htpasswd",
        r"-(?:\w{0,5}(?:nb|bn)\w{0,5}|\w{0,5}b\w{0,5} \S{1,200}) \S{1,200} ",
    ),
    _argument("rabbitmqctl", r"(?:add_user|change_password) \S{1,100} "),
    _argument("secret", r"set \w{1,100} (?:-b|--body)(?: |=)"),
    _argument("convertto-securestring", "(?:-String )?"),
    Shape(
        "piped in",
        "-stdin sudo chpasswd --with-token",
        rf"""(\b(?:echo|printf)(?: -n| ["']?%s["']?)?{_GAP}){_WORD}"""
        rf"(?=[ \t]{{0,4}}\|{_SAME_COMMAND}"
        r"(?:--password-stdin|--with-token|sudo (?-i:-S)|chpasswd))",
    ),
    Shape(
        "flag that names it",
        "pass token secret -key pwd",
        r"((?<![\w-])--?[a-z-]{0,30}(?:pass(?:word|wd|phrase)|(?:-|store|key|require)pass|[a-z]-pwd"
        rf"|token|secret|(?:api|secret|access|private|account|license)-key){_GAP})(?!-){_VALUE}",
        _is_prose,
    ),
    # Assigned to a name.
    Shape(
        "SQL password",
        "password",
        r"(\bpassword[ \t]{1,4})'[^'\n]{1,200}'"
        r"(?=[ \t]{0,9}(?:[;\"\n]|$|valid|login|create|super|no))",
    ),
    Shape(
        "SQL identified by",
        "identified",
        r"""(\bidentified (?:with \w{1,40} )?by )(?:'[^'\n]{1,200}'|"[^"\n]{1,200}")""",
    ),
    Shape(
        "netrc", "password", r"(\blogin\s{1,9}\S{1,100}\s{1,9}password[ \t]{1,9})\S{1,200}(?=\n|\Z)"
    ),
    Shape("XML element", "</", rf"(<[\w:.-]{{0,30}}{_STRONG_NAME}>)[^<\n]{{1,400}}(?=</)"),
    Shape(
        "name, then value",  # a Kubernetes `env` item, or a setting in JSON or XML
        "value",
        rf"""(\b(?:name|key)["']?[:=] ?["']?[\w-]{{0,60}}(?:{_STRONG_NAME}|_key)\w{{0,30}}["']?,?"""
        rf"""\s{{1,60}}["']?value["']?[:=] ?){_VALUE}""",
    ),
    Shape(
        "argument of a setter",
        _STRONG_WORDS,
        r"""((?:\b(?:define|setenv|putenv|setdefault|setProperty)\(["'][\w.]{0,40}"""
        rf"""{_STRONG_NAME}["'], ?(?=["'])|\b(?:setx|setenv|(?-i:ENV)|set -[gxU]{{1,3}}"""
        rf"|config(?:ure)? set) \S{{0,80}}{_STRONG_NAME} (?!=))){_VALUE}",
    ),
    Shape(
        "typed assignment",
        _STRONG_WORDS,
        rf"({_STRONG_NAME}(?::[ ]?| )&?str(?:ing)? ?= ?)(?:{_QUOTED})",
    ),
    Shape(
        "assignment",
        _NAME_WORDS,
        rf"""((?P<name>{_NAME})(?P<link>\\?["']?\]?[ \t]{{0,40}}(?::=|=>|\?=|[:=])[ \t]{{0,40}}))"""
        rf"(?![=:]){_VALUE}",
        _reports,
    ),
)
