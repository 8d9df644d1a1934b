"""Describes an edit as it would change today's files, with what to know before accepting it."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from retrofit_watch.runs.session import Run
from retrofit_watch.skills import ownership
from retrofit_watch.system import disk, git, paths
from retrofit_watch.system.config import Config
from retrofit_watch.text.masking import mask
from retrofit_watch.triage.edits import commit_checks, line_edits, other_lines, swaps
from retrofit_watch.triage.edits.editable_files import CODEC, EditableFile
from retrofit_watch.triage.edits.line_edits import LineEdit
from retrofit_watch.triage.edits.revisions import FileRevision
from retrofit_watch.triage.edits.swaps import Swap
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.store.documents import Decision, Edit

CONTEXT_LINES = 2
MAX_COPIES = 100

_LINE_WITH_ENDING = re.compile(r"[^\n]*\n|[^\n]+")
_URL = re.compile(r"""\b(?:[a-z][a-z+]{1,15}://|www\.)[^\s<>"'`)\]]*[^\s<>"'`)\].,;:]""", re.I)
_RISKY = re.compile(
    r"\b(?:sudo|doas|eval|mkfs)\b|--(?:force[\w-]*|no-verify|no-gpg-sign|hard|insecure|admin"
    r"|no-check-certificate|dangerously[\w-]*|privileged|auto-approve)\b"
    r"|\brm +-\w*[rf]\w*"
    r"|\b(?:push|clean|checkout|add)(?: [^\n`|;&]{0,80})? -[a-z]{0,3}f[a-z]{0,3}\b"
    r"|\bcommit -n\b|\bcurl(?: [^\n`|;&]{0,80})? -[a-zA-Z]{0,5}k\b|\bchmod +(?:-R +)?777"
    r"|\| *(?:ba|z)?sh\b|\b(?:HUSKY=0|SKIP=\w+|\w*SSL_NO_VERIFY|sslVerify)"
)


@dataclass(frozen=True)
class Hunk:
    """A group of nearby changes in one file, with the lines around them."""

    file: str
    line: int  # the number of the first line that changes, counted from 1
    parts: list[tuple[list[str], list[str]]]  # pairs of old and new lines; equal pairs are context


@dataclass(frozen=True)
class Proposal:
    """An edit placed in today's files, ready to be shown to the user and applied."""

    target: EditTarget
    edit: Edit
    revisions: list[FileRevision]
    history: LineHistory
    runs: Sequence[Run]
    config: Config
    barred_by: str = ""  # why the edit cannot be written here; empty if it can
    kept: Decision | None = None  # the note that stores it; a rule's edit is remade each time
    not_kept_for: str = ""  # why a draft that was paid for is only in memory
    swapped: Sequence[Swap] = ()  # the paths and commands that the edit replaces
    plan_line_edits: Callable[[], list[LineEdit]] = list  # it is slow, and seldom needed
    left_out: frozenset[str] = frozenset()  # the places of the other lines that the user left out

    @property
    def line_edits(self) -> list[LineEdit]:
        """The same change in each other line that has the failing words, and may be changed."""
        return [edit for edit in self.plan_line_edits() if not edit.barred_by]

    @property
    def barred_lines(self) -> list[LineEdit]:
        """The other lines that have the failing words, and that only the user may change."""
        return [edit for edit in self.plan_line_edits() if edit.barred_by]

    @cached_property
    def _with_other_lines(self) -> list[FileRevision]:
        chosen = [edit for edit in self.line_edits if edit.line.place not in self.left_out]
        return line_edits.merge(self.revisions, chosen)

    @cached_property
    def copies(self) -> list[FileRevision]:
        """The same edit in the user's identical copies of its files, which their repo tracks."""
        if self.barred_by or self.edit.is_a_finding:
            return []
        edited_paths = {revision.file.path for revision in self._with_other_lines}
        copies = []
        for revision in self._with_other_lines:
            for copy in _revise_identical_copies(revision, self.config):
                if copy.file.path not in edited_paths and not self._has_old_path(copy, revision):
                    copies.append(copy)
        return copies[:MAX_COPIES]

    def _has_old_path(self, copy: FileRevision, original: FileRevision) -> bool:
        """Tell whether a path that the edit replaces exists from a copy's own place."""
        repo = git.root(copy.file.path) or ""
        shared = other_lines.list_folders_above(original.file.path, repo)
        own = [
            each
            for each in other_lines.list_folders_above(copy.file.path, repo)
            if each not in shared
        ]
        return any(swaps.exists(swap.old, own) for swap in self.swapped)

    @cached_property
    def branch(self) -> str:
        """The checkout's branch when this was first read, as it is when the diff is shown."""
        return commit_checks.branch_of(self.revisions[0].file.path)

    def changes(self, with_copies: bool) -> list[FileRevision]:
        """Return the revision of every file that applying the edit would write.

        The copies are the identical files, and the other lines that have the failing words.
        """
        if with_copies:
            return self._with_other_lines + self.copies
        return list(self.revisions)

    @property
    def words_added(self) -> int:
        """The number of words that the edit adds, which is negative if it shortens the files."""
        return sum(
            len(revision.after.split()) - len(revision.file.text.split())
            for revision in self.revisions
        )

    @property
    def sessions_that_passed(self) -> int:
        """The number of sessions in which a run was seen to pass a line that the edit changes."""
        changed_keys: set[str] = set()
        for revision in self.revisions:
            keys_before = set(self.history.keys_in(mask(revision.file.text)))
            keys_after = set(self.history.keys_in(mask(revision.after)))
            changed_keys |= keys_before - keys_after - {""}
        sessions = set()
        for run in self.runs:
            for passage in run.passages:
                passed_lines = passage.reached - passage.failed - passage.unproven
                if changed_keys & self.history.keys_at(passage.version, passed_lines):
                    sessions.add(run.session)
        return len(sessions)

    @property
    def new_urls(self) -> list[str]:
        """The URLs that the edit adds, and that neither its files nor the pattern's cards have."""
        cards = self.target.pattern.cards if self.target.pattern else ()
        known_texts = [revision.file.text for revision in self.revisions]
        for card in cards:
            known_texts += [card.input, card.text]
            if card.fix:
                known_texts.append(card.fix.input)
        known_urls = set(_URL.findall("\n".join(known_texts)))
        urls = [url for revision in self.revisions for url in _URL.findall(revision.after)]
        return [url for url in dict.fromkeys(urls) if url not in known_urls]

    @property
    def risky_words(self) -> list[str]:
        """The dangerous commands and flags that the edit adds, such as `sudo` or `--force`."""
        added: list[str] = []
        for hunk in self.hunks:
            for before, after in hunk.parts:
                old = _RISKY.findall("\n".join(before))
                new = _RISKY.findall("\n".join(after))
                added.extend(word for word in new if new.count(word) > old.count(word))
        return list(dict.fromkeys(added))

    @cached_property
    def hunks(self) -> list[Hunk]:
        """The edit's changes as hunks of masked lines."""
        hunks = []
        for revision in self.revisions:
            file = revision.file
            before = file.masked(file.text).splitlines()
            after = file.masked(revision.after).splitlines()
            matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
            for group in matcher.get_grouped_opcodes(CONTEXT_LINES):
                first_changed = next(start for tag, start, *_ in group if tag != "equal")
                parts = [
                    (before[old_start:old_end], after[new_start:new_end])
                    for _, old_start, old_end, new_start, new_end in group
                ]
                hunks.append(Hunk(file.name, first_changed + 1, parts))
        return hunks

    def diff(self, with_copies: bool) -> str:
        """Return the edit as a masked unified diff, with paths from the top of the repo."""
        lines = []
        for revision in self.changes(with_copies):
            file = revision.file
            name = commit_checks.name_in_repo(file.path) or file.name
            before = _split_for_patch(file, file.text)
            after = _split_for_patch(file, revision.after)
            old_name = "/dev/null" if file.is_new else f"a/{name}"
            for line in difflib.unified_diff(before, after, old_name, f"b/{name}"):
                lines.append(line)
                if not line.endswith("\n"):
                    lines.append("\n\\ No newline at end of file\n")
        return "".join(lines)


def _split_for_patch(file: EditableFile, text: str) -> list[str]:
    """Split a text into masked lines that keep any CRLF or byte order mark, as a patch needs."""
    raw_lines = _LINE_WITH_ENDING.findall(text)
    masked_lines = _LINE_WITH_ENDING.findall(file.masked(text))
    if len(raw_lines) != len(masked_lines):
        return masked_lines
    lines = []
    for raw, masked in zip(raw_lines, masked_lines):
        normalized = raw.removeprefix("\ufeff").replace("\r\n", "\n").replace("\f", "")
        lines.append(raw if normalized == masked else masked)
    return lines


def _revise_identical_copies(revision: FileRevision, config: Config) -> Iterator[FileRevision]:
    """Yield the revision for each of the user's tracked files with the same name and content."""
    file = revision.file
    repo = git.root(file.path)
    if not repo:
        return
    escaped_name = re.sub(r"[*?\[\\]", r"\\\g<0>", os.path.basename(file.path))
    output = git.run(repo, "ls-files", "-z", "--", f":(glob)**/{escaped_name}") or ""
    content = file.text.encode(*CODEC)
    for name in output.split("\0"):
        if not name:
            continue
        path = os.path.normpath(os.path.join(repo, name))
        if _has_content(path, content) and not ownership.is_in_foreign_skill(path, repo, config):
            yield revision.for_copy(name, path)


def _has_content(path: str, content: bytes) -> bool:
    """Tell whether a path, with no link in it, is a readable file with exactly this content."""
    if paths.resolve_links(path) != path or disk.stamp(path)[0] != len(content):
        return False
    return os.access(path, os.R_OK) and disk.read_bytes(path) == content
