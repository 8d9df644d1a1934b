"""Follows a line of a skill through its versions to today's file, as it is rewritten or moved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from retrofit_watch.skills import files, loaded, versions
from retrofit_watch.skills.clones import Location
from retrofit_watch.triage.model import Sighting, Version

# How alike a new line must be to be the old one rewritten: in its place, or anywhere.
ALIKE_IN_PLACE = 0.4
ALIKE_ANYWHERE = 0.7
MAX_COMPARED = 300  # lines, and characters of each


@dataclass(eq=False)
class Trail:
    """One line. A key is a wording of it without what the client substitutes; "" is its absence."""

    file: str
    keys: list[str]  # in the order met, the blamed one first
    in_version: dict[int, str] = field(default_factory=dict)
    today: str | None = None  # None with no file to tell


class Lineage:
    """One skill's. It reads each of today's files once, so make another when one changes."""

    def __init__(
        self, known: Sequence[Version], location: Location | None, on_read: Callable[[str], object]
    ) -> None:
        self.versions = {each.id: each for each in sorted(known, key=lambda each: each.first_run)}
        self.location = location
        self._on_read = on_read
        self._values = {value for each in known for value in each.wording.values}
        self._keys: dict[int, list[str]] = {}
        self._today: dict[str, list[str] | None] = {}
        self._trails: dict[str, Trail] = {}

    def keys_in(self, text: str, values: Sequence[str] = ()) -> list[str]:
        return versions.keys(text, self._values.union(values))

    def keys_of(self, version: int) -> list[str]:
        if version not in self._keys:
            self._keys[version] = self.keys_in(self.versions[version].wording.text)
        return self._keys[version]

    def keys_at(self, version: int, lines: Sequence[int]) -> set[str]:
        keys = self.keys_of(version) if version in self.versions else []
        return {keys[line] for line in lines if line < len(keys)}

    def key_of(self, sighting: Sighting) -> str:
        blame, spot = sighting.point.blame, sighting.spot
        assert blame
        keys = self.keys_at(spot[0], [spot[1]]) if spot else ()
        return next(iter(keys), "") or self.keys_in(blame.text, blame.values)[0] or blame.text

    def path_of(self, file: str) -> str | None:
        return files.inside(self.location.folder, file) if self.location else None

    def keys_today(self, file: str) -> list[str] | None:
        """Those of the frontmatter are blank, so that an index is a line of the file."""
        if file not in self._today:
            path = self.path_of(file)
            if path:
                self._on_read(path)
            lines = files.lines_of(path) if path else []
            start = files.body_start(lines) if file == files.MAIN else 0
            text = "\n" * start + loaded.masked("\n".join(each.rstrip() for each in lines[start:]))
            self._today[file] = self.keys_in(text) if lines else None
        return self._today[file]

    def is_todays(self, version: int | None) -> bool:
        today = self.keys_today(files.MAIN)
        if version not in self.versions or version is None or today is None:
            return False
        return list(filter(None, today)) == list(filter(None, self.keys_of(version)))

    def version_of(self, content: str) -> int | None:
        """The version that this whole `SKILL.md`, as a commit has it, would load as."""
        lines = [each.rstrip() for each in content.removeprefix("\ufeff").split("\n")]
        body = loaded.masked("\n".join(lines[files.body_start(lines) :]))
        keys = list(filter(None, self.keys_in(body)))
        return next((v for v in self.versions if list(filter(None, self.keys_of(v))) == keys), None)

    def line_today(self, trail: Trail) -> int | None:
        keys = self.keys_today(trail.file) or []
        return keys.index(trail.today) + 1 if trail.today and trail.today in keys else None

    def trail_of(self, sighting: Sighting) -> Trail:
        """Ask for the oldest sighting first: a trail leads forwards."""
        assert sighting.point.blame
        key = self.key_of(sighting)
        if key not in self._trails:
            start = sighting.spot[0] if sighting.spot else None
            trail = self._follow(Trail(sighting.point.blame.file, [key]), start)
            # An old copy may have been met after the line was rewritten.
            known = next((self._trails[each] for each in trail.keys if each in self._trails), trail)
            if known is not trail:
                known.keys += [each for each in trail.keys if each not in known.keys]
                known.in_version.update({v: k for v, k in trail.in_version.items() if k})
            for each in trail.keys:
                self._trails.setdefault(each, known)
        return self._trails[key]

    def _follow(self, trail: Trail, start: int | None) -> Trail:
        key = trail.keys[0]
        last = self.keys_of(start) if start in self.versions and start else [key]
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
        names = files.prose_in(self.location.folder) if self.location else []
        return key if any(key in (self.keys_today(name) or ()) for name in names) else ""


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
