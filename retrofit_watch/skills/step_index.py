"""A text's steps, looked up by a call's program or by a file's name."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from retrofit_watch.skills import steps, templates
from retrofit_watch.skills.steps import Command, Step
from retrofit_watch.skills.templates import Fit
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words

MAX_CANDIDATES = 300  # for one command
MAX_REMEMBERED = 500

_Fitting = list[tuple[Step, Command, Fit]]


class StepIndex:
    def __init__(self, text: str) -> None:
        self.steps = steps.parse(text)
        self.by_file_name: dict[str, list[tuple[Step, str]]] = {}
        self._by_program: dict[str, list[tuple[Step, Command]]] = {}
        self._answers: dict[tuple[str, ...], _Fitting] = {}  # runs of a skill repeat its commands
        for step in self.steps:
            for command in step.commands:
                # A command whose program is a placeholder goes by its next word.
                program, *rest = command.words
                key = "".join(rest[:1]) if templates.is_hole(program) else _key(program)
                self._by_program.setdefault(key, []).append((step, command))
            # A command's path is reached by that command alone.
            if not any(command.words[1:] for command in step.commands):
                for path in step.paths:
                    self.by_file_name.setdefault(paths.base_name(path), []).append((step, path))

    def knows_any(self, keys: Iterable[str]) -> bool:
        return not self._by_program.keys().isdisjoint(keys)

    def fitting(self, keys: list[str], words: list[str]) -> _Fitting:
        """The commands that these words fit."""
        if not self.knows_any(keys):
            return []
        if (found := self._answers.get(tuple(words))) is None:
            candidates = [each for key in keys for each in self._by_program.get(key, ())]
            fits = ((s, c, templates.fit(c.words, words)) for s, c in candidates[:MAX_CANDIDATES])
            found = [(s, c, fit) for s, c, fit in fits if fit and _is_more_than_a_mention(c, fit)]
            if len(self._answers) < MAX_REMEMBERED and sum(map(len, words)) < 2000:
                self._answers[tuple(words)] = found
        return found


@lru_cache(maxsize=64)  # many sessions load the same few skills
def of(text: str) -> StepIndex:
    return StepIndex(text)


def keys_of(words: list[str]) -> list[str]:
    return list(dict.fromkeys([_key(words[0]), *words[1:2]]))


def _key(program: str) -> str:
    return paths.base_name(program).removesuffix(".exe")


def _is_more_than_a_mention(command: Command, fit: Fit) -> bool:
    """`tool` alone names a program. It is a command only if it is a script, or was run alone."""
    return len(fit.kept) > 1 or shell_words.is_path(command.words[0]) or len(fit.added) <= fit.holes
