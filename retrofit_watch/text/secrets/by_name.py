"""A value is a secret if its name says so, in whichever syntax the two are joined."""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text import shell_words
from retrofit_watch.text.secrets import by_look, names, values
from retrofit_watch.text.secrets.names import NameHint
from retrofit_watch.text.secrets.values import GAP, Span

LONG_WORD = 200  # characters

_VALUE_FIELD = r"""(?:(?<!\w)["']?(?:parameter)?value["']? ?[:=] ?|--value[ =])"""
_OTHER_FIELD = r"""["']?\w{1,20}["']?[:=] ?["']?[\w.-]{1,30}["']?,?\s{0,60}"""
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
_LINK = re.compile(
    r"[\w.-]{0,40}(?![\w.-])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _LINKS.items()) + ")"
)
_NAME_BACKWARDS = re.compile(r"[\w.-]*")
_EARLIER_FIELD = re.compile(
    rf"""{_VALUE_FIELD}(?=.{{1,200}}\s{{0,60}}["']?(?:name|key)["']?[:=])"""
)
_BELOW = re.compile(
    r"""[|>][+-]?\r?\n([ \t]+)(?!\d+[→\t])(\S.{0,4000}(?:\n\1.{0,4000}){0,100})"""
    r"""|\r?\n[ \t]+(?=["']|[^\s:]+$)""",
    re.MULTILINE,
)
# Before a name, these make even a plain word its value: a setter, a call, or a `.netrc` entry.
_SETS_IT = re.compile(
    r"""(?:\b(?:set(?:x|env| -\w{1,3})|config\w* set|ENV|(?:login|machine)\s+\S+)\s+"""
    r"""|\w\(\s*["'])\Z"""
)
_WRAPPED = re.compile(r"""(?:(?:new )?[\w.:]{1,40}\(){0,3}b?(?=["'])""")  # `Some("…")`
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:[?!]?\.[A-Za-z_]+)+\W*$|(?:await|new) ")
_PATH = re.compile(r"(?:~|\.{0,2}|[A-Za-z]:)[/\\]+[a-zA-Z.][\w.-]*(?:[/\\]|$)|https?://")
_A_SETTING = re.compile(r"read|write|include|omit|inherit|same-origin|[~^v]?\d+\.\d+\.\d+")
_PROSE = frozenset(
    """is are was not must cannot can should flag option requires missing required invalid expired
    incorrect empty
    """.split()  # noqa: SIM905
)
_NO_VALUE = frozenset(
    "or and to for the a an yes no eof str string bool boolean number int any".split()  # noqa: SIM905
)


def find(text: str, lower: str) -> Iterator[Span]:
    for stem in names.STEMS:  # far faster than one pattern for all
        at = lower.find(stem)
        while at != -1:
            if link := _LINK.match(lower, at):
                pair = _Pair(text, link)
                span = pair.says is not NameHint.NOTHING and pair.value_span()
                if span and pair.holds_a_secret(*span):
                    yield span
                if span and span[1] - at > LONG_WORD and " " not in text[at : span[1]]:
                    at = span[1] - len(stem)  # or each name in it would be read to its end
            at = lower.find(stem, at + len(stem))


