"""Tells from a call's command or path whether the call deals in secrets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from retrofit_watch.text import shell, shell_words
from retrofit_watch.text.shell import Segment

# Matches a clue that is not the end of a longer word or path.
_ALONE = r"(?<![\w./-]){}"
# Maps each clue, which is quick to look for, to the pattern that confirms it. `{}` is the clue.
_CLUES = {
    **dict.fromkeys(("passw", "passphrase", "senha", "secret", "credential", "creds"), "{}"),
    **dict.fromkeys(("vault", "decrypt", "connectionstring", "connection-string"), "{}"),
    "token": r"{}(?!s|iz|.?usage|.?count)",
    "key": r"(?:[_.-]|api|access|private|master){}s?(?![a-z])| {}s |{}(?:chain|ring|store)",
    **dict.fromkeys(("_pass", "_pw", "_dsn", "database_url", ".pem", "/shadow"), r"{}\b"),
    # These name files that hold secrets.
    ".env": r"{}(?:rc)?(?![a-z]|\.(?:example|sample|template))",
    "id_": r"{}(?:rsa|ecdsa|ed25519)(?!\.pub)",
    **dict.fromkeys((".pgpass", ".netrc", ".npmrc", ".pypirc", ".my.cnf", "auth.json"), "{}"),
    **dict.fromkeys((".tfvars", ".tfstate", ".kube/config", ".docker/config"), "{}"),
    # These dump settings, read a password manager, make random keys, or decode.
    "env": r"print{}\b|/{}iron\b|(?<![\w./-]){}\s*(?:$|[|;&)])",
    **dict.fromkeys(("export -p", "declare -p", "declare -x"), r"{}\s*(?:$|[|;&)])"),
    **dict.fromkeys(("config:get", "heroku config", "terraform output", "doppler"), _ALONE),
    **dict.fromkeys(("op read", "op item", "bw get", "pass show", "gopass", "lpass"), _ALONE),
    **dict.fromkeys(("openssl rand", "pwgen", "sops"), _ALONE),
    **dict.fromkeys(("gpg ", "base64 ", "openssl "), r"{}(?:\S{1,99} ){0,6}?-(?:d|-decode)\b"),
}
# Source code that handles secrets contains none, though it may print one when it is run.
_SOURCE_FILE = re.compile(
    r"\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|cs|c|h|cpp|php|vue|md|sh|ps1)(?::\S*)?$"
)
# These programs use a file without printing its contents.
_ONLY_USES = ("source", ".", "cd", "pushd", "ls", "test", "[", "rm", "cp", "mv", "mkdir", "chmod")
# Matches a flag that passes a secret to a program.
_GIVES_A_SECRET = re.compile(r"-[Hiu]|--(?:header|data.*|env-file|cert|.*(?:key|token|password).*)")
# Matches a flag that makes a program print a secret.
_SHOWS_A_SECRET = re.compile(r"--(?:\w+-)?(?:show|reveal|decrypt|print|decode)")
# A here-document that is given to one of these programs is taken to be prose.
_TAKES_PROSE = ("cat", "tee", "git", "gh")


def deals_in_secrets(given: str, is_a_command: bool) -> bool:
    """Tell whether a command, or else a file's path or a tool's name, suggests secret output."""
    if not _has_clue(given[: shell.MAX_CHARS]):
        return False
    if not is_a_command:
        return not _SOURCE_FILE.search(given)
    command = shell_words.without_messages(given)
    segments, _ = shell.scan(command)
    texts = [" ".join(_find_output_hints(segment)) for segment in segments]
    input_files = re.findall(r"(?<![<\w])< *(\S+)", command)
    texts += input_files
    takes_prose = any(segment.program in _TAKES_PROSE for segment in segments if segment.words)
    if "<<" in command and not takes_prose:
        texts.append(command.partition("<<")[2])
    if any(_is_echo(segment) and "$" in "".join(segment.words) for segment in segments):
        # The variable that is printed may come from a file that the command sources.
        for segment in segments:
            if segment.words and segment.program in ("source", "."):
                texts.append(" ".join(segment.words))
    return any(_has_clue(text) for text in texts)


def find_written_secrets(command: str) -> Iterator[str]:
    """Yield the texts that a command puts in a secret file, or pipes into a store of secrets."""
    if not _has_clue(command[: shell.MAX_CHARS]):
        return
    segments = shell.segments(command)
    for segment, following in zip(segments, [*segments[1:], None]):
        is_piped_to_store = following and following.piped and _has_clue(" ".join(following.words))
        if not is_piped_to_store and not any(
            deals_in_secrets(file, is_a_command=False) for file in segment.outputs
        ):
            continue
        if _is_echo(segment):
            yield from (word for word in segment.words[1:] if word[:1] not in "-%")
        elif heredoc := re.search(r"""<<-? *['"]?(\w+).*\n((?s:.*?))\n\s*\1\b""", command):
            yield heredoc[2]


@lru_cache(maxsize=1024)  # agents repeat their commands and paths, and each is asked about twice
def _has_clue(text: str) -> bool:
    """Tell whether the text names a secret, a secret file, or a program that prints secrets."""
    lower = text.lower()
    for clue, pattern in _CLUES.items():
        if clue in lower and re.search(pattern.replace("{}", re.escape(clue)), lower):
            return True
    return False


def _is_echo(segment: Segment) -> bool:
    """Tell whether the segment runs `echo` or `printf`."""
    return bool(segment.words) and segment.program in ("echo", "printf")


def _find_output_hints(segment: Segment) -> Iterator[str]:
    """Yield the words that suggest what a segment prints, skipping secrets that it only uses."""
    if not segment.words:
        if segment.prefix and segment.prefix[-1] == "env":
            yield "env"
        return
    if _is_echo(segment):
        variable_names = re.findall(r"\$\{?(\w+)", " ".join(segment.words))
        yield from variable_names
        return
    if segment.program in _ONLY_USES:
        return
    program = shell_words.unwrap_launcher(segment).program
    for previous, word in zip(["", *segment.words], segment.words):
        if word.startswith("--") and not _SHOWS_A_SECRET.match(word):
            flag, _, value = word.partition("=")
            yield "" if _GIVES_A_SECRET.fullmatch(flag) else value
        elif _SOURCE_FILE.search(word):
            is_script_being_run = word == program and "test" not in word
            yield word.rpartition("/")[2] if is_script_being_run else ""
        else:
            is_request_body = previous == "-d" and program == "curl"
            is_passed_in = _GIVES_A_SECRET.fullmatch(previous) and program != "grep"
            is_variable = word.startswith("$") and "FILE" not in word
            if not (is_request_body or is_passed_in or is_variable):
                yield word
