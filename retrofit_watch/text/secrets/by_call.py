"""Tells by its command or its path that a call deals in secrets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text import shell, shell_words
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
    **dict.fromkeys(("export -p", "declare -p", "declare -x"), r"{}\s*(?:$|[|;&)])"),
    **dict.fromkeys(("config:get", "heroku config", "terraform output", "doppler"), _ALONE),
    **dict.fromkeys(("op read", "op item", "bw get", "pass show", "gopass", "lpass"), _ALONE),
    **dict.fromkeys(("openssl rand", "pwgen", "sops"), _ALONE),
    **dict.fromkeys(("gpg ", "base64 ", "openssl "), r"{}(?:\S{1,99} ){0,6}?-(?:d|-decode)\b"),
}
# Code that handles secrets has none to show, though it may print one when it is run.
_SOURCE_FILE = re.compile(
    r"\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|cs|c|h|cpp|php|vue|md|sh|ps1)(?::\S*)?$"
)
_ONLY_USES = ("source", ".", "cd", "pushd", "ls", "test", "[", "rm", "cp", "mv", "mkdir", "chmod")
_GIVES_A_SECRET = re.compile(r"-[Hiu]|--(?:header|data.*|env-file|cert|.*(?:key|token|password).*)")
_SHOWS_A_SECRET = re.compile(r"--(?:\w+-)?(?:show|reveal|decrypt|print|decode)")
_TAKES_PROSE = ("cat", "tee", "git", "gh")  # in a here-document


def deals_in_secrets(given: str, is_a_command: bool) -> bool:
    """Tell whether a command, or else a file's path or a tool's name, speaks of secrets."""
    if not _says_so(given[: shell.MAX_CHARS]):
        return False
    if not is_a_command:
        return not _SOURCE_FILE.search(given)
    bare = shell_words.without_messages(given)
    segments = shell.scan(bare)[0]
    told = [" ".join(_telling_words(each)) for each in segments]
    told += re.findall(r"(?<![<\w])< *(\S+)", bare)
    if "<<" in bare and not any(each.words[0] in _TAKES_PROSE for each in segments if each.words):
        told.append(bare.partition("<<")[2])
    prints_a_variable = any(_only_says(e) and "$" in "".join(e.words) for e in segments)
    if prints_a_variable:
        told += (" ".join(e.words) for e in segments if e.words[:1] in (["source"], ["."]))
    return any(map(_says_so, told))


def written_by(command: str) -> Iterator[str]:
    """Yield the texts that a command puts in a secret file, or pipes into a store of secrets."""
    segments = shell.segments(command) if _says_so(command[: shell.MAX_CHARS]) else []
    for each, following in zip(segments, [*segments[1:], None]):
        is_piped = following and following.piped and _says_so(" ".join(following.words))
        if is_piped or any(deals_in_secrets(file, is_a_command=False) for file in each.outputs):
            if _only_says(each):
                yield from (word for word in each.words[1:] if word[:1] not in "-%")
            elif document := re.search(r"""<<-? *['"]?(\w+).*\n((?s:.*?))\n\s*\1\b""", command):
                yield document[2]


def _says_so(text: str) -> bool:
    lower = text.lower()
    found = filter(lower.__contains__, _CLUES)
    return any(re.search(_CLUES[each].replace("{}", re.escape(each)), lower) for each in found)


def _only_says(segment: Segment) -> bool:
    return segment.words[:1] in (["echo"], ["printf"])


def _telling_words(segment: Segment) -> Iterator[str]:
    """Yield what says what is printed. A secret that a command only uses is not."""
    if not segment.words:
        yield from segment.prefix[-1:] if segment.prefix[-1:] == ["env"] else ()
    elif _only_says(segment):
        yield from re.findall(r"\$\{?(\w+)", " ".join(segment.words))
    elif segment.program not in _ONLY_USES:
        is_run = shell_words.unwrapped(segment).program
        for before, word in zip(["", *segment.words], segment.words):
            is_a_body = before == "-d" and segment.program == "curl"
            is_given = _GIVES_A_SECRET.fullmatch(before) and segment.program != "grep"
            if word.startswith("--") and not _SHOWS_A_SECRET.match(word):
                name, _, value = word.partition("=")
                yield "" if _GIVES_A_SECRET.fullmatch(name) else value
            elif _SOURCE_FILE.search(word):
                yield word.rpartition("/")[2] * (word == is_run and "test" not in word)
            elif not (is_a_body or is_given or (word[:1] == "$" and "FILE" not in word)):
                yield word
