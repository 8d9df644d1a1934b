"""The user's staged and unstaged work in a checkout, copied before a commit and put back after it.

A hook can stage, reformat or delete anything, and none of that was asked for. The copies lie in
`.git`, and are removed only once they are not needed.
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

MAX_COPIED_BYTES = 200 << 20  # the smallest files come first; hooks work on source code


class UncommittedWork:
    def __init__(self, repo: str, ours: Collection[str]) -> None:
        """`ours` are the files to commit, by their names in the repo."""
        self._repo, self._ours = Path(repo), ours
        self._status, self._staged = _status(repo), _staged(repo)
        self.names = self._status.keys() - set(ours)
        self.tracked = [each for each in self.names if self._status[each] != "??"]
        self._index = Path(git.folders(repo)[0], "index")
        self.folder = Path(tempfile.mkdtemp(prefix="retrofit-watch-", dir=self._index.parent))
        shutil.copy2(self._index, self.folder / "index")
        self._kept: list[str] = []  # a deleted file has no copy
        room = MAX_COPIED_BYTES
        unfinished = _unfinished_files(repo, self._status, self._staged)
        for name in sorted(unfinished, key=lambda e: disk.stamp(f"{repo}/{e}")[0]):
            path = self._repo / name
            room -= path.lstat().st_size if _is_a_file(path) else 0
            if room >= 0 and (path.is_symlink() or not path.exists() or os.access(path, os.R_OK)):
                _copy(path, self.folder / "before" / name)
                self._kept.append(name)

    def put_back(self, committed: Collection[str]) -> str:
        """Restore it, and stage the `committed` files as they are there. Return what to tell."""
        try:
            restored = self._put_back_files(committed)
            self._put_back_index(committed)
        except (OSError, UserError) as error:
            return self.leave_as_it_is(disk.explain(error))
        if not restored:
            shutil.rmtree(self.folder, ignore_errors=True)
            return ""
        return (
            f"{', '.join(restored[:5])} changed during the commit, and is put back. "
            f"What it had become is in {paths.abbreviate(str(self.folder / 'replaced'))}."
        )

    def leave_as_it_is(self, why: str) -> str:
        folder = paths.abbreviate(str(self.folder / "before"))
        return f"Check your unfinished work, as {why}. A copy from before is in {folder}."

    def _put_back_files(self, committed: Collection[str]) -> list[str]:
        """Keep what is replaced: the user may have saved it while the hooks ran."""
        # A hook may format our files, but not drop the edit.
        taken_care_of = {*committed, *_status(str(self._repo))}.intersection(self._ours)
        restored = []
        for name in sorted(set(self._kept) - taken_care_of):
            path, copy = self._repo / name, self.folder / "before" / name
            if not _is_the_same(path, copy):
                folders = (self._repo / each for each in Path(name).parents)
                for each in filter(_is_a_file, (*folders, path)):
                    aside = self.folder / "replaced" / each.relative_to(self._repo)
                    aside.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(each, aside)
                _copy(copy, path)
                restored.append(name)
        return restored

    def _put_back_index(self, committed: Collection[str]) -> None:
        repo = str(self._repo)
        staged, status = _staged(repo), _status(repo)
        others = (staged.keys() | self._staged.keys()) - set(committed)
        is_same = all(staged.get(each) == self._staged.get(each) for each in others)
        if not (is_same and all(status.get(each) == self._status[each] for each in self.names)):
            lock = self._index.with_name("index.lock")
            lock.touch(exist_ok=False)  # as git does
            shutil.copy2(self.folder / "index", lock)
            lock.replace(self._index)
        if committed:
            git.demand(repo, "--literal-pathspecs", "reset", "--quiet", "--", *committed)


def _status(repo: str) -> dict[str, str]:
    options = "--porcelain", "-z", "--untracked-files=all", "--no-renames"
    listed = git.demand(repo, "status", *options).split("\0")
    return {each[3:].rstrip("/"): each[:2] for each in listed if each}


def _staged(repo: str) -> dict[str, str]:
    listed = git.demand(repo, "ls-files", "-v", "--stage", "-z").split("\0")
    return {name: entry for entry, name in (each.split("\t", 1) for each in listed if each)}


def _unfinished_files(repo: str, status: dict[str, str], staged: dict[str, str]) -> Iterator[str]:
    """Yield the changed ones, in submodules too, and those that git is told to overlook."""
    overlooked = (name for name, entry in staged.items() if entry[0] != "H")
    for name in {*status, *(e for e in overlooked if os.path.lexists(f"{repo}/{e}"))}:
        inner = os.path.join(repo, name)
        if git.root(inner) == inner:
            its_own = _unfinished_files(inner, _status(inner), _staged(inner))
            yield from (f"{name}/{each}" for each in its_own)
        else:
            yield name


def _is_a_file(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _is_the_same(path: Path, copy: Path) -> bool:
    if not (_is_a_file(path) and _is_a_file(copy)):
        return _is_a_file(path) == _is_a_file(copy)
    if path.lstat().st_mode != copy.lstat().st_mode:
        return False
    if path.is_symlink():
        return os.readlink(path) == os.readlink(copy)
    return filecmp.cmp(path, copy, shallow=False)


def _copy(source: Path, target: Path) -> None:
    if _is_a_file(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
