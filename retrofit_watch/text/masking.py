"""Makes foreign text safe to show or store: no terminal codes, no secrets, a bounded size.

Every pattern here runs in time linear in the text: a repeat is bounded, or begins only at the
start of the run that it consumes.
"""

from __future__ import annotations

import re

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
_SURROGATES = re.compile(r"[\ud800-\udfff]")

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)",
    re.DOTALL,
)
_KNOWN_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:sk-(?=[a-z]{2,8}-|[A-Za-z0-9]{16})|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_
           |glpat-|xox[a-z]-|xapp-|dop_v1_|shpat_|pypi-Ag|AIza|ya29\.)[\w-]{12,}
      | (?:npm|hf)_[A-Za-z0-9]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:eyJ[\w-]{8}|SG\.[\w-]{16})[\w.-]*
    )""",
    re.VERBOSE | re.ASCII,
)
# Programs that take a password as an argument, each with the flag that it follows.
_PASSWORD_FLAGS = (
    ("mysql", "(?-i:-p)"),
    ("mariadb", "(?-i:-p)"),
    ("mongo", "-p "),
    ("redis-cli", "-a "),
    ("login", "-p[ =]"),  # docker, podman, helm, oc, az
    ("sqlcmd", "(?-i:-P) ?"),
    ("ldap", "(?-i:-w) "),
    ("unzip", "(?-i:-P) "),
)
_SAME_COMMAND = r"(?:\\\n|[^\n;&|]){0,200}?"
_ARGUMENT = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|\S+)"""
# The first group stays and the rest of the match is the secret. Each has a word that all its
# matches hold: looking for that is a hundred times faster than a case-blind search.
_CREDENTIALS = tuple(
    (word, re.compile(pattern, re.IGNORECASE))
    for word, pattern in (
        (
            "authorization",
            r"""(authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:[a-z]{3,12}[ \t]{1,4})?)"""
            r"""(?![$<\[]|(?:bearer|basic|token)\s)[^\s"'\\]{4,}""",
        ),
        ("bearer", r"(\bbearer[ \t]{1,4})(?![a-z]{1,14}(?![\w~+/=-]|\.\w))[\w.~+/=-]{6,}"),
        ("basic", r"(\bbasic[ \t]{1,4})(?=[a-z0-9+/]{0,64}[0-9+=])[a-z0-9+/]{12,}={0,2}"),
        ("://", r"(://[^\s:/]{0,200}:)(?!\$|\d{1,5}(?:/|\s))[^\s]{1,200}(?=@[\w\[])"),
        ("://", r"(://)[\w-]{20,200}(?=@)"),
        (
            "curl",
            r"""(\bcurl\b(?:\\\n|.){0,300}?\s(?:-u|--user)[ =]?["']?[^\s:"']{0,100}:)"""
            r"""(?!\$)[^\s"']+""",
        ),
        *(
            (program, rf"(\b{program}\w{{0,10}}\b{_SAME_COMMAND}\s{flag})(?![$\s<-]){_ARGUMENT}")
            for program, flag in _PASSWORD_FLAGS
        ),
        ("password", r"(\bpassword[ \t]{1,4}')(?![$<])[^'\n]{1,200}(?='\s*(?:;|$|valid|login|\"))"),
        ("identified", r"(\bidentified (?:with \w{1,40} )?by ')[^'\n]{1,200}"),
        (
            "value",  # a Kubernetes `env` item
            r"(\bname: [\w-]{0,60}(?:password|secret|token|_key)\w{0,30}\n[ \t]{0,40}value: )"
            rf"(?![$<]){_ARGUMENT}",
        ),
        ("sshpass", r"(\bsshpass -p ?)(?![$\s])\S+"),
        ("cookie:", r"""(\b(?:set-)?cookie:[ \t]{0,4})(?=[\w.-]{1,60}=)[^\n"']+"""),
        ("hooks.slack", r"(hooks\.slack\.com/services/)[\w/]+"),
    )
)
_SECRET_WORDS = (
    *("secret", "token", "pass", "senha", "auth", "sig", "key", "credential"),
    *("pwd", "_pat", "-pat", "dsn"),
)
_SECRET_NAME = (
    r"(?:secret(?:[_-]?(?:access|key))*(?:_base)?|token|passw(?:or)?d|passphrase|senha"
    r"|(?<![a-z])(?:pass|auth|sig)|[_-](?:pwd|key|pat|dsn)|(?:api|access|private|account)key"
    r"|credentials?)"
)
# `DB_PASSWORD_STAGING` is a secret too; `PASSWORD_FILE` and `TOKEN_URL` say where one is.
_VARIANT = (
    r"(?:_(?:\d{1,3}|value|prod|dev)"
    r"|(?:(?<=password)|(?<=secret)|(?<=token)|(?<=_key))"
    r"(?-i:(?:_(?!FILE|PATH|DIR|UR[IL]|NAME|ID|TYPE|TTL|LEN|EXPIR|LIMIT|COUNT)[A-Z]{1,20}){1,3}))?"
)
_VALUE = (
    r"""\\"(?:[^"\n]{1,4000})\\"|"(?:[^"\\\n]|\\.){1,4000}"|'[^'\n]{1,4000}'"""
    r"""|\\?["']?[^\s"'&;]+"""
)
_NAMED_SECRET = re.compile(
    rf"""(?P<name>{_SECRET_NAME}{_VARIANT})"""
    rf"""(?P<link>\\?["']?\]?[ \t]{{0,40}}(?::=|=>|[:=])[ \t]{{0,40}})(?![=:])"""
    rf"""(?P<value>{_VALUE})"""
    rf"""|(?P<flag>--[a-z-]{{0,30}}(?:pass(?:word|wd|phrase)|token|secret|(?:api|secret|access)-key)"""
    rf"""(?:[ \t]{{1,4}}\\\n)?[ \t]{{1,40}})"""
    rf"""(?!-)(?P<argument>{_VALUE})""",
    re.IGNORECASE,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{24,}={0,2}")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_HEX = re.compile(r"[0-9a-f_-]+|[0-9A-F_-]+")
_NOT_A_SECRET = re.compile(r"\$[A-Z_{(]|<|\[masked|\*{3}|(?:true|false|null|none)\W*$", re.ASCII)


def safe(text: str, limit: int) -> str:
    """Cleaned, masked, and only then clipped: a secret cut in two would not be recognised."""
    return clip(mask(clean(ends(text))), limit)


def safe_line(text: str, limit: int = 200) -> str:
    """`safe`, on one line."""
    return one_line(safe(text, MAX_MASKED_CHARS), limit)


def one_line(safe_text: str, limit: int = 200) -> str:
    return clip(" ".join(safe_text.split()), limit)


def clean(text: str) -> str:
    """The text without anything that a terminal would act on."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    return _SURROGATES.sub("\ufffd", _LINE_BREAKS.sub("\n", _TERMINAL_CODES.sub("", text)))


def mask(text: str) -> str:
    text = _PRIVATE_KEY.sub(MASK, text)
    text = _KNOWN_TOKEN.sub(MASK, text)
    folded = text.casefold()
    for word, pattern in _CREDENTIALS:
        if word in folded:
            text = pattern.sub(rf"\1{MASK}", text)
    if any(map(folded.__contains__, _SECRET_WORDS)):
        text = _NAMED_SECRET.sub(_mask_named, text)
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


def _mask_named(match: re.Match[str]) -> str:
    lead = match["flag"] or match["name"] + match["link"]
    value = match["argument"] or match["value"]
    bare = value.lstrip("\\\"'")
    opening = value[: len(value) - len(bare)]
    if _NOT_A_SECRET.match(bare.rstrip("\\\"'")) or not any(map(str.isalnum, bare)):
        return match[0]
    if not opening and _is_prose(match, bare):
        return match[0]
    return lead + opening + MASK + (opening if value.endswith(opening) else "")


def _is_prose(match: re.Match[str], word: str) -> bool:
    """`invalid token: expired at noon` and `--- PASS: TestX` report; they assign nothing."""
    if match["flag"]:
        return word in ("is", "or", "and", "to", "flag", "option", "must", "requires", "required")
    if match["link"].strip() == "':" and match.string[match.start() - 1] in "/.":
        return True  # the end of a quoted path, in an error
    if match["link"].strip() != ":":
        return False
    if match["name"] == "PASS":
        return True
    goes_on = match.string[match.end() : match.end() + 1] == " "
    return goes_on and word.isalpha() and len(word) < 12 and "pass" not in match["name"].lower()


def _mask_random(match: re.Match[str]) -> str:
    run = match[0]
    if "/" not in run:
        return MASK if _looks_random(run) else run
    names = run.split("/")
    readable = sum(name.isalpha() and name[1:].islower() and len(name) > 2 for name in names)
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
