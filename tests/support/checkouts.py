"""The kinds of checkout that git can make."""

import subprocess

import pytest

from tests.support.home import commit, git

KINDS = ["plain", "odd config", "worktree", "submodule", "reftable", "sha256"]
FORMATS = {"reftable": ["--ref-format=reftable"], "sha256": ["--object-format=sha256"]}
ODD = {
    "diff.noprefix": "true",
    "diff.external": "false",
    "diff.context": "0",
    "color.ui": "always",
    "log.showSignature": "true",
    "format.pretty": "oneline",
}


def checkout_of(home, kind):
    """On the branch `main`, at `proj`."""
    repo = home.path / "proj"
    if kind in ("worktree", "submodule"):
        other = home.repo("other")
        git(other, "checkout", "-b", "trunk")
        commit(other, "Begin", 1_600_000_000)
        if kind == "worktree":
            git(other, "worktree", "add", "-b", "main", repo)
        else:
            git(home.path, "clone", f"--separate-git-dir={home.path}/modules", other, repo)
            git(repo, "checkout", "-b", "main")
        return repo
    try:
        git(home.path, "init", "--initial-branch=main", *FORMATS.get(kind, ()), repo)
    except subprocess.CalledProcessError:
        pytest.skip(f"this git is too old for {kind}")
    for key, value in ODD.items() if kind == "odd config" else ():
        git(repo, "config", key, value)
    return repo
