"""Works out which skill a source is a copy of.

The copies in clones, worktrees and a CI checkout are one skill. Two repos that each have a `deploy`
have two skills.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace

from retrofit_watch.skills import files, layout, location, plugins
from retrofit_watch.skills.source import (
    AGENT,
    COMMAND,
    INSTRUCTIONS,
    INSTRUCTIONS_FILE,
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
    """The identity of a skill, command, agent or kit, which all of its copies share."""

    id: str  # `plugin:…`, `repo:…`, `kit:…` or, for want of anything better, `path:…`
    name: str = field(compare=False)
    home: str = field(compare=False)  # its repo, marketplace or folder, as shown to people
    kind: str = field(default=SKILL, compare=False)
    kit: str = field(default="", compare=False)  # the kit that a command or an agent is a file of

    @property
    def is_one_file(self) -> bool:
        """Whether this is a command or an agent, each of which is a single file."""
        return self.kind in (COMMAND, AGENT)

    @property
    def entry(self) -> str:
        """The name of the file that the client loads, whatever a link to that file is called."""
        if self.is_one_file:
            return paths.base_name(self.id).removesuffix(".md") + ".md"
        return {KIT: KIT_FINDINGS, INSTRUCTIONS: INSTRUCTIONS_FILE}.get(self.kind, SKILL_FILE)

    @property
    def is_instructions(self) -> bool:
        """Whether this is a repo's `CLAUDE.md`, with the files that go with it."""
        return self.kind == INSTRUCTIONS

    @property
    def noun(self) -> str:
        """What a sentence calls it, after "the"."""
        return "file" if self.is_instructions else self.kind

    @property
    def owning_kit(self) -> str:
        """The name of the kit that this is or is part of, or "" if there is none."""
        return self.id.removeprefix("kit:") if self.kind == KIT else self.kit

    @property
    def label(self) -> str:
        """The name as the user types it, with `/` before a command and `@` before an agent."""
        return {COMMAND: "/", AGENT: "@"}.get(self.kind, "") + self.name

    @property
    def title(self) -> str:
        """The label, followed by the kit, repo or marketplace that the skill belongs to."""
        return " · ".join(part for part in (self.label, self.belongs_to) if part)

    @property
    def belongs_to(self) -> str:
        """The skill's kit, or else its repo, marketplace or folder, as shown to people."""
        return f"kit {self.kit}" if self.kit else self.home

    @property
    def is_known_by_path(self) -> bool:
        """Whether only a path identifies the skill, for want of a plugin, remote or kit."""
        return self.id.startswith("path:")

    @property
    def plugin(self) -> tuple[str, str, str] | None:
        """The skill's (marketplace, plugin, path within the plugin), or None outside a plugin."""
        scheme, _, place = self.id.partition(":")
        if scheme != "plugin":
            return None
        marketplace, _, rest = place.partition("/")
        plugin, _, path = rest.partition("/")
        if self.kind == COMMAND:
            path += ".md"
        return marketplace, plugin, path

    @property
    def as_watch(self) -> Watch:
        """The `Watch` by which the queue would name the skill, if it were watched."""
        if kit := self.owning_kit:
            return Watch("kit", f"kit {kit}", kit, None)
        if self.plugin:
            return Watch.for_plugin(self.plugin[1], self.name.rpartition(":")[2])
        return Watch("lean", self.name, self.name, None)

    @property
    def owner(self) -> str:
        """The owner of the skill's repo, or "" if no repo identifies the skill."""
        return self.home.partition("/")[0] if self.id.startswith("repo:") else ""


