"""Follows a line of a skill through its versions to today's file, as it is rewritten or moved."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property

from retrofit_watch.runs.card import Blame
from retrofit_watch.runs.session import Version
from retrofit_watch.skills import files, history, loaded_text, versions
from retrofit_watch.skills.source import KIT, Source
from retrofit_watch.system import disk, git

# How alike a new line must be to be the old one rewritten: in its place, or anywhere.
ALIKE_IN_PLACE = 0.4
ALIKE_ANYWHERE = 0.7
MAX_CONTINUED = 30  # lines
MAX_COMPARED = 300  # lines, and characters of each


@dataclass(eq=False)
class TrackedLine:
    """One line. A key is a wording of it without what the client substitutes; "" is its absence."""

    file: str
    keys: list[str]  # in the order met, the blamed one first
    in_version: dict[str, str] = field(default_factory=dict)
    today: str | None = None  # None with no file to tell


class LineHistory:
    """One skill's. It reads each file once and asks git once, so it serves until it `is_stale`."""

    def __init__(
        self, entry: str, first_runs: Mapping[Version, float], locate: Callable[[], Source | None]
    ) -> None:
        self.entry = entry  # the name of the skill's entry file
        self.first_runs = first_runs
        self.versions = {each.id: each for each in sorted(first_runs, key=first_runs.__getitem__)}
        self.stamps: dict[str, tuple[int, int]] = {}  # of the files that its answers came from
        self._locate, self._silences = locate, git.silence.count
        self._values = {value for each in first_runs for value in each.wording.values}
        self._keys: dict[str, list[str]] = {}
        self._today: dict[str, str | None] = {}
        self._changed_at: dict[str, float] = {}
        self._put_back: dict[tuple[str, float], bool] = {}
        self._trails: dict[str, TrackedLine] = {}

    @cached_property
    def location(self) -> Source | None:
        return self._locate()

    @property
    def is_stale(self) -> bool:
        return any(disk.stamp(path) != stamp for path, stamp in list(self.stamps.items()))

    @property
    def may_lack_answers(self) -> bool:
        return bool(git.silence.since(self._silences))

    @property
    def has_moved(self) -> bool:
        return "location" in vars(self) and self.location != self._locate()

    def depend_on(self, path: str) -> None:
        if path not in self.stamps:
            for each in (*files.all_in(path), *history.signs_of_change(path)):
                self.stamps.setdefault(each, disk.stamp(each))

    def changed_at(self, path: str) -> float:
        if path not in self._changed_at:
            self.depend_on(path)
            self._changed_at[path] = history.changed_at(path)
        return self._changed_at[path]

    def was_put_back(self, path: str, since: float) -> bool:
        """Whether it has changed since then, and yet is as it was."""
        if (path, since) not in self._put_back:
            has_changed = self.changed_at(path) > since
            self._put_back[path, since] = has_changed and history.is_as_at(path, since)
        return self._put_back[path, since]

    def first_run(self, version: str) -> float:
        return self.first_runs[self.versions[version]]

    def keys_in(self, text: str, values: Sequence[str] = ()) -> list[str]:
        if values:
            return versions.keys(text, self._values.union(values))
        if text not in self._keys:
            self._keys[text] = versions.keys(text, self._values)
        return self._keys[text]

    def keys_of(self, version: str) -> list[str]:
        return self.keys_in(self.versions[version].wording.text) if version in self.versions else []

    def keys_at(self, version: str, lines: Iterable[int]) -> set[str]:
        keys = self.keys_of(version)
        return {keys[line] for line in lines if line < len(keys)}

    def key_of(self, blame: Blame) -> str:
        stored = "".join(self.keys_at(blame.version, [blame.index]))
        return stored or self.keys_in(blame.text, blame.values)[0] or blame.text

    def line_of(self, key: str, otherwise: str = "") -> str:
        """With its spacing and the lines that continue it, from any text that was looked at."""
        found = (text.split("\n")[e.index(key) :] for text, e in self._keys.items() if key in e)
        statement = re.sub(r"\\\r?\n", " ", "\n".join(next(found, [otherwise])[:MAX_CONTINUED]))
        return versions.without(statement.partition("\n")[0], self._values).strip()

    def path_of(self, file: str) -> str | None:
        if self.location is None or self.location.kind == KIT:  # no run loads a kit's own file
            return None
        return files.inside(self.location, file)

    def text_today(self, file: str) -> str | None:
        """Masked, with blank lines for the frontmatter, so that an index is a line of the file."""
        if file not in self._today:
            path = self.path_of(file)
            if path:
                self.depend_on(path)
            lines = files.lines_of(path) if path else []
            self._today[file] = _as_loaded(lines, file == self.entry) if lines else None
        return self._today[file]

    def keys_today(self, file: str) -> list[str] | None:
        text = self.text_today(file)
        return None if text is None else self.keys_in(text)

    def is_todays(self, version: str) -> bool:
        today = self.keys_today(self.entry)
        return today is not None and self._is_that_version(today, version)

    def version_of(self, content: str) -> str | None:
        """The version that this whole entry file, as a commit has it, would load as."""
        keys = self.keys_in(_as_loaded(content.removeprefix("\ufeff").split("\n"), is_entry=True))
        return next((each for each in self.versions if self._is_that_version(keys, each)), None)

    def line_today(self, trail: TrackedLine) -> int | None:
        keys = self.keys_today(trail.file) or []
        return keys.index(trail.today) + 1 if trail.today and trail.today in keys else None

    def trail_of(self, blame: Blame) -> TrackedLine:
        """Ask for the oldest blame first: a trail leads forwards."""
        key = self.key_of(blame)
        if key not in self._trails:
            trail = self._follow(TrackedLine(blame.file, [key]), blame.version)
            # An old copy may have been met after the line was rewritten.
            known = next((self._trails[each] for each in trail.keys if each in self._trails), trail)
            if known is not trail:
                known.keys += [each for each in trail.keys if each not in known.keys]
                known.in_version.update({v: k for v, k in trail.in_version.items() if k})
            for each in trail.keys:
                self._trails.setdefault(each, known)
        return self._trails[key]

    def _is_that_version(self, keys: list[str], version: str) -> bool:
        own = list(filter(None, self.keys_of(version)))
        return version in self.versions and list(filter(None, keys)) == own

    def _follow(self, trail: TrackedLine, start: str) -> TrackedLine:
        key = trail.keys[0]
        last = self.keys_of(start) or [key]
        is_later = False

        def step(keys: list[str], can_tell: bool) -> str | None:
            nonlocal key, last
            found = next((each for each in reversed(trail.keys) if each in keys), None)
            if found is None and can_tell:
                found = _rewritten(key, last, keys)
                trail.keys += [found] if found else []
            if found and can_tell:
                key, last = found, keys
            return found

        for version in self.versions.values():
            if version.file == trail.file:
                is_later = is_later or key in self.keys_of(version.id)
                found = step(self.keys_of(version.id), is_later and version.is_whole)
                if found is not None:
                    trail.in_version[version.id] = found
        if (today := self.keys_today(trail.file)) is not None:
            trail.today = step(today, True) or self._moved(key)
        return trail

    def _moved(self, key: str) -> str:
        names = []
        if self.location:
            self.depend_on(self.location.path)
            names = files.prose_in(self.location)
        return key if any(key in (self.keys_today(name) or ()) for name in names) else ""


