"""Withholds the values in the output of a call that deals in secrets.

Such a value often has no name and does not look like a key, so everything but messages is masked.
"""

from __future__ import annotations

import re

from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import MASK, clean
from retrofit_watch.text.secrets import by_call, by_value
from retrofit_watch.text.secrets.values import is_plain

# Matches a line. Group 1 is the line number that a tool put before it, if any.
_LINE = re.compile(r"^( *\d+[→\t]|)(.*)$", re.MULTILINE)
# Matches a line such as `NAME=value` or `name: value`. The groups are everything before the value,
# the name, the value, and a trailing comma.
_SETTING = re.compile(
    r"""([\s{+-]*(?:export |declare -\w+ )?["']?([A-Za-z_][\w./-]{0,80}(?: [A-Za-z]{1,20}){0,2})"""
    r"""["']?(?:=(?!=|$)| = |: *(?=["'])|:\s+(?=\S+$)|\s{2,}(?=\S+$)))(.*?)(,?)"""
)
# Matches a name that introduces a message, and not a setting.
_LABEL = re.compile(r"(?i)[\w.]*(?:error|exception)\w*|fatal|warning|message|reason|status|code")
_ERROR_WORD = re.compile(
    r"(?i)\b(?:not?|can't|cannot|unable|denied|refused|invalid|missing|unknown|unauthori[sz]ed"
    r"|forbidden|expired|killed|timed? ?out|fail\w*|fatal|unbound)\b|(?:error|exception)s?\b"
    r"|(?-i:^E[A-Z]{4,}$)"
)
# Matches a small word, a punctuation mark or a digit, which suggest a sentence.
_SENTENCE_CLUE = re.compile(r" (?:is|are|was|has|the|to|in|for|of) |[^\w ]|\d")
_WORD = re.compile(r"""[^\s"'`()\[\]{}<>,;|]+""")
# Matches a word that is safe to show in a message.
_PLAIN = re.compile(
    r"[^\w]*[^\W\d]+(?:[./:=-]+[^\W\d]+)*[.:!?=/]*"  # words, or a name made of them
    r"|\W*(?:v?\d{1,5}(?:[.:/TZ-]+\d{1,5})*[a-zZ%]{0,2}\W*)?"  # a count, a time or a version
    r"|[A-Z]{1,5}\d{1,5}[.:]?"  # an error's code
    r"|(?:[A-Z]:|~|\.{0,2})/.*|[\w./-]+\.[a-z]{1,5}[:\d]*"  # a place
)
# Matches letters and digits that alternate.
_MAY_BE_A_KEY = re.compile(r"[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]")
# Matches a value that gives nothing away: punctuation, a small number, a constant or a mask.
_NO_VALUE = re.compile(r"""["']?(?:\W*|\d{1,3}|true|false|null|\[masked])["']?""")
_VARIABLE = re.compile(r"""["']?\$.*""")
# Matches a lower-case name with several parts, such as `us-east-1`.
_COMPOUND_NAME = re.compile(r"[a-z0-9]+(?:[-_.:][a-z0-9]+)+")


def withhold_output(output: str, given: str, has_variables: bool = False) -> tuple[str, list[str]]:
    """Return the output with all but its names and messages masked, and values to hide elsewhere.

    `given` is the call's command or path, whose own words are no secret. With `has_variables`, a
    shell has yet to expand the text, so a `$NAME` in it is left alone.
    """
    values: list[str] = []

    def withhold_value(value: str) -> str:
        """Record the value and return the mask, or return the value if it is harmless."""
        if _NO_VALUE.fullmatch(value) or value.strip("\"'.:") in given:
            return value
        if has_variables and _VARIABLE.fullmatch(value):
            return value
        values.append(value.strip("\"'"))
        return MASK

    def mask_line(line: re.Match[str]) -> str:
        """Mask a line as a setting, an error, a sentence, or else as one bare value."""
        number = line[1]
        text = line[2].rstrip()
        content = text.lstrip()
        setting = _SETTING.fullmatch(text)
        if setting:
            before_value, name, value, comma = setting.groups()
            if "=" in before_value or not _LABEL.fullmatch(name):
                return f"{number}{before_value}{withhold_value(value)}{comma}"
        if setting or (_ERROR_WORD.search(content) and (" " in content or content.isalpha())):
            return number + _WORD.sub(mask_error_word, text)
        # Several words with no sign of a sentence may be a passphrase.
        if " " in content and _SENTENCE_CLUE.search(content):
            return number + _WORD.sub(mask_message_word, text)
        indent = text.removesuffix(content)
        return number + indent + withhold_value(content)

    def mask_error_word(word: re.Match[str]) -> str:
        """Mask a word of an error only if it may be a key."""
        if _MAY_BE_A_KEY.search(word[0].rpartition("-")[2]):
            return mask_message_word(word)
        return word[0]

    def mask_message_word(word: re.Match[str]) -> str:
        """Mask a word of a message unless it is plain."""
        return word[0] if _PLAIN.fullmatch(word[0]) else withhold_value(word[0])

    masked = _LINE.sub(mask_line, clean(output))
    return masked, [value for value in values if _should_hide_elsewhere(value)]


def withhold_in_command(command: str) -> tuple[str, list[str]]:
    """Mask what a command writes to a secret place. Return it, and the values to hide elsewhere."""
    values = []
    for text in by_call.find_written_secrets(command):
        masked, text_values = withhold_output(text, "", has_variables=True)
        whole_text = re.compile(rf"(?<![\w-]){re.escape(text)}(?![\w-])")
        command = whole_text.sub(masked.replace("\\", "\\\\"), command)
        values += text_values
    return command, values


def _should_hide_elsewhere(value: str) -> bool:
    """Tell whether a withheld value should also be masked in other texts.

    Hosts, regions, paths and words should not, and they are most of a `.env`.
    """
    if " " in value or "://" in value:
        return False
    if shell_words.is_path(value) or _COMPOUND_NAME.fullmatch(value):
        return False
    return by_value.is_distinctive(value) and not is_plain(value)
