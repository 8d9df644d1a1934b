"""The user's staged and unstaged work in a checkout, noted before a commit and put back after it.

A hook can stage, reformat or delete anything, and none of that was asked for.
"""

from __future__ import annotations

import filecmp
import os
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from retrofit_watch.system import git, paths

MAX_COPIED_BYTES = 200 << 20  # the smallest files come first; hooks work on source code


class UsersWork:
    def __init__(self, repo: str, ours: Collection[str], folder: str) -> None:
        """`ours` are the files to commit, by their names in the repo. `folder` takes copies."""
        self._repo, self._folder = repo, folder
        status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        self.names = {each[3:] for each in git.demand(repo, *status).split("\0") if each}
        self.names.difference_update(ours)
        self._staged = self._index()
        self._deleted = {each for each in self.names if not os.path.lexists(self._path(each))}
        sizes = {e: os.path.getsize(self._path(e)) for e in self.names if self._is_a_file(e)}
        self._copied, room = [], MAX_COPIED_BYTES
        for name in sorted(sizes, key=sizes.__getitem__):
            if (room := room - sizes[name]) >= 0 and os.access(self._path(name), os.R_OK):
                _copy(self._path(name), os.path.join(folder, name))
                self._copied.append(name)

    def put_back(self, committed: Collection[str]) -> str:
        """Restore it, and stage the `committed` files as they are there. Return what to tell."""
        now = self._index()
        changed = [e for e in {*now, *self._staged} if now.get(e) != self._staged.get(e)]
        entries = ""
        for name in (each for each in changed if each not in committed):
            absent = f"0 {'0' * len(now.get(name, '0 0').split()[1])}"
            entries += f"{self._staged.get(name, absent)}\t{name}\0"
        if entries:
            git.demand(self._repo, "update-index", "-z", "--index-info", stdin=entries)
        if committed:
            git.demand(self._repo, "--literal-pathspecs", "reset", "--quiet", "--", *committed)
        return self._put_back_files()

    def _put_back_files(self) -> str:
        """Keep what is replaced: the user may have saved it while the hooks ran."""
        changed = [each for each in self._copied if not self._is_as_copied(each)]
        changed += filter(self._is_a_file, self._deleted)
        if not changed:
            return ""
        aside = tempfile.mkdtemp(prefix="retrofit-watch-", dir=git.folders(self._repo)[0])
        for name in changed:
            if self._is_a_file(name):
                _copy(self._path(name), os.path.join(aside, name))
            if name in self._deleted:
                os.remove(self._path(name))
            else:
                _copy(os.path.join(self._folder, name), self._path(name))
        return (
            f"Your unfinished {', '.join(sorted(changed)[:5])} changed during the commit, and is "
            f"put back. What it had become is in {paths.abbreviate(aside)}."
        )

    def _index(self) -> dict[str, str]:
        listed = git.demand(self._repo, "ls-files", "--stage", "-z").split("\0")
        return {name: entry for entry, name in (each.split("\t", 1) for each in listed if each)}

    def _is_as_copied(self, name: str) -> bool:
        copy = os.path.join(self._folder, name)
        return self._is_a_file(name) and filecmp.cmp(copy, self._path(name), shallow=False)

    def _is_a_file(self, name: str) -> bool:
        return os.path.isfile(self._path(name)) and not os.path.islink(self._path(name))

    def _path(self, name: str) -> str:
        return os.path.join(self._repo, name)


def _copy(source: str, target: str) -> None:
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
