"""An edit as it would fall on today's files, with what the user should know before a yes."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from retrofit_watch.runs.session import Run
from retrofit_watch.skills import ownership
from retrofit_watch.system import disk, git, paths
from retrofit_watch.system.config import Config
from retrofit_watch.text.masking import mask
from retrofit_watch.triage.edits import commit_checks
from retrofit_watch.triage.edits.editable_files import CODEC, EditableFile
from retrofit_watch.triage.edits.revisions import FileRevision
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.store.documents import Decision, Edit

CONTEXT = 2  # lines
MAX_COPIES = 20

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
    file: str
    line: int  # the first that changes, from 1
    parts: list[tuple[list[str], list[str]]]  # lines before and after; the same ones are context


@dataclass(frozen=True)
class Proposal:
    target: EditTarget
    edit: Edit
    revisions: list[FileRevision]
    history: LineHistory
    runs: Sequence[Run]
    config: Config
    barred_by: str = ""  # why it cannot be written here
    kept: Decision | None = None  # the rule's is worked out anew each time
    not_kept_for: str = ""  # why a draft that was paid for is only in memory

    @cached_property
    def copies(self) -> list[FileRevision]:
        """Of the same files, where their repo tracks any that are identical and the user's."""
        if self.barred_by or self.edit.is_a_finding:
            return []
        own = {each.file.path for each in self.revisions}
        found = (copy for each in self.revisions for copy in _copies(each, self.config))
        return [each for each in found if each.file.path not in own][:MAX_COPIES]

    @cached_property
    def branch(self) -> str:
        """As it was when the diff was shown."""
        return commit_checks.branch_of(self.revisions[0].file.path)

    def changes(self, with_copies: bool) -> list[FileRevision]:
        return self.revisions + (self.copies if with_copies else [])

    @property
    def growth(self) -> int:
        """In words."""
        return sum(len(e.after.split()) - len(e.file.text.split()) for e in self.revisions)

    @property
    def passed(self) -> int:
        """The runs that were seen to pass a line that it changes."""
        keys = set[str]()
        for each in self.revisions:
            before, after = (
                set(self.history.keys_in(mask(e))) for e in (each.file.text, each.after)
            )
            keys |= before - after - {""}
        return len(
            {
                run.session
                for run in self.runs
                for each in run.passages
                if keys
                & self.history.keys_at(each.version, each.reached - each.failed - each.unproven)
            }
        )

    @property
    def new_urls(self) -> list[str]:
        """Those that neither the skill nor any example has."""
        cards = self.target.pattern.cards if self.target.pattern else ()
        seen = [text for e in cards for text in (e.input, e.text, e.fix.input if e.fix else "")]
        known = set(_URL.findall("\n".join([*seen, *(e.file.text for e in self.revisions)])))
        found = (url for each in self.revisions for url in _URL.findall(each.after))
        return list(dict.fromkeys(each for each in found if each not in known))

    @property
    def risky_words(self) -> list[str]:
        found: list[str] = []
        for hunk in self.hunks:
            for before, after in hunk.parts:
                was, now = (_RISKY.findall("\n".join(each)) for each in (before, after))
                found += (each for each in now if now.count(each) > was.count(each))
        return list(dict.fromkeys(found))

    @cached_property
    def hunks(self) -> list[Hunk]:
        found = []
        for revision in self.revisions:
            before, after = _lines(revision)
            matcher = difflib.SequenceMatcher(None, before, after, False)
            for group in matcher.get_grouped_opcodes(CONTEXT):
                first = next(each[1] for each in group if each[0] != "equal")
                parts = [(before[a:b], after[c:d]) for _, a, b, c, d in group]
                found.append(Hunk(revision.file.name, first + 1, parts))
        return found

    def diff(self, with_copies: bool) -> str:
        """Unified, with its paths from the top of the repo."""
        lines: list[str] = []
        for each in self.changes(with_copies):
            name = commit_checks.name_in_repo(each.file.path) or each.file.name
            before, after = (_as_in_a_patch(each.file, e) for e in (each.file.text, each.after))
            lines += difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
        return "".join(
            e if e[-1] == "\n" else f"{e}\n\\ No newline at end of file\n" for e in lines
        )


def _lines(revision: FileRevision) -> list[list[str]]:
    return [revision.file.masked(e).splitlines() for e in (revision.file.text, revision.after)]


def _as_in_a_patch(file: EditableFile, text: str) -> list[str]:
    """Mask the lines, but keep their CRLF and a byte order mark, or the patch would not apply."""
    written, shown = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in (text, file.masked(text)))
    if len(written) != len(shown):
        return shown
    plain = (
        each.removeprefix("\ufeff").replace("\r\n", "\n").replace("\f", "") for each in written
    )
    return [own if each == masked else masked for own, each, masked in zip(written, plain, shown)]


def _copies(revision: FileRevision, config: Config) -> Iterator[FileRevision]:
    file, repo = revision.file, git.root(revision.file.path)
    name = re.sub(r"[*?\[\\]", r"\\\g<0>", os.path.basename(file.path))
    listed = git.run(repo, "ls-files", "-z", "--", f":(glob)**/{name}") if repo else ""
    content = file.text.encode(*CODEC)
    for each in filter(None, (listed or "").split("\0")):
        path = os.path.normpath(os.path.join(repo or "", each))
        is_alike = paths.real(path) == path and disk.stamp(path)[0] == len(content)
        is_alike = is_alike and os.access(path, os.R_OK) and disk.read_bytes(path) == content
        if is_alike and not ownership.is_anothers(path, repo or "", config):
            yield revision.of_copy(each, path)