class SkillIdentifier:
    """Works out which `Skill` a source is a copy of. It asks git about each repo only once."""

    def __init__(self) -> None:
        self._origin_by_repo: dict[str, str] = {}

    def identify(self, source: Source) -> Skill:
        """Return the identity of a source that is, or was, on this machine."""
        name = files.name_in_client(source)
        if source.is_one_file and (plugin := layout.plugin_around(source.path)):
            name = f"{plugin}:{name}"
        return _complete_identity(self._identify_by_location(source), source, name)

    def _identify_by_location(self, source: Source) -> Skill:
        """Identify a source by the kit, plugin or repo that it lies in, or else by its path."""
        if source.kind == KIT:
            return _build_skill(f"kit:{source.owner}", source.name, "")
        if source.is_pathless_command:
            plugin, _, command = source.name.partition(":")
            marketplace = _find_marketplace(plugin)
            skill_id = f"plugin:{marketplace}/{plugin}/commands/{command}"
            return _build_skill(skill_id, source.name, marketplace)
        if source.kind == INSTRUCTIONS:
            return self._identify_in_repo(source.path, source.entry, source.name)

        real_path = source.path
        if os.path.isabs(source.path):
            real_path = paths.resolve_links(source.path) or source.path
        name = paths.base_name(real_path)
        if place := _locate_in_plugin(real_path):
            marketplace, plugin, folder = place
            skill_id = f"plugin:{marketplace}/{plugin}/{folder}"
            return _build_skill(skill_id, name if folder else plugin, marketplace)

        repo = location.enclosing_repo(real_path)
        guess = _identify_by_path_text(source.with_path(real_path))
        if repo is None or not guess.is_known_by_path:
            return guess
        # A worktree inside the repo may be gone, and its folder stands for the repo's own.
        existing = location.locate_in_repos(source.with_path(real_path), [repo])
        parts = plugins.parts_below(existing.path if existing else real_path, repo) or []
        return self._identify_in_repo(repo, _WORKTREE.sub("", "/".join(parts)), name)

    def _identify_in_repo(self, repo: str, relative: str, name: str) -> Skill:
        """Identify a skill by its repo's origin and its path within the repo."""
        origin = self.origin_of(repo)
        if os.path.isabs(origin):
            return _build_skill(f"path:{origin}/{relative}", name, paths.base_name(origin))
        return _build_skill(f"repo:{origin}/{relative}", name, origin.partition("/")[2])

    def origin_of(self, repo: str, hops: int = 3) -> str:
        """Return a repo's origin as `host/owner/name`, or else the path of its main checkout.

        Every spelling of a remote gives the same result. An origin that is another local repo is
        followed, at most `hops` times.
        """
        if repo in self._origin_by_repo:
            return self._origin_by_repo[repo]
        failures_before = git.silence.count
        url = git.origin(repo)
        upstream = git.root(url.removeprefix("file://")) if hops else None
        if address := git.address(url):
            origin = address.lower()
        elif upstream and upstream != repo:
            origin = self.origin_of(upstream, hops - 1)
        else:
            origin = git.worktrees(repo)[0]
        if not git.silence.cause_since(failures_before):
            self._origin_by_repo[repo] = origin
        return origin


def _build_skill(skill_id: str, name: str, home: str) -> Skill:
    """Build a `Skill` whose name and home are safe to show."""
    return Skill(skill_id, safe_line(name), safe_line(home))


def _find_marketplace(plugin: str) -> str:
    """Return the marketplace that a plugin was installed from, or "" if it is not installed."""
    for name, marketplace in plugins.list_installed_plugins():
        if name == plugin:
            return marketplace
    return ""


def _locate_in_plugin(real_path: str) -> tuple[str, str, str] | None:
    """Return a path's (marketplace, plugin, path within the plugin), or None outside a plugin."""
    for root in paths.plugin_dirs():
        parts = plugins.parts_below(real_path, os.path.join(root, "cache"))
        if parts and len(parts) >= 3:
            marketplace, plugin, _version, *rest = parts
            return marketplace, plugin, "/".join(rest)
    if place := plugins.place_in_clone(real_path):
        plugin, marketplace, relative = place
        return marketplace, plugin, relative
    # A plugin can have a skill at its root.
    if place := plugins.place_in_clone(os.path.join(real_path, SKILL_FILE)):
        plugin, marketplace, relative = place
        if relative == SKILL_FILE:
            return marketplace, plugin, ""
    return None


def identify_foreign_source(source: Source) -> Skill:
    """Identify a source from another machine, whose path must not be followed on this one."""
    if not source.path:
        return SkillIdentifier().identify(source)
    return _complete_identity(_identify_by_path_text(source), source, source.name)


def _complete_identity(skill: Skill, source: Source, name: str) -> Skill:
    """Return `skill` with the source's kind and, for a command or an agent, its name and kit."""
    if not source.is_one_file:
        return replace(skill, kind=source.kind or SKILL)
    skill_id = skill.id
    if skill.plugin:
        name = f"{skill.plugin[1]}:{name}"
        if source.kind == COMMAND:
            # A plugin's command has the same id whether or not its file was found.
            skill_id = skill_id.removesuffix(".md")
    return Skill(skill_id, safe_line(name), skill.home, source.kind, source.kit)


def _identify_by_path_text(source: Source) -> Skill:
    """Identify a source by how its path is spelled, without reading its files or asking git."""
    path = _WORKTREE.sub("", source.path.replace("\\", "/"))
    if source.kind == INSTRUCTIONS:
        return _build_skill(f"path:{path}/{source.entry}", source.name, paths.base_name(path))
    if cached := _CACHED.search(path):
        marketplace, plugin, folder = cached.groups()
        name = source.name if folder else plugin
        return _build_skill(f"plugin:{marketplace}/{plugin}/{folder}", name, marketplace)
    return _build_skill(f"path:{path}", source.name, _name_project(path))


def _name_project(path: str) -> str:
    """Return the name of the project or folder that holds a skill, or "personal" for a home."""
    project, dot_claude, _ = path.rpartition("/.claude/")
    if not dot_claude:
        return paths.base_name(path.rpartition("/")[0])
    if _HOME.fullmatch(project) or project == paths.resolve_links(os.path.expanduser("~")):
        return "personal"
    return paths.base_name(project)
