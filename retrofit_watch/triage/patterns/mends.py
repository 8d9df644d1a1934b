"""A pattern's latest mend, and which runs had it.

A mend is a change of the words that failed in the blamed line, or of the script that it runs; after
a verdict of lessons, it is any change of the skill. So is an edit that we applied.

A kit changes every day, so no other change in its repo counts, except closing a finding of ours.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Run
from retrofit_watch.skills import files, plugins
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.history import Commit, commits, edits
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.text import shell_words
from retrofit_watch.triage.patterns import failing_words
from retrofit_watch.triage.patterns.filed_findings import Filing
from retrofit_watch.triage.patterns.line_history import LineHistory, TrackedLine
from retrofit_watch.triage.store.documents import Edit

MAX_COMPLAINTS = 10  # of one wording


class MendKind(Enum):
    LINE = "line"
    SCRIPT = "script"
    SKILL = "skill"
    FINDING = "finding"


@dataclass(frozen=True)
class Mend:
    what: MendKind
    at: float
    path: str  # the file or folder that changed, if it is on this machine
    is_in: Callable[[Run], bool]
    keys: frozenset[str] = frozenset()  # the mended line's wordings; "" if it was removed

    def is_in_copy(self, copy: Source) -> bool:
        """Tell whether another copy of the skill has the same text where it changed."""
        if os.path.isdir(self.path):
            mended = copy.at(self.path)
            pairs = [(mended.path_of(name), name) for name in files.names_in(mended)]
        else:
            ends = (e for e in files.names_in(copy) if self.path.endswith(os.path.normpath(e)))
            pairs = [(self.path, name) for name in sorted(ends, key=len)[-1:]]
        return all(files.lines_of(a) == files.lines_of(copy.path_of(b)) for a, b in pairs)

    def commit(self) -> Commit | None:
        """The first that has it."""
        since = [each for each in commits(self.path) if each.at >= int(self.at)]
        return since[-1] if since else None


def of_line(trail: TrackedLine, failures: list[Card], history: LineHistory) -> Mend | None:
    """`failures` are those that blame the line, the oldest first."""
    same = _alike(trail, failures, history)
    trail = TrackedLine(
        trail.file,
        [same[key] for key in trail.keys],
        {version: same[key] for version, key in trail.in_version.items()},
        None if trail.today is None else same[trail.today],
    )
    first: dict[str, float] = {}
    blamed: dict[str, float] = {}  # each wording that failed, and when it did in the source
    source = history.location.path if history.location else None
    for each in reversed(failures):
        assert each.blame
        key = same[history.key_of(each.blame)]
        first[key] = each.at
        # A kit's file stands for its copies too.
        is_the_source = paths.real(each.owner.path) == source and not each.owner.kit
        blamed[key] = each.at if is_the_source else blamed.get(key, 0)
    born: dict[str, float] = {}
    for version, key in trail.in_version.items():
        born[key] = min(born.get(key, float("inf")), history.first_run(version))
    born = {**first, **born}
    path = (history.path_of(trail.file) or "") if trail.today is not None else ""
    if len({*born, *([trail.today] if path else [])}) < 2:
        return None
    if path:
        _date_by_file(born, trail, path, history, same)
    latest = max(reversed(born), key=born.__getitem__)
    if all(key == latest for key in blamed):
        return None
    at = born[latest]
    if path and any(at < moment for key, moment in blamed.items() if key != latest):
        at = max(at, min(disk.modified(path), _first_run(trail, latest, history)))  # it was pulled

    def is_in(run: Run) -> bool:
        return any(trail.in_version.get(each.version) == latest for each in run.passages)

    return Mend(MendKind.LINE, at, path, is_in, frozenset(e for e in same if same[e] == latest))


def _alike(trail: TrackedLine, failures: list[Card], history: LineHistory) -> dict[str, str]:
    """For each wording, the first that has the same words where it fails, or where it last did."""
    same, last = {"": ""}, list[Card]()
    blamed: dict[str, dict[str, Card]] = {}
    for card in failures:
        assert card.blame
        blamed.setdefault(history.key_of(card.blame), {})[card.fingerprint] = card
    first_of_its_kind: dict[str, list[Card]] = {}
    for key in dict.fromkeys([*trail.keys, *blamed, *trail.in_version.values(), trail.today or ""]):
        own = list(blamed.get(key, {}).values())[-MAX_COMPLAINTS:]
        line = history.line_of(key, own[0].blame.text if own and own[0].blame else key)
        for other, cards in first_of_its_kind.items() if key else ():
            earlier = history.line_of(other, cards[0].blame.text if cards[0].blame else other)
            if all(failing_words.are_in_both(each, earlier, line) for each in cards):
                same[key] = other
        if key not in same:
            same[key], last = key, own or last
            first_of_its_kind.update({key: last} if last else {})
    return same


def _first_run(trail: TrackedLine, key: str, history: LineHistory) -> float:
    versions = (version for version, each in trail.in_version.items() if each == key)
    return min((history.first_run(each) for each in versions), default=float("inf"))


def _date_by_file(
    born: dict[str, float],
    trail: TrackedLine,
    path: str,
    history: LineHistory,
    same: dict[str, str],
) -> None:
    """A wording is as old as its commit, however late a stale copy of it ran."""
    today, committed = trail.today or "", None
    for edit in edits(path):
        added, removed = (
            {same.get(key, key) for key in history.keys_in(each)}
            for each in (edit.added, edit.removed)
        )
        for key in (added - removed).intersection(born).difference([today, ""]):
            born[key] = min(born[key], edit.commit.at)
        if today and today in added.symmetric_difference(removed):
            committed = edit.commit.at if today in added else None
        elif not today and (added ^ removed).intersection(trail.keys):
            committed = None if added.intersection(trail.keys) else edit.commit.at
    at = committed or history.changed_at(path)
    was_restored = today == trail.keys[0]
    born[today] = at if was_restored else min(at, born.pop(today, at))


def of_script(
    command: str, line: str, cwd: str, first_seen: float, history: LineHistory
) -> Mend | None:
    """The script is one that both the failed command and the blamed line name."""
    source = history.location
    if source is None or is_installed_copy(source):
        return None
    for program in (each.program for each in shell_words.core(command)):
        if not (shell_words.is_path(program) and paths.base_name(program) in line):
            continue
        name = program.rpartition(f"{os.path.basename(source.path)}/")[2]
        places = [(source.path, name), (cwd, program), (git.root(source.path), program)]
        for root, relative in places:
            path = files.below(root, relative) if root else None
            if path and source.kit and git.root(path) == git.root(source.path):
                return None
            if path:
                history.depend_on(path)
            if path and os.path.isfile(path):
                at = history.changed_at(path) if disk.modified(path) > first_seen else 0
                bundled = name if root == source.path else ""
                is_mended = at > first_seen and not history.was_put_back(path, first_seen)
                return _by_time(MendKind.SCRIPT, at, path, bundled) if is_mended else None
    return None


def of_skill(last_seen: float, decided: set[str], history: LineHistory) -> Mend | None:
    """`decided` are the versions that the lesson was drawn from."""
    source, found = history.location, []
    known = [
        each.id
        for each in history.versions.values()
        if each.file == history.entry and each.is_whole
    ]
    # Where the lesson's version is not known, the first that is may be that very one.
    newer = {v: at for v in known["" in decided :] if (at := history.first_run(v)) > last_seen}
    current = set(filter(history.is_todays, newer))
    folder = source.path if source and not is_installed_copy(source) else ""
    has_text = folder and history.keys_today(history.entry) is not None
    is_reworded = has_text and "" not in decided and not any(map(history.is_todays, decided))
    if folder and not is_reworded and history.was_put_back(folder, last_seen):
        return None
    if source and is_reworded and (edited := history.changed_at(source.entry_path)) > last_seen:
        at = min([edited, *(newer[each] for each in current)])
        ahead = {
            v for v in newer if newer[v] > at and not _is_behind(v, history, source.entry_path)
        }
        found.append(_by_version(at, source.entry_path, current | ahead))
    elif newer:
        latest = list(newer)[-1]
        found.append(_by_version(newer[latest], "", {latest}))
    if source and folder and (at := history.changed_at(folder)) > last_seen:
        if not found:
            return _by_time(MendKind.SKILL, at, folder, history.entry)
        if at > max(found[0].at, history.changed_at(source.entry_path)):  # another file, since
            had_text = found[0].is_in
            return Mend(MendKind.SKILL, at, folder, lambda run: run.at >= at and had_text(run))
    return next(iter(found), None)


def of_edit(edit: Edit, history: LineHistory) -> Mend | None:
    """One that we applied, for as long as its words are there."""
    name = edit.replacements[0].file
    path = edit.written[0].path if edit.written else history.path_of(name)
    if path is None:
        return None
    history.depend_on(path)
    text = "\n".join(each.rstrip("\r") for each in files.lines_of(path))
    is_there = all(e.new.strip() in text for e in edit.replacements if e.file == name)
    if not is_there:
        return None
    mend = _by_time(MendKind.SKILL, edit.applied_at, path, name)
    words = ["".join(history.keys_in(each.new)) for each in edit.replacements if each.file == name]

    def is_in(run: Run) -> bool:
        """Go by the text that it loaded: its copy may have been updated since."""
        if name != history.entry or run.version not in history.versions:
            return mend.is_in(run)
        loaded = "".join(history.keys_of(run.version))
        return run.at >= mend.at and all(each in loaded for each in words)

    return replace(mend, is_in=is_in)


def of_closing(filing: Filing, earlier: Mend | None) -> Mend:
    """Make a mend of a closed finding. A run also needs any edit that was made for it."""
    at = filing.closed_at
    if earlier and earlier.at >= int(filing.filed_at):
        return Mend(earlier.what, at, earlier.path, lambda e: e.at >= at and earlier.is_in(e))
    return Mend(MendKind.FINDING, at, filing.path, lambda run: run.at >= at)


def _is_behind(version: str, history: LineHistory, path: str) -> bool:
    """Whether it has a line that a commit took out of today's file."""
    removed = {key for each in edits(path) for key in history.keys_in(each.removed)}
    extra = set(history.keys_of(version)).difference(history.keys_today(history.entry) or (), [""])
    return not extra or not extra.isdisjoint(removed)


def _by_version(at: float, path: str, versions: set[str]) -> Mend:
    return Mend(MendKind.SKILL, at, path, lambda run: run.version in versions)


def _by_time(what: MendKind, at: float, path: str, bundled: str) -> Mend:
    """A later run has it, unless it ran from a copy whose file differs, or is the client's."""

    def is_in(run: Run) -> bool:
        if run.at < at or not (bundled and os.path.isabs(run.source.path)):
            return run.at >= at
        copy = run.source.path_of(bundled)
        if os.path.isfile(path) and os.path.isfile(copy):
            return files.lines_of(copy) == files.lines_of(path)
        return not plugins.is_the_clients(copy) or disk.modified(run.source.path) >= at

    return Mend(what, at, path, is_in)