def _as_loaded(lines: list[str], is_entry: bool) -> str:
    start = files.body_start(lines) if is_entry else 0
    return "\n" * start + loaded_text.masked("\n".join(each.rstrip() for each in lines[start:]))


def _rewritten(key: str, before: list[str], after: list[str]) -> str:
    """The new line that stands for this one, if any does."""
    before, after = (list(filter(None, each)) for each in (before, after))
    new, gone = set(after) - set(before), set(before) - set(after)
    at = before.index(key) if key in before else -1
    changes = SequenceMatcher(None, before, after).get_opcodes()
    old, in_place = next(
        ((before[a:b], after[c:d]) for _, a, b, c, d in changes if a <= at < b), ([], [])
    )
    if len(old) == len(in_place) == 1 and in_place[0] in new and len(before) > 1:
        return in_place[0]
    for candidates, enough in ((in_place, ALIKE_IN_PLACE), (after, ALIKE_ANYWHERE)):
        best = _closest(key, [each for each in candidates if each in new], enough)
        if best and _closest(best, [key, *sorted(gone)], enough) == key:
            return best
    return ""


def _closest(key: str, candidates: list[str], enough: float) -> str:
    best, matcher = "", SequenceMatcher(None, "", key[:MAX_COMPARED], autojunk=False)
    for candidate in candidates[:MAX_COMPARED]:
        matcher.set_seq1(candidate[:MAX_COMPARED])
        if matcher.quick_ratio() > enough and (ratio := matcher.ratio()) > enough:
            best, enough = candidate, ratio
    return best
