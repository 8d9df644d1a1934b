"""Which skill this is. Clones, worktrees and a CI checkout are one; two repos' `deploy` are two."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace

from retrofit_watch.skills import files, layout, location, plugins
from retrofit_watch.skills.source import (
    AGENT,
    COMMAND,
    KIT,
    KIT_FINDINGS,
    SKILL,
    SKILL_FILE,
    Source,
)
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
    kind: str = field(default=SKILL, compare=False)
    kit: str = field(default="", compare=False)  # of a command or an agent that is a kit's file

    @property
    def is_one_file(self) -> bool:
        return self.kind in (COMMAND, AGENT)

    @property
    def entry(self) -> str:
        """The name of the file that the client loads, whatever a link to it is called."""
        if self.is_one_file:
            return paths.base_name(self.id).removesuffix(".md") + ".md"
        return KIT_FINDINGS if self.kind == KIT else SKILL_FILE

    @property
    def owning_kit(self) -> str:
        """The name of the kit that it is, or is part of."""
        return self.id.removeprefix("kit:") if self.kind == KIT else self.kit

    @property
    def label(self) -> str:
        """As it is typed."""
        return {COMMAND: "/", AGENT: "@"}.get(self.kind, "") + self.name

    @property
    def title(self) -> str:
        """Its label, with the kit, repo or marketplace that it belongs to."""
        return " · ".join(filter(None, (self.label, self.belongs_to)))

    @property
    def belongs_to(self) -> str:
        return f"kit {self.kit}" if self.kit else self.home

    @property
    def is_known_by_path(self) -> bool:
        return self.id.startswith("path:")

    @property
    def plugin(self) -> tuple[str, str, str] | None:
        """(marketplace, plugin, the folder within the plugin)."""
        kind, _, place = self.id.partition(":")
        marketplace, plugin, folder, *_ = *place.split("/", 2), "", ""
        folder += ".md" * (self.kind == COMMAND)
        return (marketplace, plugin, folder) if kind == "plugin" else None

    @property
    def as_watch(self) -> Watch:
        """As the queue would name it, if it were watched."""
        if kit := self.owning_kit:
            return Watch("kit", f"kit {kit}", kit, None)
        if self.plugin:
            return Watch.of_plugin(self.plugin[1], self.name.rpartition(":")[2])
        return Watch("lean", self.name, self.name, None)

    @property
    def owner(self) -> str:
        """Its repo's."""
        return self.home.partition("/")[0] if self.id.startswith("repo:") else ""


class SkillIdentifier:
    """Git is asked once a repo."""

    def __init__(self) -> None:
        self._origins: dict[str, str] = {}

    def identify(self, source: Source) -> Skill:
        name = files.called(source)
        if source.is_one_file and (plugin := layout.plugin_around(source.path)):
            name = f"{plugin}:{name}"
        return _with_kind(self._by_place(source), source, name)

    def _by_place(self, source: Source) -> Skill:
        if source.kind == KIT:
            return _skill(f"kit:{source.owner}", source.name, "")
        if source.is_a_plugins_command:
            plugin, _, command = source.name.partition(":")
            market = next((each for name, each in plugins.installed() if name == plugin), "")
            return _skill(f"plugin:{market}/{plugin}/commands/{command}", source.name, market)
        real = (paths.real(source.path) if os.path.isabs(source.path) else None) or source.path
        name = paths.base_name(real)
        if in_plugin := _in_plugin(real):
            market, plugin, folder = in_plugin
            return _skill(f"plugin:{market}/{plugin}/{folder}", name if folder else plugin, market)
        repo, guess = location.enclosing_repo(real), _by_path(source.at(real))
        if repo is None or not guess.is_known_by_path:
            return guess
        # A worktree inside the repo may be gone, and its folder stands for the repo's own.
        kept = location.in_repos(source.at(real), [repo])
        inside = _WORKTREE.sub(
            "", "/".join(plugins.parts_below(kept.path if kept else real, repo) or [])
        )
        origin = self.origin_of(repo)
        if os.path.isabs(origin):
            return _skill(f"path:{origin}/{inside}", name, paths.base_name(origin))
        return _skill(f"repo:{origin}/{inside}", name, origin.partition("/")[2])

    def origin_of(self, repo: str, hops: int = 3) -> str:
        """`host/owner/name` in any of its spellings; with no such remote, the main checkout."""
        if repo in self._origins:
            return self._origins[repo]
        before, url = git.silence.count, git.origin(repo)
        upstream = git.root(url.removeprefix("file://")) if hops else None
        if address := git.address(url):
            origin = address.lower()
        elif upstream and upstream != repo:
            origin = self.origin_of(upstream, hops - 1)
        else:
            origin = git.worktrees(repo)[0]
        if not git.silence.since(before):
            self._origins[repo] = origin
        return origin


def _skill(id_: str, name: str, home: str) -> Skill:
    return Skill(id_, safe_line(name), safe_line(home))


def _in_plugin(real: str) -> tuple[str, str, str] | None:
    """(marketplace, plugin, the folder within the plugin)."""
    for root in paths.plugin_dirs():
        inside = plugins.parts_below(real, os.path.join(root, "cache"))
        if inside and len(inside) >= 3:
            return inside[0], inside[1], "/".join(inside[3:])
    if cloned := plugins.place_in_clone(real):
        return cloned[1], cloned[0], cloned[2]
    # A plugin can have a skill at its root.
    cloned = plugins.place_in_clone(os.path.join(real, SKILL_FILE))
    if cloned and cloned[2] == SKILL_FILE:
        return cloned[1], cloned[0], ""
    return None


def by_path_alone(source: Source) -> Skill:
    """For another machine's, whose path must not be followed here."""
    if not source.path:
        return SkillIdentifier().identify(source)
    return _with_kind(_by_path(source), source, source.name)


def _with_kind(skill: Skill, source: Source, name: str) -> Skill:
    """Complete it. A plugin's command is the same whether or not its file was found."""
    if not source.is_one_file:
        return replace(skill, kind=source.kind or SKILL)
    id_ = skill.id
    if skill.plugin:
        name = f"{skill.plugin[1]}:{name}"
        id_ = id_.removesuffix(".md") if source.kind == COMMAND else id_
    return Skill(id_, safe_line(name), skill.home, source.kind, source.kit)


def _by_path(source: Source) -> Skill:
    folder, name = _WORKTREE.sub("", source.path.replace("\\", "/")), source.name
    if cached := _CACHED.search(folder):
        name = name if cached[3] else cached[2]
        return _skill(f"plugin:{cached[1]}/{cached[2]}/{cached[3]}", name, cached[1])
    return _skill(f"path:{folder}", name, _project_of(folder))


def _project_of(folder: str) -> str:
    project, dot_claude, _ = folder.rpartition("/.claude/")
    if dot_claude and (_HOME.fullmatch(project) or project == paths.real(os.path.expanduser("~"))):
        return "personal"
    return paths.base_name(project if dot_claude else folder.rpartition("/")[0])
