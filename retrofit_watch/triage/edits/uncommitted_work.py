"""Backs up the user's staged and unstaged work before a commit, and puts it back afterwards.

A hook can stage, reformat or delete anything, and the user asked for none of that. The copies are
kept in `.git`, and are removed only once they are not needed.
"""

from __future__ import annotations

import filecmp
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.system import disk, git, paths

MAX_COPIED_BYTES = 200 << 20  # The smallest files are copied first, as hooks work on source code.


class UncommittedWork:
    """A backup of a checkout's index and uncommitted files, taken just before a commit."""

    def __init__(self, repo: str, names_to_commit: Collection[str]) -> None:
        """Make the backup. `names_to_commit` are the edit's files, by their names in the repo."""
        self._repo = Path(repo)
        self._names_to_commit = names_to_commit
        self._status = _read_status(repo)
        self._staged = _read_index(repo)
        self.names = self._status.keys() - set(names_to_commit)  # the user's other changed files
        self.tracked = [name for name in self.names if self._status[name] != "??"]
        self._index = Path(git.find_git_dirs(repo)[0], "index")
        self.folder = Path(tempfile.mkdtemp(prefix="retrofit-watch-", dir=self._index.parent))
        shutil.copy2(self._index, self.folder / "index")
        self._backed_up: list[str] = []  # the files to restore; a deleted file has no copy
        bytes_left = MAX_COPIED_BYTES
        unfinished = _find_unfinished_files(repo, self._status, self._staged)
        for name in sorted(unfinished, key=lambda name: disk.stamp(f"{repo}/{name}")[0]):
            path = self._repo / name
            if _is_file_or_link(path):
                bytes_left -= path.lstat().st_size
            can_back_up = path.is_symlink() or not path.exists() or os.access(path, os.R_OK)
            if bytes_left >= 0 and can_back_up:
                _copy_if_present(path, self.folder / "before" / name)
                self._backed_up.append(name)

    def put_back(self, committed: Collection[str]) -> str:
        """Restore the user's files and index, and stage the `committed` files as committed.

        Return a notice for the user, or "" if no file had to be restored.
        """
        try:
            restored = self._put_back_files(committed)
            self._put_back_index(committed)
        except (OSError, UserError) as error:
            return self.explain_not_put_back(disk.explain(error))
        if not restored:
            shutil.rmtree(self.folder, ignore_errors=True)
            return ""
        return (
            f"{', '.join(restored[:5])} changed during the commit, and is put back. "
            f"What it had become is in {paths.abbreviate(str(self.folder / 'replaced'))}."
        )

    def explain_not_put_back(self, why: str) -> str:
        """Return a notice that tells the user to check their work, and where the backup is."""
        folder = paths.abbreviate(str(self.folder / "before"))
        return f"Check your unfinished work, as {why}. A copy from before is in {folder}."

    def _put_back_files(self, committed: Collection[str]) -> list[str]:
        """Restore the files that differ from their backups, and return their names."""
        # A hook may format the edit's files, but they are restored if it dropped the edit.
        committed_or_changed = {*committed, *_read_status(str(self._repo))}
        still_edited = committed_or_changed.intersection(self._names_to_commit)
        restored = []
        for name in sorted(set(self._backed_up) - still_edited):
            path = self._repo / name
            backup = self.folder / "before" / name
            if not _is_unchanged(path, backup):
                self._move_aside(name)
                _copy_if_present(backup, path)
                restored.append(name)
        return restored

    def _move_aside(self, name: str) -> None:
        """Move a file, and any file that took the place of one of its folders, to `replaced`.

        They are kept because the user may have saved them while the hooks ran.
        """
        for relative_path in (*Path(name).parents, Path(name)):
            path = self._repo / relative_path
            if _is_file_or_link(path):
                aside = self.folder / "replaced" / relative_path
                aside.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(path, aside)

    def _put_back_index(self, committed: Collection[str]) -> None:
        """Restore the index if a hook changed it, then reset the committed files' entries."""
        repo = str(self._repo)
        staged = _read_index(repo)
        status = _read_status(repo)
        other_names = (staged.keys() | self._staged.keys()) - set(committed)
        is_index_same = all(staged.get(name) == self._staged.get(name) for name in other_names)
        is_status_same = all(status.get(name) == self._status[name] for name in self.names)
        if not (is_index_same and is_status_same):
            lock = self._index.with_name("index.lock")
            lock.touch(exist_ok=False)  # This takes the lock in the way that git does.
            shutil.copy2(self.folder / "index", lock)
            lock.replace(self._index)
        if committed:
            git.run_or_raise(repo, "--literal-pathspecs", "reset", "--quiet", "--", *committed)


def _read_status(repo: str) -> dict[str, str]:
    """Return git's two-letter status of each changed or untracked file, by name."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
    lines = git.run_or_raise(repo, "status", *options).split("\0")
    return {line[3:].rstrip("/"): line[:2] for line in lines if line}


def _read_index(repo: str) -> dict[str, str]:
    """Return the tag, mode, hash and stage of each file in the index, by name."""
    entries = {}
    for line in git.run_or_raise(repo, "ls-files", "-v", "--stage", "-z").split("\0"):
        if line:
            entry, name = line.split("\t", 1)
            entries[name] = entry
    return entries


def _find_unfinished_files(
    repo: str, status: dict[str, str], staged: dict[str, str]
) -> Iterator[str]:
    """Yield the names of the files that are changed or that git overlooks, in submodules too."""
    names = set(status)
    for name, entry in staged.items():
        # Files marked assume-unchanged or skip-worktree have a tag other than H.
        if entry[0] != "H" and os.path.lexists(f"{repo}/{name}"):
            names.add(name)
    for name in names:
        path = os.path.join(repo, name)
        if git.root(path) == path:
            for inner_name in _find_unfinished_files(path, _read_status(path), _read_index(path)):
                yield f"{name}/{inner_name}"
        else:
            yield name


def _is_file_or_link(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _is_unchanged(path: Path, backup: Path) -> bool:
    """Tell whether a file and its backup have the same mode and content, or are both absent."""
    if not (_is_file_or_link(path) and _is_file_or_link(backup)):
        return _is_file_or_link(path) == _is_file_or_link(backup)
    if path.lstat().st_mode != backup.lstat().st_mode:
        return False
    if path.is_symlink():
        return os.readlink(path) == os.readlink(backup)
    return filecmp.cmp(path, backup, shallow=False)


def _copy_if_present(source: Path, target: Path) -> None:
    """Copy a file or a link, if it exists, and create the target's folders."""
    if _is_file_or_link(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
