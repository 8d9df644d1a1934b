"""Withholds the values that a call prints, when its command or its path says that they are secret.

Such a value often has no name and no telling look, so here all that is not a message is masked.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text import shell, shell_words
from retrofit_watch.text.masking import MASK, clean
from retrofit_watch.text.secrets import by_value
from retrofit_watch.text.secrets.values import is_plain
from retrofit_watch.text.shell import Segment

_ALONE = r"(?<![\w./-]){}"
# Each clue, which is quick to look for, and what must stand around it.
_CLUES = {
    **dict.fromkeys(("passw", "passphrase", "senha", "secret", "credential", "creds"), "{}"),
    **dict.fromkeys(("vault", "decrypt", "connectionstring", "connection-string"), "{}"),
    "token": r"{}(?!s|iz|.?usage|.?count)",
    "key": r"(?:[_.-]|api|access|private|master){}s?(?![a-z])| {}s |{}(?:chain|ring|store)",
    **dict.fromkeys(("_pass", "_pw", "_dsn", "database_url", ".pem", "/shadow"), r"{}\b"),
    # Files.
    ".env": r"{}(?:rc)?(?![a-z]|\.(?:example|sample|template))",
    "id_": r"{}(?:rsa|ecdsa|ed25519)(?!\.pub)",
    **dict.fromkeys((".pgpass", ".netrc", ".npmrc", ".pypirc", ".my.cnf", "auth.json"), "{}"),
    **dict.fromkeys((".tfvars", ".tfstate", ".kube/config", ".docker/config"), "{}"),
    # A dump of settings, a password manager, a maker of random keys, or a decoder.
    "env": r"print{}\b|/{}iron\b|(?<![\w./-]){}\s*(?:$|[|;&)])",
    **dict.fromkeys(("config:get", "heroku config", "terraform output", "doppler"), _ALONE),
    **dict.fromkeys(("op read", "op item", "bw get", "pass show", "gopass", "lpass"), _ALONE),
    **dict.fromkeys(("openssl rand", "pwgen", "sops"), _ALONE),
    **dict.fromkeys(("gpg ", "base64 ", "openssl "), r"{}(?:\S{1,99} ){0,6}?-(?:d|-decode)\b"),
}
# Code that handles secrets has none to print.
_SOURCE_FILE = re.compile(
    r"\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|cs|c|h|cpp|php|vue|md)(?::\S*)?$"
)
_GIVES_A_SECRET = ("-H", "--header", "-d", "--data", "-u")  # the next word is sent, not printed
_SHOWS_A_SECRET = re.compile(r"--(?:\w+-)?(?:show|reveal|decrypt|print)")

_LINE = re.compile(r"^( *\d+[→\t]|)(.*)$", re.MULTILINE)  # with the number that a tool gives it
_SETTING = re.compile(
    r"""([\s{+-]*(?:export )?["']?([A-Za-z_][\w./-]{0,80}(?: [A-Za-z]{1,20}){0,2})["']?"""
    r"""(?:=(?!=|$)| = |: *(?=["'])|:\s+(?=\S+$)|\s{2,}(?=\S+$)))(.*?)(,?)"""
)
_OF_AN_ERROR = re.compile(r"(?i).*(?:err(?:or)?|fatal|exception|warning|message|reason|status)\w*")
_WORD = re.compile(r"""[^\s"'`()\[\]{}<>,;|]+""")
_PLAIN = re.compile(
    r"[^\w]*[^\W\d]+(?:[./:=-]+[^\W\d]+)*[.:!?=/]*"  # words, or a name made of them
    r"|\W*(?:v?\d{1,5}(?:[.:/TZ-]+\d{1,5})*[a-zZ%]{0,2}\W*)?"  # a count, a time or a version
    r"|[A-Z]{1,5}\d{1,5}[.:]?|(?:\w+:|~|\.{0,2})/.*|[\w./-]+\.[a-z]{1,5}[:\d]*"  # a code or a place
    r"|[a-z]+(?::[\w./*-]*){3,}"  # a resource, such as `arn:aws:iam::1:user/ci`
)
_NO_VALUE = re.compile(r"""["']?(?:\W*|\d{1,3}|true|false|null|\[masked])["']?""", re.IGNORECASE)


def deals_in_secrets(given: str, is_a_command: bool) -> bool:
    """Tell whether a command, or else a file's path or a tool's name, speaks of secrets."""
    if not _says_so(given[: shell.MAX_CHARS]):
        return False
    if not is_a_command:
        return not _SOURCE_FILE.search(given)
    bare = shell_words.without_messages(given)
    told = (" ".join(_telling_words(each)) for each in shell.scan(bare)[0])
    return any(map(_says_so, told))


def withheld(output: str, given: str, has_failed: bool) -> tuple[str, list[str]]:
    """Return the output with only its names and messages, and the values to hide elsewhere."""
    values: list[str] = []

    def take(value: str) -> str:
        if _NO_VALUE.fullmatch(value) or value.strip("\"'.:") in given:
            return value
        values.append(value.strip("\"'"))
        return MASK

    def of_word(word: re.Match[str]) -> str:
        return word[0] if _PLAIN.fullmatch(word[0]) else take(word[0])

    def of_line(line: re.Match[str]) -> str:
        number, text = line[1], line[2].rstrip()
        setting = _SETTING.fullmatch(text)
        if setting and not _OF_AN_ERROR.fullmatch(setting[2]):
            return number + setting[1] + take(setting[3]) + setting[4]
        if setting or _is_a_message(text.lstrip(), has_failed):
            return number + _WORD.sub(of_word, text)
        return number + text[: len(text) - len(text.lstrip())] + take(text.lstrip())

    return _LINE.sub(of_line, clean(output)), list(filter(_is_telling, values))


def _says_so(text: str) -> bool:
    lower = text.lower()
    found = filter(lower.__contains__, _CLUES)
    return any(re.search(_CLUES[each].replace("{}", re.escape(each)), lower) for each in found)


def _telling_words(segment: Segment) -> Iterator[str]:
    """Yield what says what is printed. A secret that a command only uses is not."""
    if segment.prefix[-1:] == ["env"] and not segment.words:
        yield "env"
    only_says = segment.words[:1] in (["echo"], ["printf"])
    for before, word in zip(["", *segment.words], segment.words):
        if before in _GIVES_A_SECRET and segment.program in ("curl", "wget"):
            continue
        if word.startswith("--") and word != "--decode" and not _SHOWS_A_SECRET.match(word):
            yield word.partition("=")[2]
        elif only_says:
            yield from re.findall(r"\$\{?(\w+)", word)
        elif not (word.startswith("$") or _SOURCE_FILE.search(word)):
            yield word


def _is_telling(value: str) -> bool:
    """Leave out hosts, paths and words, which are most of a `.env`."""
    is_a_word = " " not in value and not shell_words.is_path(value) and "://" not in value
    return is_a_word and by_value.is_distinctive(value) and not is_plain(value)


def _is_a_message(line: str, has_failed: bool) -> bool:
    """Tell a sentence from a value. A few small words may be a passphrase."""
    words = line.split()
    if len(words) < 2:
        return has_failed and line.rstrip(".:").isalpha() and line.istitle()
    return has_failed or not all(each.isalpha() and each.islower() for each in words)
