"""Finds secrets by their name, in whichever syntax joins the name to the value."""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text import shell_words
from retrofit_watch.text.secrets import by_look, names, values
from retrofit_watch.text.secrets.names import NameHint
from retrofit_watch.text.secrets.values import GAP, Span

LONG_WORD = 200  # the length beyond which a word is not searched for more names

# Matches the start of a field or a flag that is called `value`.
_VALUE_FIELD = r"""(?:(?<!\w)["']?(?:parameter)?value["']? ?[:=] ?|--value[ =])"""
# Matches one short field that may come between a name's field and its value's field.
_OTHER_FIELD = r"""["']?\w{1,20}["']?[:=] ?["']?[\w.-]{1,30}["']?,?\s{0,60}"""
# Maps each kind of link to the pattern of what comes between a name and its value.
_LINKS = {
    # The name is itself the value of a field, and the secret is in the next.
    "field": rf"""["']?,?\s{{0,60}}(?:{_OTHER_FIELD})??{_VALUE_FIELD}"""
    r"|</\w{1,20}>\s{0,60}<(?:value|string)>",
    "element": r"""(?: \w{1,20}="[^"\n]{0,60}"){0,3}["']?>\s{0,60}(?=[^<\n]{1,400}\s{0,60}</|<!)""",
    "sign": r"""["'`*]{0,2}\]?[ \t]{0,40}"""
    r"""(?:(?::? &?str(?:ing)? ?)?=>?|:=|\?=|:)(?![=:])[ \t*]{0,40}""",
    "comma": r"""["'\]]{0,3} ?[,)](?:\.\w{1,20}\()?\s{0,60}(?=["'])""",
    "last_field": r"""["']?\s{0,60}(?:}|/>)""",
    "gap": rf"{GAP}(?:is )?(?=[^\s=:-])",
}
# Matches the rest of a name, and then a link. The name of the group is the link's kind.
_LINK = re.compile(
    r"[\w.-]{0,40}(?![\w.-])(?:"
    + "|".join(f"(?P<{kind}>{link})" for kind, link in _LINKS.items())
    + ")"
)
# Matches a name in reversed text, which finds where the name starts.
_NAME_BACKWARDS = re.compile(r"[\w.-]*")
# Matches a `value` field that comes before its `name` or `key` field.
_EARLIER_FIELD = re.compile(
    rf"""{_VALUE_FIELD}(?=.{{1,200}}\s{{0,60}}["']?(?:name|key)["']?[:=])"""
)
# Matches a YAML block, whose text is group 2, or the indent before a value on the next line.
_BELOW = re.compile(
    r"""[|>][+-]?\r?\n([ \t]+)(?!\d+[→\t])(\S.{0,4000}(?:\n\1.{0,4000}){0,100})"""
    r"""|\r?\n[ \t]+(?=["']|[^\s:]+$)""",
    re.MULTILINE,
)
# Matches a setter, a call or a `.netrc` entry before a name. Even a plain word is then its value.
_SETTER = re.compile(
    r"""(?:\b(?:set(?:x|env| -\w{1,3})|config\w* set|ENV|(?:login|machine)\s+\S+)\s+"""
    r"""|\w\(\s*["'])\Z"""
)
# Matches what comes before the quote in `Some("…")` or `b"…"`.
_WRAPPED = re.compile(r"""(?:(?:new )?[\w.:]{1,40}\(){0,3}b?(?=["'])""")
# Matches the start of an expression: a call, an index, an attribute, `await` or `new`.
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:[?!]?\.[A-Za-z_]+)+\W*$|(?:await|new) ")
_PATH = re.compile(r"(?:~|\.{0,2}|[A-Za-z]:)[/\\]+[a-zA-Z.][\w.-]*(?:[/\\]|$)|https?://")
# Matches a permission, a mode or a version, as in `id-token: write`.
_HARMLESS_SETTING = re.compile(r"read|write|include|omit|inherit|same-origin|[~^v]?\d+\.\d+\.\d+")
# A value that contains one of these words is a sentence.
_PROSE = frozenset(
    """is are was not must cannot can should flag option requires missing required invalid expired
    incorrect empty
    """.split()  # noqa: SIM905
)
# A value that is just one of these words is no secret.
_NO_VALUE = frozenset(
    "or and to for the a an yes no eof str string bool boolean number int any".split()  # noqa: SIM905
)


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of the values whose name suggests a secret."""
    for stem in names.STEMS:  # A search for each stem is far faster than one pattern for all.
        position = lower.find(stem)
        while position != -1:
            link = _LINK.match(lower, position)
            if link:
                pair = _NamedValue(text, link)
                if pair.hint is not NameHint.NOTHING and (span := pair.find_value()):
                    start, end = span
                    if pair.is_secret(start, end):
                        yield span
                    if end - position > LONG_WORD and " " not in text[position:end]:
                        # Skip the word, or else each name in it would be read to the word's end.
                        position = end - len(stem)
            position = lower.find(stem, position + len(stem))


class _NamedValue:
    """A name in a text, with the link, such as `=`, that joins it to a value."""

    def __init__(self, text: str, link: re.Match[str]) -> None:
        self._text = text
        self._link_kind = link.lastgroup or ""  # a key of `_LINKS`
        self._link = link[self._link_kind]
        self._link_end = link.end()
        name_end = link.start(self._link_kind)
        backwards = _NAME_BACKWARDS.match(text[max(0, name_end - 100) : name_end][::-1])
        self._name = backwards[0][::-1] if backwards else ""
        self._name_start = name_end - len(self._name)
        self.hint = names.classify_name(self._name)

    @property
    def _before_name(self) -> str:
        """The text just before the name."""
        return self._text[max(0, self._name_start - 120) : self._name_start]

    def find_value(self) -> Span | None:
        """Return the span of the name's value, or None if the name has no value."""
        text = self._text
        position = self._link_end
        if self._link_kind == "last_field":
            return self._find_earlier_value()
        if self._link_kind == "element":
            is_in_opening_tag = re.search(r"<[^<>/]*\Z", self._before_name)
            if not is_in_opening_tag:
                return None
            if content := text[position : position + 400].partition("<")[0].rstrip():
                return position, position + len(content)
        if below := _BELOW.match(text, position):
            return below.span(2) if below[2] else values.span_at(text, below.end())
        if self.hint is NameHint.PASSWORD and self._is_settings_line():
            line = text[position : position + 200].partition("\n")[0].partition(" #")[0].rstrip()
            if line.replace(" ", "").isalnum():  # A password can be several words.
                return position, position + len(line)
        if wrapper := _WRAPPED.match(text, position):
            span = values.span_at(text, wrapper.end())
            if span and not values.is_plain(text[span[0] : span[1]]):
                return span
        return values.span_at(text, position)

    def _find_earlier_value(self) -> Span | None:
        """Return the span of a value before its name, as in `{"value": "…", "name": "TOKEN"}`."""
        earliest = max(0, self._name_start - 300)
        item_start = max(
            earliest,
            self._text.rfind("{", earliest, self._name_start),
            self._text.rfind("<", earliest, self._name_start),
        )
        field = _EARLIER_FIELD.search(self._text, item_start, self._name_start)
        return values.span_at(self._text, field.end()) if field else None

    def is_secret(self, start: int, end: int) -> bool:
        """Tell whether the value at this span is a secret, and not a placeholder, prose or code."""
        value = self._text[start:end]
        is_quoted = self._text[start - 1] in "\"'"
        if values.is_a_stand_in(value):
            return False
        if not self._is_assignment(is_quoted):
            return self._is_secret_without_assignment(value, end)
        if self.hint is NameHint.MAYBE or _PATH.match(value):
            return by_look.could_be_a_key(value) and (self._link == "=" or len(value) >= 16)
        if value.isdecimal():
            # A short number is usually a count, as in `PASS=12 FAIL=3`.
            max_count_digits = 5 if len(self._name) < 6 else 3
            return self.hint is NameHint.PASSWORD or len(value) > max_count_digits
        if _is_prose(value):
            return False
        if self.hint is NameHint.SECRET and _HARMLESS_SETTING.fullmatch(value):
            return False
        if is_quoted or self._link_kind in ("element", "field"):
            return True
        # No expression has a letter or a digit straight after a closing bracket.
        is_code = _CODE.match(self._text, start, end + 1) and not re.search(r"[)\]]\w", value)
        return not (is_code or self._is_message_or_variable(value, end))

    def _is_secret_without_assignment(self, value: str, end: int) -> bool:
        """Tell whether a word or an argument that merely follows the name is a secret.

        A plain word, a path or code is not.
        """
        is_name_a_word = self._name.isalpha() and self._name[1:].islower()
        is_argument = self._link_kind == "comma" or (
            self._link_kind == "gap" and not is_name_a_word
        )
        if not (self.hint.is_sure and is_argument):
            return self.hint is NameHint.PASSWORD and by_look.could_be_a_key(value)
        is_code = _CODE.match(self._text, end - len(value), end + 1) or names.is_secret_name(value)
        is_a_place = _PATH.match(value) or shell_words.is_path(value) or "=" in value.rstrip("=")
        return len(value) > 5 and not (is_code or is_a_place or values.is_plain(value))

    def _is_assignment(self, is_quoted: bool) -> bool:
        """Tell whether the link really gives the name a value.

        A space or a comma can join any two words, and a colon joins the parts of `test:auth:unit`.
        """
        if self._link_kind in ("gap", "comma"):
            is_flag = self._name[0] == "-"
            is_quoted_password = (
                is_quoted and self._name.lower().endswith("password") and self._link_kind == "gap"
            )
            return is_flag or is_quoted_password or _SETTER.search(self._before_name) is not None
        if self._link.strip("\"' ") != ":":
            return True
        return not (self._before_name.endswith(("/", "\\", ":")) or self._name == "PASS")

    def _is_message_or_variable(self, value: str, end: int) -> bool:
        """Tell whether an unquoted word starts a message or names a variable.

        `invalid token: expired at noon` is a message, and `token = newToken;` is code.
        """
        after = self._text[end : end + 2]
        if not value.replace("_", "").isalpha():
            return False
        if names.classify_name(value).is_sure and (
            after[:1] in (",", ")", ";") or self._link != "="
        ):
            return True
        if self._link_kind != "sign" or self._link == "=":
            return False
        if self.hint is NameHint.PASSWORD:
            return after[:1] == " " and after[1:].islower() and not self._is_settings_line()
        return not (after[:1] in "\n\r\\\"'" or len(value) > 15)

    def _is_settings_line(self) -> bool:
        """Tell whether the name starts a line such as `name: value` or `name = value`."""
        starts_line = not self._before_name.rpartition("\n")[2].strip(" \t-")
        return starts_line and self._link_kind == "sign" and self._link[-1] == " "


def _is_prose(value: str) -> bool:
    """Tell whether a value is part of a sentence, or a filler word such as `string`."""
    words = value.lower().rstrip(".").split()
    return value.lower() in _NO_VALUE or not _PROSE.isdisjoint(words)
