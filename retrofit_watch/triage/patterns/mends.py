"""Finds the changes that mended a pattern, and tells which runs had them.

A mend is a change of the words that failed in the blamed line, or of the script that it runs; after
a verdict of lessons, it is any change of the skill. An edit that we applied is a mend too.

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
from retrofit_watch.skills.git_history import Commit, commits, edits
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.text import shell_words
from retrofit_watch.triage.patterns import failing_words
from retrofit_watch.triage.patterns.filed_findings import Filing
from retrofit_watch.triage.patterns.line_history import LineHistory, TrackedLine
from retrofit_watch.triage.store.documents import Edit

MAX_COMPLAINTS = 10  # the most complaints that are compared for one wording of a line


class MendKind(Enum):
    """What a mend changed."""

    LINE = "line"
    SCRIPT = "script"
    SKILL = "skill"
    FINDING = "finding"


@dataclass(frozen=True)
class Mend:
    """A change that may have removed the cause of a pattern."""

    what: MendKind
    at: float
    path: str  # the file or folder that changed, if it is on this machine
    is_in: Callable[[Run], bool]  # tells whether a run had the change
    keys: frozenset[str] = frozenset()  # the mended line's wordings; "" if it was removed

    def is_in_copy(self, copy: Source) -> bool:
        """Tell whether another copy of the skill has the same text in the files that changed."""
        if os.path.isdir(self.path):
            mended = copy.with_path(self.path)
            return all(
                files.read_lines(mended.path_of(name)) == files.read_lines(copy.path_of(name))
                for name in files.list_file_names(mended)
            )
        names = [
            name
            for name in files.list_file_names(copy)
            if self.path.endswith(os.path.normpath(name))
        ]
        if not names:
            return True
        longest_name = sorted(names, key=len)[-1]
        return files.read_lines(self.path) == files.read_lines(copy.path_of(longest_name))

    def commit(self) -> Commit | None:
        """Find the first commit that has the mend."""
        newest_first = [commit for commit in commits(self.path) if commit.at >= int(self.at)]
        return newest_first[-1] if newest_first else None


def find_line_mend(trail: TrackedLine, failures: list[Card], history: LineHistory) -> Mend | None:
    """Find the latest change to the failing words of a blamed line.

    `failures` are the cards that blame the line, the oldest first.
    """
    # From here on, wordings that would fail alike count as one.
    canonical = _map_to_canonical_wordings(trail, failures, history)
    trail = TrackedLine(
        trail.file,
        [canonical[key] for key in trail.keys],
        {version: canonical[key] for version, key in trail.in_version.items()},
        None if trail.today is None else canonical[trail.today],
    )

    first_failed_at: dict[str, float] = {}
    # When each wording first failed in the skill's source; 0 if it failed only in copies.
    failed_in_source_at: dict[str, float] = {}
    source_path = history.location.path if history.location else None
    for card in reversed(failures):
        assert card.blame
        key = canonical[history.key_of(card.blame)]
        first_failed_at[key] = card.at
        # A kit's file stands for its copies too, so its path does not show that the source ran.
        if paths.resolve_links(card.owner.path) == source_path and not card.owner.kit:
            failed_in_source_at[key] = card.at
        else:
            failed_in_source_at.setdefault(key, 0)

    first_run_at: dict[str, float] = {}
    for version, key in trail.in_version.items():
        first_run_at[key] = min(first_run_at.get(key, float("inf")), history.first_run(version))
    written_at = {**first_failed_at, **first_run_at}

    path = ""
    wordings = set(written_at)
    if trail.today is not None:
        path = history.path_of(trail.file) or ""
        if path:
            wordings.add(trail.today)
    if len(wordings) < 2:
        return None
    if path:
        _date_wordings_by_file(written_at, trail, path, history, canonical)

    latest = max(reversed(written_at), key=lambda key: written_at[key])
    older_failures = [moment for key, moment in failed_in_source_at.items() if key != latest]
    if not older_failures:
        return None
    at = written_at[latest]
    if path and at < max(older_failures):
        # An older wording failed in the source after the mend was written, so it was pulled later.
        at = max(at, min(disk.modified_time(path), _find_first_run(trail, latest, history)))

    def is_in(run: Run) -> bool:
        """Tell whether the run went through a version that has the latest wording."""
        return any(trail.in_version.get(passage.version) == latest for passage in run.passages)

    mended_keys = frozenset(key for key in canonical if canonical[key] == latest)
    return Mend(MendKind.LINE, at, path, is_in, mended_keys)


def _map_to_canonical_wordings(
    trail: TrackedLine, failures: list[Card], history: LineHistory
) -> dict[str, str]:
    """Map each wording of a line to the first wording that has the same failing words.

    A wording that never failed is judged by the words in which the line last failed.
    """
    complaints_by_key: dict[str, dict[str, Card]] = {}
    for card in failures:
        assert card.blame
        complaints_by_key.setdefault(history.key_of(card.blame), {})[card.fingerprint] = card

    canonical = {"": ""}
    cards_by_canonical: dict[str, list[Card]] = {}
    last_cards: list[Card] = []
    keys = [*trail.keys, *complaints_by_key, *trail.in_version.values(), trail.today]
    for key in dict.fromkeys(keys):
        if not key:
            continue
        cards = list(complaints_by_key.get(key, {}).values())[-MAX_COMPLAINTS:]
        line = _find_line_text(key, cards, history)
        for earlier_key, earlier_cards in cards_by_canonical.items():
            earlier = _find_line_text(earlier_key, earlier_cards, history)
            if all(failing_words.would_fail_alike(card, earlier, line) for card in earlier_cards):
                canonical[key] = earlier_key
        if key not in canonical:
            canonical[key] = key
            if cards:
                last_cards = cards
            if last_cards:
                cards_by_canonical[key] = last_cards
    return canonical


def _find_line_text(key: str, cards: list[Card], history: LineHistory) -> str:
    """Return the text of a wording from the history, or else as the first card blames it."""
    default = cards[0].blame.text if cards and cards[0].blame else key
    return history.find_line(key, default)


def _find_first_run(trail: TrackedLine, key: str, history: LineHistory) -> float:
    """Return when a version with this wording of the line first ran; infinity if none has."""
    versions = [version for version, wording in trail.in_version.items() if wording == key]
    return min((history.first_run(version) for version in versions), default=float("inf"))


def _date_wordings_by_file(
    written_at: dict[str, float],
    trail: TrackedLine,
    path: str,
    history: LineHistory,
    canonical: dict[str, str],
) -> None:
    """Correct the times in `written_at` by the file's commits, and add today's wording.

    A wording is as old as its commit, however late a stale copy of it ran.
    """
    today = trail.today or ""
    committed_at = None  # when a commit last made the line as it is today
    for edit in edits(path):
        added = {canonical.get(key, key) for key in history.keys_in(edit.added)}
        removed = {canonical.get(key, key) for key in history.keys_in(edit.removed)}
        for key in added - removed:
            if key in written_at and key not in (today, ""):
                written_at[key] = min(written_at[key], edit.commit.at)
        changed = added ^ removed
        if today and today in changed:
            committed_at = edit.commit.at if today in added else None
        elif not today and changed.intersection(trail.keys):
            committed_at = None if added.intersection(trail.keys) else edit.commit.at
    at = committed_at or history.changed_at(path)
    was_restored = today == trail.keys[0]
    if not was_restored:
        # Taking the key out moves it to the end, where it wins a tie for the latest wording.
        at = min(at, written_at.pop(today, at))
    written_at[today] = at


def find_script_mend(
    command: str, line: str, cwd: str, first_seen: float, history: LineHistory
) -> Mend | None:
    """Find a change since `first_seen` to a script that the failed command and line both name."""
    source = history.location
    if source is None or is_installed_copy(source):
        return None
    for segment in shell_words.core_segments(command):
        program = segment.program
        if not (shell_words.is_path(program) and paths.base_name(program) in line):
            continue
        name = program.rpartition(f"{os.path.basename(source.path)}/")[2]
        places = [(source.path, name), (cwd, program), (git.root(source.path), program)]
        for root, relative in places:
            path = files.resolve_in_folder(root, relative) if root else None
            if not path:
                continue
            if source.kit and git.root(path) == git.root(source.path):
                return None
            history.depend_on(path)
            if not os.path.isfile(path):
                continue
            at = history.changed_at(path) if disk.modified_time(path) > first_seen else 0
            if at <= first_seen or history.was_put_back(path, first_seen):
                return None
            bundled_name = name if root == source.path else ""
            return _make_mend_by_time(MendKind.SCRIPT, at, path, bundled_name)
    return None


def find_skill_mend(
    last_seen: float, lesson_versions: set[str], history: LineHistory
) -> Mend | None:
    """Find any change to the skill since `last_seen`, the time of a lesson's newest card.

    `lesson_versions` are the versions that the lesson was drawn from; "" is an unknown version.
    """
    source = history.location
    is_version_unknown = "" in lesson_versions
    versions = [
        version.id
        for version in history.versions.values()
        if version.file == history.entry and version.is_whole
    ]
    if is_version_unknown:
        # The first version that is known may be the very one that the lesson was drawn from.
        versions = versions[1:]
    newer = {version: at for version in versions if (at := history.first_run(version)) > last_seen}
    current = {version for version in newer if history.is_todays(version)}

    folder = files.own_path(source) if source and not is_installed_copy(source) else ""
    is_reworded = (
        bool(folder)
        and history.keys_today(history.entry) is not None
        and not is_version_unknown
        and not any(history.is_todays(version) for version in lesson_versions)
    )
    if folder and not is_reworded and history.was_put_back(folder, last_seen):
        return None

    text_mend = None
    if (
        source
        and is_reworded
        and (edited_at := history.changed_at(files.entry_file(source))) > last_seen
    ):
        at = min([edited_at, *(newer[version] for version in current)])
        ahead = {
            version
            for version in newer
            if newer[version] > at
            and not _is_behind_today(version, history, files.entry_file(source))
        }
        text_mend = _make_mend_by_version(at, files.entry_file(source), current | ahead)
    elif newer:
        latest = list(newer)[-1]
        text_mend = _make_mend_by_version(newer[latest], "", {latest})

    if source and folder and (at := history.changed_at(folder)) > last_seen:
        if text_mend is None:
            return _make_mend_by_time(MendKind.SKILL, at, folder, history.entry)
        if at > max(text_mend.at, history.changed_at(files.entry_file(source))):
            # Another file has changed since the entry file did, so a run needs both changes.
            had_text = text_mend.is_in
            return Mend(MendKind.SKILL, at, folder, lambda run: run.at >= at and had_text(run))
    return text_mend


def find_edit_mend(edit: Edit, history: LineHistory) -> Mend | None:
    """Return an edit that we applied as a mend, for as long as its words are still in the file."""
    name = edit.replacements[0].file
    path = edit.written[0].path if edit.written else history.path_of(name)
    if path is None:
        return None
    history.depend_on(path)
    text = "\n".join(line.rstrip("\r") for line in files.read_lines(path))
    new_texts = [replacement.new for replacement in edit.replacements if replacement.file == name]
    if not all(new_text.strip() in text for new_text in new_texts):
        return None
    mend = _make_mend_by_time(MendKind.SKILL, edit.applied_at, path, name)
    new_wordings = ["".join(history.keys_in(new_text)) for new_text in new_texts]

    def is_in(run: Run) -> bool:
        """Tell whether the run had the edit, by the text that it loaded if that is known.

        The run's copy of the file may have been updated since.
        """
        if name != history.entry or run.version not in history.versions:
            return mend.is_in(run)
        loaded = "".join(history.keys_of(run.version))
        return run.at >= mend.at and all(wording in loaded for wording in new_wordings)

    return replace(mend, is_in=is_in)


def make_closing_mend(filing: Filing, earlier: Mend | None) -> Mend:
    """Make a mend of a closed finding. A run also needs any edit that was made for the finding."""
    at = filing.closed_at
    if earlier and earlier.at >= int(filing.filed_at):
        return Mend(earlier.what, at, earlier.path, lambda run: run.at >= at and earlier.is_in(run))
    return Mend(MendKind.FINDING, at, filing.path, lambda run: run.at >= at)


def _is_behind_today(version: str, history: LineHistory, path: str) -> bool:
    """Tell whether a version adds no line to today's file, or has one that a commit took out."""
    removed = {key for edit in edits(path) for key in history.keys_in(edit.removed)}
    extra = set(history.keys_of(version)).difference(history.keys_today(history.entry) or (), [""])
    return not extra or not extra.isdisjoint(removed)


def _make_mend_by_version(at: float, path: str, versions: set[str]) -> Mend:
    """Make a mend of the skill that a run has if it loaded one of these versions."""
    return Mend(MendKind.SKILL, at, path, lambda run: run.version in versions)


def _make_mend_by_time(kind: MendKind, at: float, path: str, bundled_name: str) -> Mend:
    """Make a mend that every later run has, unless the run used an old copy of the skill.

    A copy is old if its file differs or, with no files to compare, if it is the client's and was
    not updated since. `bundled_name` names the file within the skill; it is "" for a file outside.
    """

    def is_in(run: Run) -> bool:
        if run.at < at:
            return False
        if not (bundled_name and os.path.isabs(run.source.path)):
            return True
        copy = run.source.path_of(bundled_name)
        if os.path.isfile(path) and os.path.isfile(copy):
            return files.read_lines(copy) == files.read_lines(path)
        return not plugins.is_in_plugin_dirs(copy) or disk.modified_time(run.source.path) >= at

    return Mend(kind, at, path, is_in)