class _Pair:
    """A name, and what links it to a value."""

    def __init__(self, text: str, link: re.Match[str]) -> None:
        self._text, self._kind, self._end = text, link.lastgroup or "", link.end()
        self._link, end = link[self._kind], link.start(self._kind)
        backwards = _NAME_BACKWARDS.match(text[max(0, end - 100) : end][::-1])
        self._name = backwards[0][::-1] if backwards else ""
        self._start = end - len(self._name)
        self.says = names.says(self._name)

    @property
    def _before(self) -> str:
        return self._text[max(0, self._start - 120) : self._start]

    def value_span(self) -> Span | None:
        text, at = self._text, self._end
        if self._kind == "last_field":  # `{"value": "…", "name": "DB_PASSWORD"}`
            nearby = max(0, self._start - 300)
            item = max(nearby, *(text.rfind(each, nearby, self._start) for each in "{<"))
            field = _EARLIER_FIELD.search(text, item, self._start)
            return values.span_at(text, field.end()) if field else None
        if self._kind == "element":
            if not re.search(r"<[^<>/]*\Z", self._before):
                return None
            if content := text[at : at + 400].partition("<")[0].rstrip():
                return at, at + len(content)
        if below := _BELOW.match(text, at):
            return below.span(2) if below[2] else values.span_at(text, below.end())
        if self.says is NameHint.PASSWORD and self._is_a_line_of_settings():
            line = text[at : at + 200].partition("\n")[0].partition(" #")[0].rstrip()
            if line.replace(" ", "").isalnum():  # several words
                return at, at + len(line)
        if wrapped := _WRAPPED.match(text, at):
            start, end = values.span_at(text, wrapped.end()) or (at, at)
            if not values.is_plain(text[start:end]):
                return start, end
        return values.span_at(text, at)

    def holds_a_secret(self, start: int, end: int) -> bool:
        value, is_quoted = self._text[start:end], self._text[start - 1] in "\"'"
        if values.is_a_stand_in(value):
            return False
        if not self._is_assigned(is_quoted):
            return self._follows_its_name(value, end)
        if self.says is NameHint.MAYBE or _PATH.match(value):
            return by_look.could_be_a_key(value) and (self._link == "=" or len(value) >= 16)
        if value.isdecimal():  # `PASS=12 FAIL=3` counts
            return self.says is NameHint.PASSWORD or len(value) > (5 if len(self._name) < 6 else 3)
        if _is_prose(value) or (self.says is NameHint.SECRET and _A_SETTING.fullmatch(value)):
            return False
        if is_quoted or self._kind in ("element", "field"):
            return True
        is_code = _CODE.match(self._text, start, end + 1) is not None
        is_code &= re.search(r"[)\]]\w", value) is None  # no expression goes on like that
        return not (is_code or self._remarks(value, end))

    def _follows_its_name(self, value: str, end: int) -> bool:
        """Take the next word or argument for the value, unless it is plain, a place or code."""
        is_a_bare_word = self._name.isalpha() and self._name[1:].islower()
        is_an_argument = self._kind == "comma" or (self._kind == "gap" and not is_a_bare_word)
        if not (self.says.is_sure and is_an_argument):
            return self.says is NameHint.PASSWORD and by_look.could_be_a_key(value)
        is_code = _CODE.match(self._text, end - len(value), end + 1) or names.is_one(value)
        is_a_place = _PATH.match(value) or shell_words.is_path(value) or "=" in value.rstrip("=")
        return len(value) > 5 and not (is_code or is_a_place or values.is_plain(value))

    def _is_assigned(self, is_quoted: bool) -> bool:
        """A space or a comma joins any two words, and a colon the parts of `test:auth:unit`."""
        if self._kind in ("gap", "comma"):
            is_given = is_quoted and self._name.lower().endswith("password") and self._kind == "gap"
            return self._name[0] == "-" or is_given or _SETS_IT.search(self._before) is not None
        if self._link.strip("\"' ") != ":":
            return True
        return not (self._before.endswith(("/", "\\", ":")) or self._name == "PASS")

    def _remarks(self, value: str, end: int) -> bool:
        """`invalid token: expired at noon` reports, and `token = newToken;` is code."""
        after = self._text[end : end + 2]
        if not value.replace("_", "").isalpha():
            return False
        if names.says(value).is_sure and (after[:1] in (",", ")", ";") or self._link != "="):
            return True
        if self._kind != "sign" or self._link == "=":
            return False
        if self.says is NameHint.PASSWORD:
            return after[:1] == " " and after[1:].islower() and not self._is_a_line_of_settings()
        return not (after[:1] in "\n\r\\\"'" or len(value) > 15)

    def _is_a_line_of_settings(self) -> bool:
        begins_it = not self._before.rpartition("\n")[2].strip(" \t-")
        return begins_it and self._kind == "sign" and self._link[-1] == " "


def _is_prose(value: str) -> bool:
    words = value.lower().rstrip(".").split()
    return value.lower() in _NO_VALUE or not _PROSE.isdisjoint(words)
