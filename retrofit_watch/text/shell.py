"""Splits a shell command line into its simple commands. It reads; it never runs or expands."""

from __future__ import annotations

import re

MAX_CHARS = 100_000

_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\\\r?\n|(?<=\ )`\r?\n)  # a line goes on with `\`, or PowerShell's tick
      | (?P<redirect>\d?(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?)
      | (?P<separator>&&|\|\||\|&?|[;&\n])
      | (?P<open>\$?\() | (?P<close>\)) | (?P<tick>`) | (?P<quote>")
      | '(?P<literal>[^']*)'? | \\(?P<escaped>[^\w.])  # before a name, it is a Windows path's
      | (?P<text>[^\s'"`\\$()<>|&;]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_TOKEN = re.compile(
    r"""(?P<open>\$\() | (?P<tick>`) | (?P<quote>")
      | \\(?P<escaped>["`$\\]) | (?P<text>[^"`$\\]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset(
    ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}")
)
_CONDITIONS = frozenset(("if", "elif", "while", "until", "!"))
_WRAPPERS = frozenset(("env", "exec", "nohup", "sudo", "time", "timeout"))


class Segment:
    """One simple command: `words` starts at the program, past `VAR=x`, `sudo` and the like."""

    def __init__(self, piped: bool = False) -> None:
        self.words: list[str] = []
        self.prefix: list[str] = []  # what came before the program
        self.outputs: list[str] = []  # the files that it is redirected to
        self.piped = piped  # it reads the previous command's output
        self.start = -1  # where its first word is in the command line
        self.is_nested = False  # it is inside `(…)`, `$(…)` or backticks
        self.statement = 0  # shared by commands that pipes, `&&`, `||` and `$(…)` join
        self.is_guarded = False  # its failure is provided for: by `||`, `if` or `2>/dev/null`
        self.is_detached = False  # by `&`, so the shell does not wait for its end

    @property
    def program(self) -> str:
        return self.words[0]


def segments(command: str) -> list[Segment]:
    """The simple commands, those in `$(…)` too, without comments and here-documents."""
    return [segment for segment in scan(command)[0] if segment.words]


def scan(command: str) -> tuple[list[Segment], bool]:
    """Those, with the bare assignments too; and whether every quote and bracket was closed."""
    scanner = _Scanner(command[:MAX_CHARS])
    found = [segment for segment in scanner.run() if segment.words]
    for segment in found:
        start = _program_index(segment.words)
        segment.prefix, segment.words = segment.words[:start], segment.words[start:]
        segment.is_guarded |= not _CONDITIONS.isdisjoint(segment.prefix)
    return found, scanner.is_balanced


def _program_index(words: list[str]) -> int:
    wrapped = False
    for index, word in enumerate(words):
        if word in _WRAPPERS:
            wrapped = True
        elif not (
            word in _KEYWORDS
            or ("=" in word and word.partition("=")[0].isidentifier())
            or (wrapped and (word[:1] == "-" or word[:1].isdigit()))
        ):
            return index
    return len(words)


class _Level:
    """What is being read at one depth of `(…)` or backticks."""

    def __init__(self, closer: str) -> None:
        self.closer = closer
        self.segment = Segment()
        self.word: list[str] = []
        self.redirect = ""
        self.quoted = False
        self.hides_errors = False  # if `redirect` leads to /dev/null


class _Scanner:
    def __init__(self, command: str) -> None:
        self._command = command
        self._position = 0
        self._levels = [_Level("")]
        self._segments: list[Segment] = []
        self._heredocs: list[str] = []
        self._statement = 0
        self._unguarded = 0  # the first segment that a `||` would provide for
        self._is_joined = False  # the last token was an operator, so a new line goes on with it
        self.is_balanced = True

    def run(self) -> list[Segment]:
        while match := (_QUOTED_TOKEN if self._levels[-1].quoted else _TOKEN).match(
            self._command, self._position
        ):
            self._position = match.end()
            kind, segment = match.lastgroup or "", self._levels[-1].segment
            if kind not in ("space", "separator"):
                self._is_joined = False
                if segment.start < 0:
                    segment.start = match.start()
            self._take(kind, match[kind])
            self.is_balanced &= kind != "literal" or match.end() > match.end("literal")
        self.is_balanced &= len(self._levels) == 1 and not self._levels[0].quoted
        while self._levels:
            self._end_segment()
            self._levels.pop()
        return self._segments

    def _take(self, kind: str, token: str) -> None:
        level = self._levels[-1]
        if kind == "space":
            self._end_word()
        elif kind == "redirect":
            self._end_word()
            level.redirect = token.lstrip("0123456789")
            level.hides_errors = token.startswith(("2", "&"))
        elif kind == "separator":
            self._separate(token)
        elif kind == "quote":
            level.quoted = not level.quoted
            level.word.append("")
        elif kind in ("close", "tick") and token == level.closer:
            self._end_segment()
            self._levels.pop()
        elif kind in ("open", "tick"):
            if token != "(":
                level.word.append("$()")
            self._levels.append(_Level("`" if kind == "tick" else ")"))
        elif kind == "close":
            self._end_segment()
        elif kind == "text" and token[0] == "#" and not level.word:
            self._position = self._line_end()
        else:
            level.word.append(token)

    def _separate(self, token: str) -> None:
        if not (token == "\n" and self._is_joined):
            self._end_segment(piped=token in ("|", "|&"))
            self._is_joined = token in ("|", "|&", "&&", "||")
            if token == "||":
                for segment in self._segments[self._unguarded :]:
                    segment.is_guarded = True
                self._unguarded = len(self._segments)
            elif not self._is_joined and len(self._levels) == 1:
                for segment in self._segments[self._unguarded :] if token == "&" else ():
                    segment.is_detached = True
                self._statement += 1
                self._unguarded = len(self._segments)
        if token == "\n":
            self._skip_heredocs()

    def _end_word(self) -> None:
        level = self._levels[-1]
        if not level.word:
            return
        word = "".join(level.word)
        if not level.redirect:
            level.segment.words.append(word)
        elif level.redirect in ("<<", "<<-"):
            self._heredocs.append(word)
        elif word == "/dev/null":
            level.segment.is_guarded |= level.hides_errors
        elif level.redirect.endswith(">"):
            level.segment.outputs.append(word)
        level.word, level.redirect = [], ""

    def _end_segment(self, piped: bool = False) -> None:
        self._end_word()
        level = self._levels[-1]
        level.segment.statement, level.segment.is_nested = self._statement, bool(level.closer)
        self._segments.append(level.segment)
        level.segment, level.redirect = Segment(piped), ""

    def _skip_heredocs(self) -> None:
        for delimiter in self._heredocs:
            while self._position < len(self._command):
                start, self._position = self._position, self._line_end() + 1
                if self._command[start : self._position].strip() == delimiter:
                    break
        self._heredocs = []

    def _line_end(self) -> int:
        end = self._command.find("\n", self._position)
        return len(self._command) if end == -1 else end
