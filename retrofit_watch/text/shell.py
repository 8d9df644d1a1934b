"""Splits a shell command line into its simple commands, without running or expanding it."""

from __future__ import annotations

import re

MAX_CHARS = 100_000

# Matches the next token outside double quotes. The name of the group is the token's kind.
_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\\\r?\n|(?<=\ )`\r?\n)  # a line goes on with `\`, or PowerShell's tick
      | (?P<redirect>\d?(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?)
      | (?P<separator>&&|\|\||\|&?|[;&\n])
      | (?P<open>\$?\() | (?P<close>\)) | (?P<tick>`) | (?P<quote>")
      | '(?P<literal>[^']*)'? | \\(?P<escaped>[^\w.])  # before a name, it is a Windows path's
      | (?P<word_end>[^\s'"`\\$()<>|&;\#][^\s'"`\\$()<>|&;]*)[ ]+  # saves a step
      | (?P<text>[^\s'"`\\$()<>|&;]+|.)""",
    re.VERBOSE | re.DOTALL,
)
# Matches the next token inside double quotes.
_QUOTED_TOKEN = re.compile(
    r"""(?P<open>\$\() | (?P<tick>`) | (?P<quote>")
      | \\(?P<escaped>["`$\\]) | (?P<text>[^"`$\\]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset(
    ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}")
)
_CONDITIONS = frozenset(("if", "elif", "while", "until", "!"))
# These programs only run the command that follows them.
_WRAPPERS = frozenset(("env", "exec", "nohup", "sudo", "time", "timeout"))


class Segment:
    """One simple command of a command line."""

    def __init__(self, piped: bool = False) -> None:
        self.words: list[str] = []  # the program and its arguments
        self.prefix: list[str] = []  # the words before the program, such as `VAR=x` or `sudo`
        self.outputs: list[str] = []  # the files that its output is redirected to
        self.piped = piped  # whether it reads the previous command's output
        self.start = -1  # the offset of its first word in the command line
        self.is_nested = False  # whether it is inside `(…)`, `$(…)` or backticks
        self.statement = 0  # a number shared by commands that pipes, `&&`, `||` or `$(…)` join
        self.is_guarded = False  # whether `||`, `if` or `2>/dev/null` handles its failure
        self.is_detached = False  # whether `&` keeps the shell from waiting for its end

    @property
    def program(self) -> str:
        return self.words[0]


def segments(command: str) -> list[Segment]:
    """Return the simple commands, including those in `$(…)`. Skip comments and here-documents."""
    all_segments, _ = scan(command)
    return [segment for segment in all_segments if segment.words]


def scan(command: str) -> tuple[list[Segment], bool]:
    """Return the simple commands, and whether every quote and bracket was closed.

    Unlike `segments`, this includes bare assignments, which have a prefix and no words.
    """
    scanner = _Scanner(command[:MAX_CHARS])
    scanned = [segment for segment in scanner.run() if segment.words]
    for segment in scanned:
        start = _find_program_index(segment.words)
        segment.prefix, segment.words = segment.words[:start], segment.words[start:]
        if not _CONDITIONS.isdisjoint(segment.prefix):
            segment.is_guarded = True
    return scanned, scanner.is_balanced


def _find_program_index(words: list[str]) -> int:
    """Return the index of the first word that is no keyword, assignment or wrapper.

    A wrapper's options and numbers are skipped too. With no program, return `len(words)`.
    """
    is_wrapped = False
    for index, word in enumerate(words):
        if word in _WRAPPERS:
            is_wrapped = True
            continue
        is_assignment = "=" in word and word.partition("=")[0].isidentifier()
        is_wrapper_argument = is_wrapped and (word[:1] == "-" or word[:1].isdigit())
        if not (word in _KEYWORDS or is_assignment or is_wrapper_argument):
            return index
    return len(words)


class _Level:
    """The scanner's state at one depth of `(…)` or backticks."""

    def __init__(self, closer: str) -> None:
        self.closer = closer  # the token that ends this level; empty at the top level
        self.segment = Segment()  # the command being read
        self.word: list[str] = []  # the pieces of the word being read
        self.redirect = ""  # the redirection operator that awaits its target
        self.is_quoted = False  # whether a double quote is open
        self.redirects_errors = False  # whether `redirect` applies to standard error


class _Scanner:
    """A single-use reader that turns one command line into segments, token by token."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._position = 0
        self._levels = [_Level("")]
        self._segments: list[Segment] = []
        self._heredocs: list[str] = []  # the delimiters of here-documents opened on this line
        self._statement = 0
        self._first_unguarded = 0  # the index of the first segment that a `||` would guard
        self._is_after_operator = False  # whether a new line would continue the statement
        self.is_balanced = True

    def run(self) -> list[Segment]:
        """Read the whole command line, and return its segments, including the empty ones."""
        while True:
            level = self._levels[-1]
            pattern = _QUOTED_TOKEN if level.is_quoted else _TOKEN
            match = pattern.match(self._command, self._position)
            if not match:
                break
            self._position = match.end()
            kind = match.lastgroup or ""
            if kind not in ("space", "separator"):
                self._is_after_operator = False
                if level.segment.start < 0:
                    level.segment.start = match.start()
            self._handle_token(kind, match[kind])
            if kind == "literal" and match.end() == match.end("literal"):
                self.is_balanced = False  # The closing single quote is missing.
        if len(self._levels) != 1 or self._levels[0].is_quoted:
            self.is_balanced = False
        while self._levels:
            self._end_segment()
            self._levels.pop()
        return self._segments

    def _handle_token(self, kind: str, token: str) -> None:
        """Update the state for one token, whose `kind` is the name of the group that matched."""
        level = self._levels[-1]
        if kind == "word_end":
            level.word.append(token)
            self._end_word()
        elif kind == "space":
            self._end_word()
        elif kind == "redirect":
            self._end_word()
            level.redirect = token.lstrip("0123456789")
            level.redirects_errors = token.startswith(("2", "&"))
        elif kind == "separator":
            self._handle_separator(token)
        elif kind == "quote":
            level.is_quoted = not level.is_quoted
            level.word.append("")  # An empty pair of quotes is still a word.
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
            self._position = self._find_line_end()
        else:
            level.word.append(token)

    def _handle_separator(self, token: str) -> None:
        """End the segment at an operator or a new line, and the statement too if it is complete."""
        is_continuation = token == "\n" and self._is_after_operator
        if not is_continuation:
            self._end_segment(piped=token in ("|", "|&"))
            self._is_after_operator = token in ("|", "|&", "&&", "||")
            if token == "||":
                for segment in self._segments[self._first_unguarded :]:
                    segment.is_guarded = True
                self._first_unguarded = len(self._segments)
            elif not self._is_after_operator and len(self._levels) == 1:
                if token == "&":
                    for segment in self._segments[self._first_unguarded :]:
                        segment.is_detached = True
                self._statement += 1
                self._first_unguarded = len(self._segments)
        if token == "\n":
            self._skip_heredocs()

    def _end_word(self) -> None:
        """Record the word just read, as a word of the command or as a redirection's target."""
        level = self._levels[-1]
        if not level.word:
            return
        word = "".join(level.word)
        if not level.redirect:
            level.segment.words.append(word)
        elif level.redirect in ("<<", "<<-"):
            self._heredocs.append(word)
        elif word == "/dev/null":
            if level.redirects_errors:
                level.segment.is_guarded = True
        elif level.redirect.endswith(">"):
            level.segment.outputs.append(word)
        level.word = []
        level.redirect = ""

    def _end_segment(self, piped: bool = False) -> None:
        """Record the current segment and start the next, which reads a pipe if `piped`."""
        self._end_word()
        level = self._levels[-1]
        level.segment.statement = self._statement
        level.segment.is_nested = bool(level.closer)
        self._segments.append(level.segment)
        level.segment = Segment(piped)
        level.redirect = ""

    def _skip_heredocs(self) -> None:
        """Move past the bodies of the here-documents that the last line opened."""
        for delimiter in self._heredocs:
            while self._position < len(self._command):
                start = self._position
                self._position = self._find_line_end() + 1
                if self._command[start : self._position].strip() == delimiter:
                    break
        self._heredocs = []

    def _find_line_end(self) -> int:
        """Return the offset at which the current line ends."""
        end = self._command.find("\n", self._position)
        return len(self._command) if end == -1 else end
