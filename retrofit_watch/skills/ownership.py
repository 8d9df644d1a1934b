"""Is this skill, command or kit the user's own? The verdict, with its reason."""

from __future__ import annotations

import json
import os

from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import git, jsonl, paths
from retrofit_watch.system.config import Config

NEVER_WATCHED = ("retrofit-skill", "retrofit-watch")
NEVER_WATCHED_FAMILY = "skill-quality-audit"
THIRD_PARTY_ROOTS = ("~/.agents", "~/.hermes")


class Ignored:
    """Why something is not watched, and the config line that would watch it, if one would."""

    def __init__(self, reason: str, remedy: str | None = None) -> None:
        self.reason = reason
        self.remedy = remedy


def classify(source: Source, config: Config) -> Watch | Ignored:
    if source.kind == "kit":
        return _kit(source.ref, config)
    if source.kind == "command":
        return _command(source.ref, config)
    real = paths.real(source.ref)
    return _skill(source.name, real, config) if real else Ignored("its path is not valid")


def _skill(loaded_as: str, real: str, config: Config) -> Watch | Ignored:
    name = paths.base_name(real)
    plugin, marketplace = plugins.in_cache(real) or plugins.in_clone(real) or ("", "")
    if barred := _barred([loaded_as, name, plugin], config):
        return barred
    if marketplace in config.marketplaces:
        return Watch("full", plugin if plugin == name else f"{plugin} ({name})", plugin, None)

    repo = git.root(real)
    lean = Watch("lean", name, name, repo)
    if name in config.include or loaded_as in config.include:
        return lean
    if marketplace:
        return _other_marketplace(marketplace, config)

    include = _adding("include", name, config)
    if reason := _third_party(real, name, repo, config):
        return Ignored(reason, include)
    if repo is None:
        return Ignored("it is outside git", include)
    if not git.is_tracked(repo, os.path.join(real, "SKILL.md")):
        return Ignored("its SKILL.md is not tracked in git", include)
    return _other_owner(repo, config, include) or lean


def _command(name: str, config: Config) -> Watch | Ignored:
    plugin, _, command = name.partition(":")
    if barred := _barred([plugin, command, name], config):
        return barred
    marketplaces = [market for installed, market in plugins.installed() if installed == plugin]
    if not marketplaces:
        return Ignored("no installed plugin has that name")
    if any(marketplace in config.marketplaces for marketplace in marketplaces):
        return Watch("full", plugin, plugin, None)
    return _other_marketplace(marketplaces[0], config)


def _kit(name: str, config: Config) -> Watch | Ignored:
    import shutil

    if barred := _barred([name], config):
        return barred
    binary = shutil.which(name)
    if binary is None:
        return Ignored(f"there is no `{name}` on PATH")
    repo = git.root(os.path.realpath(binary))
    if repo is None:
        return Ignored(f"{paths.abbreviate(binary)} does not lead into a git repo")
    return _other_owner(repo, config, None) or Watch("kit", f"kit {name}", name, repo)


def _barred(names: list[str], config: Config) -> Ignored | None:
    for name in names:
        if name in NEVER_WATCHED or name.startswith(NEVER_WATCHED_FAMILY):
            return Ignored("the tools that hold retros are never watched")
        if name in config.exclude:
            rest = [other for other in config.exclude if other != name]
            return Ignored('it is in "exclude"', f'"exclude": {json.dumps(rest)}')
    return None


def _third_party(real: str, name: str, repo: str | None, config: Config) -> str | None:
    if "/.agents/skills/" in "/".join(["", *paths.parts(real), ""]):
        return "it is under .agents/skills"
    for root in (*THIRD_PARTY_ROOTS, *config.deny_roots):
        if plugins.parts_below(real, root) is not None:
            return f"it is under {root}"
    lock = jsonl.read_object(os.path.join(repo, "skills-lock.json")) if repo else {}
    if name in jsonl.mapping(lock, "skills"):
        return "skills-lock.json lists it as installed from elsewhere"
    return None


def _other_owner(repo: str, config: Config, fallback_remedy: str | None) -> Ignored | None:
    owner = git.origin_owner(repo)
    if owner is None:
        return Ignored("its repo has no origin that names an owner", fallback_remedy)
    if owner.lower() in map(str.lower, config.owners):
        return None
    return Ignored(f'its repo belongs to "{owner}"', _adding("owners", owner, config))


def _other_marketplace(marketplace: str, config: Config) -> Ignored:
    remedy = _adding("marketplaces", marketplace, config)
    return Ignored(f'it comes from the marketplace "{marketplace}"', remedy)


def _adding(key: str, value: str, config: Config) -> str:
    """The config line with one more value. Defaults name another author, so they are dropped."""
    present = getattr(config, key)
    kept = [] if present is getattr(Config(), key) else present
    return f'"{key}": {json.dumps([*kept, value], ensure_ascii=False)}'
