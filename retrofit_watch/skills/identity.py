"""Which skill this is. Clones, worktrees and a CI checkout are one; two repos' `deploy` are two."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from retrofit_watch.skills import files, location, plugins
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line

_WORKTREE = re.compile(r"(?:^|(?<=/))(?:\.claude/worktrees|\.worktrees)/[^/]+/")
_HOME = re.compile(r"(?:[A-Za-z]:)?/(?:Users|home)/[^/]+|/root")
_CACHED = re.compile(r"/plugins/cache/([^/]+)/([^/]+)/[^/]+(?:/|$)(.*)")


@dataclass(frozen=True)
class Skill:
    """`id` is `plugin:…`, `repo:…`, `kit:…` or, for want of anything better, `path:…`."""

    id: str
    name: str = field(compare=False)
    home: str = field(compare=False)  # its repo, marketplace or folder, for people
    defines: str = field(default="", compare=False)  # `command` or `agent`, if it is one file

    @property
    def kind(self) -> str:
        if self.defines or self.id.startswith("kit:"):
            return self.defines or "kit"
        return "command" if self.id.startswith("plugin:") and ":" in self.name else "skill"

    @property
    def label(self) -> str:
        """As it is typed."""
        return {"command": "/", "agent": "@"}.get(self.kind, "") + self.name

    @property
    def is_known_by_path(self) -> bool:
        return self.id.startswith("path:")

    @property
    def plugin(self) -> tuple[str, str, str] | None:
        """(marketplace, plugin, the folder within the plugin)."""
        kind, _, place = self.id.partition(":")
        marketplace, plugin, folder, *_ = *place.split("/", 2), "", ""
        folder += ".md" * (self.kind == "command")
        return (marketplace, plugin, folder) if kind == "plugin" else None

    @property
    def as_watch(self) -> Watch:
        """As the queue would name it, if it were watched."""
        if self.id.startswith("kit:"):
            return Watch("kit", self.name, self.name.removeprefix("kit "), None)
        if self.plugin:
            return Watch.of_plugin(self.plugin[1], self.name.rpartition(":")[2])
        return Watch("lean", self.name, self.name, None)

    @property
    def owner(self) -> str:
        """Its repo's."""
        return self.home.partition("/")[0] if self.id.startswith("repo:") else ""


class Identifier:
    """Git is asked once a repo."""

    def __init__(self) -> None:
        self._origins: dict[str, str] = {}

    def identify(self, source: Source) -> Skill:
        is_an_agent = source.definition[0] == "agent"
        name = files.name_of(source.ref) if is_an_agent else source.name
        return _as_defined(self._by_place(source), source, name)

    def _by_place(self, source: Source) -> Skill:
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
        repo, guess = location.enclosing_repo(real), _by_path(Source(f"skill:{real}"))
        if repo is None or not guess.is_known_by_path:
            return guess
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
            if address := git.address(url):
                self._origins[repo] = address.lower()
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
    if cloned := plugins.place_in_clone(real):
        return cloned[1], cloned[0], cloned[2]
    return None


def by_path_alone(source: Source) -> Skill:
    """For another machine's, whose path must not be followed here."""
    if source.kind != "skill":
        return Identifier().identify(source)  # it has no path
    return _as_defined(_by_path(source), source, source.name)


def _as_defined(skill: Skill, source: Source, name: str) -> Skill:
    """A plugin's command is the same whether or not its file was found."""
    kind, id_ = source.definition[0], skill.id
    if kind and skill.plugin:
        name, id_ = f"{skill.plugin[1]}:{name}", id_.removesuffix(".md" * (kind == "command"))
    return Skill(id_, safe_line(name), skill.home, kind) if kind else skill


def _by_path(source: Source) -> Skill:
    folder, name = _WORKTREE.sub("", source.ref.replace("\\", "/")), source.name
    if cached := _CACHED.search(folder):
        return _skill(f"plugin:{cached[1]}/{cached[2]}/{cached[3]}", name, cached[1])
    return _skill(f"path:{folder}", name, _project_of(folder))


def _project_of(folder: str) -> str:
    project, dot_claude, _ = folder.rpartition("/.claude/")
    if dot_claude and (_HOME.fullmatch(project) or project == paths.real(os.path.expanduser("~"))):
        return "personal"
    return paths.base_name(project if dot_claude else folder.rpartition("/")[0])
