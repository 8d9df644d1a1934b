"""Which skill this is. Clones, worktrees and a CI checkout are one; two repos' `deploy` are two."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from retrofit_watch.skills import location, plugins
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line

# scheme://[user@]host[:port]/PATH or [user@]host:PATH
_REMOTE = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:]{2,}):(?!//))(.+)"
)
_WORKTREE = re.compile(r"(?:^|(?<=/))(?:\.claude/worktrees|\.worktrees)/[^/]+/")
_CACHED = re.compile(r"/plugins/cache/([^/]+)/([^/]+)/[^/]+(?:/|$)(.*)")


@dataclass(frozen=True)
class Skill:
    """`id` is `plugin:…`, `repo:…`, `kit:…` or, for want of anything better, `path:…`."""

    id: str
    name: str = field(compare=False)
    home: str = field(compare=False)  # its repo, marketplace or folder, for people

    @property
    def is_known_by_path(self) -> bool:
        return self.id.startswith("path:")


class Identifier:
    """Git is asked once a repo."""

    def __init__(self) -> None:
        self._origins: dict[str, str] = {}

    def identify(self, source: Source) -> Skill:
        if source.kind == "kit":
            return _skill(source, source.name, "")
        if source.kind == "command":
            plugin, _, command = source.ref.partition(":")
            market = next((each for name, each in plugins.installed() if name == plugin), "")
            return _skill(f"plugin:{market}/{plugin}/commands/{command}", source.name, market)
        real = (paths.real(source.ref) if os.path.isabs(source.ref) else None) or source.ref
        name = paths.base_name(real)
        if in_plugin := _in_plugin(real):
            market, plugin, folder = in_plugin
            return _skill(f"plugin:{market}/{plugin}/{folder}", name, market)
        repo = location.enclosing_repo(real)
        if repo is None:
            folder = _WORKTREE.sub("", real.replace("\\", "/"))
            return _skill(f"path:{folder}", name, _project_of(folder))
        # A worktree inside the repo may be gone, and its folder stands for the repo's own.
        kept = location.in_repos(real, [repo]) or real
        inside = _WORKTREE.sub("", "/".join(plugins.parts_below(kept, repo) or []))
        origin = self.origin_of(repo)
        if os.path.isabs(origin):
            return _skill(f"path:{origin}/{inside}", name, paths.base_name(origin))
        return _skill(f"repo:{origin}/{inside}", name, origin.partition("/")[2])

    def origin_of(self, repo: str, hops: int = 3) -> str:
        """`host/owner/name` in any of its spellings; with no such remote, the main checkout."""
        if repo not in self._origins:
            url = git.origin(repo)
            upstream = git.root(url.removeprefix("file://")) if hops else None
            if remote := _REMOTE.fullmatch(url.lower()):
                path = remote[3].strip("/").removesuffix(".git")
                self._origins[repo] = f"{remote[1] or remote[2]}/{path}"
            elif upstream and upstream != repo:
                self._origins[repo] = self.origin_of(upstream, hops - 1)
            else:
                self._origins[repo] = git.worktrees(repo)[0]
        return self._origins[repo]


def _skill(id_: str, name: str, home: str) -> Skill:
    return Skill(str(id_), safe_line(name), safe_line(home))


def _in_plugin(real: str) -> tuple[str, str, str] | None:
    """(marketplace, plugin, the folder within the plugin)."""
    for root in paths.plugin_dirs():
        inside = plugins.parts_below(real, os.path.join(root, "cache"))
        if inside and len(inside) >= 3:
            return inside[0], inside[1], "/".join(inside[3:])
    slashed = real.replace("\\", "/")
    if cached := _CACHED.search(slashed):  # another machine's
        return cached[1], cached[2], cached[3]
    if cloned := plugins.in_clone(real):
        plugin, market = cloned
        return market, plugin, f"{slashed}/".rpartition(f"/plugins/{plugin}/")[2].rstrip("/")
    return None


def _project_of(folder: str) -> str:
    project, dot_claude, _ = folder.rpartition("/.claude/")
    return paths.base_name(project if dot_claude else folder.rpartition("/")[0])
