"""Withholds the values in the output of a call that deals in secrets.

Such a value often has no name and no telling look, so here all that is not a message is masked.
"""

from __future__ import annotations

import re

from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import MASK, clean
from retrofit_watch.text.secrets import by_call, by_value
from retrofit_watch.text.secrets.values import is_plain

_LINE = re.compile(r"^( *\d+[→\t]|)(.*)$", re.MULTILINE)  # with the number that a tool gives it
_SETTING = re.compile(
    r"""([\s{+-]*(?:export |declare -\w+ )?["']?([A-Za-z_][\w./-]{0,80}(?: [A-Za-z]{1,20}){0,2})"""
    r"""["']?(?:=(?!=|$)| = |: *(?=["'])|:\s+(?=\S+$)|\s{2,}(?=\S+$)))(.*?)(,?)"""
)
_LABEL = re.compile(r"(?i)[\w.]*(?:error|exception)\w*|fatal|warning|message|reason|status|code")
_COMPLAINS = re.compile(
    r"(?i)\b(?:not?|can't|cannot|unable|denied|refused|invalid|missing|unknown|unauthori[sz]ed"
    r"|forbidden|expired|killed|timed? ?out|fail\w*|fatal|unbound)\b|(?:error|exception)s?\b"
    r"|(?-i:^E[A-Z]{4,}$)"
)
_JOINS_A_SENTENCE = re.compile(r" (?:is|are|was|has|the|to|in|for|of) |[^\w ]|\d")
_WORD = re.compile(r"""[^\s"'`()\[\]{}<>,;|]+""")
_PLAIN = re.compile(
    r"[^\w]*[^\W\d]+(?:[./:=-]+[^\W\d]+)*[.:!?=/]*"  # words, or a name made of them
    r"|\W*(?:v?\d{1,5}(?:[.:/TZ-]+\d{1,5})*[a-zZ%]{0,2}\W*)?"  # a count, a time or a version
    r"|[A-Z]{1,5}\d{1,5}[.:]?"  # an error's code
    r"|(?:[A-Z]:|~|\.{0,2})/.*|[\w./-]+\.[a-z]{1,5}[:\d]*"  # a place
)
_MAY_BE_A_KEY = re.compile(r"[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]")
_NO_VALUE = re.compile(r"""["']?(?:\W*|\d{1,3}|true|false|null|\[masked])["']?""")
_A_VARIABLE = re.compile(r"""["']?\$.*""")
_A_NAME = re.compile(r"[a-z0-9]+(?:[-_.:][a-z0-9]+)+")


def withheld(output: str, given: str, has_variables: bool = False) -> tuple[str, list[str]]:
    """Return the output with only its names and messages, and the values to hide elsewhere.

    `given` is the command or the path, whose own words are no secret. With `has_variables`, the
    text is one that a shell has yet to expand, so `$NAME` in it is no value.
    """
    values: list[str] = []

    def take(value: str) -> str:
        if _NO_VALUE.fullmatch(value) or value.strip("\"'.:") in given:
            return value
        if has_variables and _A_VARIABLE.fullmatch(value):
            return value
        values.append(value.strip("\"'"))
        return MASK

    def of_line(line: re.Match[str]) -> str:
        number, text = line[1], line[2].rstrip()
        words, setting = text.lstrip(), _SETTING.fullmatch(text)
        if setting and ("=" in setting[1] or not _LABEL.fullmatch(setting[2])):
            return number + setting[1] + take(setting[3]) + setting[4]
        if setting or (_COMPLAINS.search(words) and (" " in words or words.isalpha())):
            return number + _WORD.sub(in_an_error, text)
        if " " in words and _JOINS_A_SENTENCE.search(words):  # or else it may be a passphrase
            return number + _WORD.sub(in_a_message, text)
        return number + text.removesuffix(words) + take(words)

    def in_an_error(word: re.Match[str]) -> str:
        return in_a_message(word) if _MAY_BE_A_KEY.search(word[0].rpartition("-")[2]) else word[0]

    def in_a_message(word: re.Match[str]) -> str:
        return word[0] if _PLAIN.fullmatch(word[0]) else take(word[0])

    return _LINE.sub(of_line, clean(output)), list(filter(_is_telling, values))


def withheld_in(command: str) -> tuple[str, list[str]]:
    """Do the same to what a command writes to a secret place."""
    values = []
    for text in by_call.written_by(command):
        shown, found = withheld(text, "", has_variables=True)
        whole = re.compile(rf"(?<![\w-]){re.escape(text)}(?![\w-])")
        command = whole.sub(shown.replace("\\", "\\\\"), command)
        values += found
    return command, values


def _is_telling(value: str) -> bool:
    """Leave out hosts, regions, paths and words, which are most of a `.env`."""
    if " " in value or "://" in value or shell_words.is_path(value) or _A_NAME.fullmatch(value):
        return False
    return by_value.is_distinctive(value) and not is_plain(value)
