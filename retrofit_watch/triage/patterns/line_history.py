"""Follows a line of a skill through its versions to today's file, as it is rewritten or moved."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property

from retrofit_watch.runs.card import Blame
from retrofit_watch.runs.session import Version
from retrofit_watch.skills import files, git_history, loaded_text, versions
from retrofit_watch.skills.source import INSTRUCTIONS_FILE, KIT, Source
from retrofit_watch.system import disk, git

# How alike a new line must be to count as the old one rewritten: in its place, or anywhere.
ALIKE_IN_PLACE = 0.4
ALIKE_ANYWHERE = 0.7
MAX_CONTINUED = 30  # the most lines that backslashes can join into one statement
MAX_COMPARED = 300  # the most lines that are compared, and the most characters of each


@dataclass(eq=False)
class TrackedLine:
    """One line of a skill, followed through its wordings.

    A key is a wording without its spacing and without what the client substitutes. The key ""
    means that the line is absent.
    """

    file: str
    keys: list[str]  # the line's keys in the order met, the blamed one first
    in_version: dict[str, str] = field(default_factory=dict)  # the line's key, by version id
    today: str | None = None  # the line's key in today's file; None if there is no such file


class LineHistory:
    """The history of one skill's lines, across its versions and its files as they are today.

    It reads each file once and asks git once, so it serves until it `is_stale`.
    """

    def __init__(
        self, entry: str, first_runs: Mapping[Version, float], locate: Callable[[], Source | None]
    ) -> None:
        self._usual_entry = entry
        self.first_runs = first_runs
        oldest_first = sorted(first_runs, key=lambda version: first_runs[version])
        self.versions = {version.id: version for version in oldest_first}
        self.stamps: dict[str, tuple[int, int]] = {}  # the stamp of each file behind its answers
        self._locate = locate
        self._git_silences_at_start = git.silence.count
        self._substituted = {value for version in first_runs for value in version.wording.values}
        self._keys_by_text: dict[str, list[str]] = {}
        self._texts_today: dict[str, str | None] = {}
        self._changed_at: dict[str, float] = {}
        self._was_put_back: dict[tuple[str, float], bool] = {}
        self._trails_by_key: dict[str, TrackedLine] = {}

    @cached_property
    def location(self) -> Source | None:
        """Where the skill's source is on this machine, if it can be found."""
        return self._locate()

    @cached_property
    def entry(self) -> str:
        """The name of the skill's entry file. A repo's instructions may begin in `AGENTS.md`."""
        if self._usual_entry != INSTRUCTIONS_FILE or self.location is None:
            return self._usual_entry
        return files.entry_name(self.location)

    @property
    def is_stale(self) -> bool:
        """Whether a file has changed that an answer came from."""
        return any(disk.stamp(path) != stamp for path, stamp in list(self.stamps.items()))

    @property
    def may_lack_answers(self) -> bool:
        """Whether git has failed to answer a question since this history was created."""
        return bool(git.silence.cause_since(self._git_silences_at_start))

    @property
    def has_moved(self) -> bool:
        """Whether the skill's source is no longer where it was first found."""
        was_located = "location" in vars(self)
        return was_located and self.location != self._locate()

    def depend_on(self, path: str) -> None:
        """Note the state of a file or folder and of its repo, so that a change sets `is_stale`."""
        if path not in self.stamps:
            for file in (*files.list_tree(path), *git_history.files_to_watch(path)):
                self.stamps.setdefault(file, disk.stamp(file))

    def changed_at(self, path: str) -> float:
        """Return when a file or folder last changed, or 0 if that is not known."""
        if path not in self._changed_at:
            self.depend_on(path)
            self._changed_at[path] = git_history.changed_at(path)
        return self._changed_at[path]

    def was_put_back(self, path: str, since: float) -> bool:
        """Tell whether a file or folder has changed since that time, and yet is as it was then."""
        if (path, since) not in self._was_put_back:
            has_changed = self.changed_at(path) > since
            self._was_put_back[path, since] = has_changed and git_history.is_same_as_at(path, since)
        return self._was_put_back[path, since]

    def first_run(self, version: str) -> float:
        """Return the time at which a version was first used."""
        return self.first_runs[self.versions[version]]

    def keys_in(self, text: str, values: Sequence[str] = ()) -> list[str]:
        """Return the key of each line of a text. `values` are further substituted parts to drop."""
        if values:
            return versions.comparison_keys(text, self._substituted.union(values))
        if text not in self._keys_by_text:
            self._keys_by_text[text] = versions.comparison_keys(text, self._substituted)
        return self._keys_by_text[text]

    def keys_of(self, version: str) -> list[str]:
        """Return the key of each line of a version, or no keys if the version is not known."""
        return self.keys_in(self.versions[version].wording.text) if version in self.versions else []

    def keys_at(self, version: str, lines: Iterable[int]) -> set[str]:
        """Return the keys of the lines at these indexes in a version."""
        keys = self.keys_of(version)
        return {keys[line] for line in lines if line < len(keys)}

    def key_of(self, blame: Blame) -> str:
        """Return the key of a blamed line, from its stored version or else from its own text."""
        stored_key = "".join(self.keys_at(blame.version, [blame.index]))
        return stored_key or self.keys_in(blame.text, blame.values)[0] or blame.text

    def find_line(self, key: str, default: str = "") -> str:
        """Return the line that has this key, with its spacing and the lines that continue it.

        The line can come from any text that has been looked at. Substituted values are left out.
        """
        lines = [default]
        for text, keys in self._keys_by_text.items():
            if key in keys:
                lines = text.split("\n")[keys.index(key) :]
                break
        joined = re.sub(r"\\\r?\n", " ", "\n".join(lines[:MAX_CONTINUED]))
        return versions.remove_values(joined.partition("\n")[0], self._substituted).strip()

    def path_of(self, file: str) -> str | None:
        """Return the path of one of the skill's files, or None if there is no source to look in."""
        if self.location is None or self.location.kind == KIT:  # No run loads a kit's own file.
            return None
        return files.resolve_in_source(self.location, file)

    def text_today(self, file: str) -> str | None:
        """Return today's text of one of the skill's files, masked; None if it cannot be read.

        Blank lines stand for the frontmatter, so that each line keeps its place in the file.
        """
        if file not in self._texts_today:
            text = None
            if path := self.path_of(file):
                self.depend_on(path)
                if lines := files.read_lines(path):
                    text = _render_as_loaded(lines, is_entry=file == self.entry)
            self._texts_today[file] = text
        return self._texts_today[file]

    def keys_today(self, file: str) -> list[str] | None:
        """Return the key of each line that a file has today, or None if it cannot be read."""
        text = self.text_today(file)
        return None if text is None else self.keys_in(text)

    def is_todays(self, version: str) -> bool:
        """Tell whether a version has the same lines as today's entry file."""
        keys = self.keys_today(self.entry)
        return keys is not None and self._matches_version(keys, version)

    def version_of(self, content: str) -> str | None:
        """Find the known version that a whole entry file, as a commit has it, would load as."""
        lines = content.removeprefix("\ufeff").split("\n")
        keys = self.keys_in(_render_as_loaded(lines, is_entry=True))
        for version in self.versions:
            if self._matches_version(keys, version):
                return version
        return None

    def line_today(self, trail: TrackedLine) -> int | None:
        """Return the number of a tracked line in today's file, or None if it is not there."""
        keys = self.keys_today(trail.file) or []
        if trail.today and trail.today in keys:
            return keys.index(trail.today) + 1
        return None

    def trail_of(self, blame: Blame) -> TrackedLine:
        """Return the tracked line that a blame points at.

        Ask for the oldest blame first, because a line is only followed forwards.
        """
        key = self.key_of(blame)
        if key not in self._trails_by_key:
            trail = self._follow_line(TrackedLine(blame.file, [key]), blame.version)
            merged = self._merge_into_known_trail(trail)
            for wording in trail.keys:
                self._trails_by_key.setdefault(wording, merged)
        return self._trails_by_key[key]

    def _merge_into_known_trail(self, trail: TrackedLine) -> TrackedLine:
        """Merge a new trail into a known one that shares a key, and return whichever is kept.

        They overlap when an old copy of the skill was met after the line was rewritten.
        """
        known = next(
            (self._trails_by_key[key] for key in trail.keys if key in self._trails_by_key), None
        )
        if known is None:
            return trail
        known.keys += [key for key in trail.keys if key not in known.keys]
        known.in_version.update({version: key for version, key in trail.in_version.items() if key})
        return known

    def _matches_version(self, keys: list[str], version: str) -> bool:
        """Tell whether these keys are the lines of a known version, apart from blank lines."""
        if version not in self.versions:
            return False
        return _drop_blanks(keys) == _drop_blanks(self.keys_of(version))

    def _follow_line(self, trail: TrackedLine, start_version: str) -> TrackedLine:
        """Fill in a trail with the line's key in each version of its file, and in today's file."""
        current_key = trail.keys[0]
        previous_keys = self.keys_of(start_version) or [current_key]

        def advance_to(keys: list[str], can_show_rewrite: bool) -> str | None:
            """Return the line's key in the next text: "" if it is gone, None if that is unknown."""
            nonlocal current_key, previous_keys
            match = next((key for key in reversed(trail.keys) if key in keys), None)
            if not can_show_rewrite:
                return match
            if match is None:
                match = _find_rewrite(current_key, previous_keys, keys)
                if match:
                    trail.keys.append(match)
            if match:
                current_key = match
                previous_keys = keys
            return match

        has_appeared = False
        for version in self.versions.values():
            if version.file != trail.file:
                continue
            keys = self.keys_of(version.id)
            has_appeared = has_appeared or current_key in keys
            match = advance_to(keys, can_show_rewrite=has_appeared and version.is_whole)
            if match is not None:
                trail.in_version[version.id] = match

        keys_today = self.keys_today(trail.file)
        if keys_today is not None:
            match = advance_to(keys_today, can_show_rewrite=True)
            if match:
                trail.today = match
            else:  # The line may have moved to another of the skill's files.
                trail.today = current_key if self._is_in_any_file(current_key) else ""
        return trail

    def _is_in_any_file(self, key: str) -> bool:
        """Tell whether any of the skill's prose files has a line with this key today."""
        if not self.location:
            return False
        self.depend_on(files.own_path(self.location))
        return any(
            key in (self.keys_today(name) or ()) for name in files.list_prose_files(self.location)
        )


def _render_as_loaded(lines: list[str], is_entry: bool) -> str:
    """Join and mask a file's lines, with blank lines in place of an entry file's frontmatter."""
    start = files.body_start(lines) if is_entry else 0
    return "\n" * start + loaded_text.mask_skill_text(
        "\n".join(line.rstrip() for line in lines[start:])
    )


def _drop_blanks(keys: list[str]) -> list[str]:
    return list(filter(None, keys))


def _find_rewrite(key: str, before: list[str], after: list[str]) -> str:
    """Return the key in `after` that took the place of `key` in `before`, or "" if none did."""
    before = _drop_blanks(before)
    after = _drop_blanks(after)
    added = set(after) - set(before)
    removed = set(before) - set(after)

    # Find the block of the diff that has the line, and what stands in its place.
    old_block: list[str] = []
    new_block: list[str] = []
    if key in before:
        index = before.index(key)
        opcodes = SequenceMatcher(None, before, after).get_opcodes()
        for _, old_start, old_end, new_start, new_end in opcodes:
            if old_start <= index < old_end:
                old_block = before[old_start:old_end]
                new_block = after[new_start:new_end]
                break

    if len(old_block) == len(new_block) == 1 and new_block[0] in added and len(before) > 1:
        return new_block[0]
    for candidates, threshold in ((new_block, ALIKE_IN_PLACE), (after, ALIKE_ANYWHERE)):
        best = _find_closest(key, [line for line in candidates if line in added], threshold)
        # The new line must not be more like another line that was removed.
        if best and _find_closest(best, [key, *sorted(removed)], threshold) == key:
            return best
    return ""


def _find_closest(key: str, candidates: list[str], threshold: float) -> str:
    """Return the candidate that is most like the key, or "" if none is above the threshold."""
    best = ""
    best_ratio = threshold
    matcher = SequenceMatcher(None, "", key[:MAX_COMPARED], autojunk=False)
    for candidate in candidates[:MAX_COMPARED]:
        matcher.set_seq1(candidate[:MAX_COMPARED])
        if matcher.quick_ratio() > best_ratio and (ratio := matcher.ratio()) > best_ratio:
            best = candidate
            best_ratio = ratio
    return best
