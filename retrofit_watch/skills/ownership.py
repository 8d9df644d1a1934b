"""Is this skill, command or kit the user's own? The verdict, with its reason."""

from __future__ import annotations

import os

from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import AGENT, KIT, SKILL_FILE, Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import git, jsonl, paths
from retrofit_watch.system.config import Config

NEVER_WATCHED = ("retrofit-skill", "retrofit-watch")
NEVER_WATCHED_FAMILY = "skill-quality-audit"
THIRD_PARTY_ROOTS = ("~/.agents", "~/.hermes")


class NotWatched:
    """Why something is not watched, and the config key and value that would watch it."""

    def __init__(self, reason: str, remedy: tuple[str, str] | None = None) -> None:
        self.reason = reason
        self.remedy = remedy


def classify(source: Source, config: Config) -> Watch | NotWatched:
    if source.kind == KIT:
        return _kit(source.owner, config)
    if source.is_a_plugins_command:
        return _command(source.name, config)
    if source.kit:  # whoever's repo it ran in
        verdict = barred_by([source.name, source.kit], config) or _kit(source.kit, config)
        if isinstance(verdict, Watch) or source.kit in config.exclude:
            return verdict
    real = paths.real(source.path) if os.path.isabs(source.path) else source.path
    return _skill(source, real, config) if real else NotWatched("its path is not valid")


def watch_of(source: Source, config: Config) -> Watch | None:
    verdict = classify(source, config)
    return verdict if isinstance(verdict, Watch) else None


def is_watched_owner(owner: str, config: Config) -> bool:
    return owner.lower() in (each.lower().removeprefix("~") for each in config.owners)


def _skill(source: Source, real: str, config: Config) -> Watch | NotWatched:
    loaded_as, file = source.name, source.at(real).entry_path
    name = loaded_as if source.is_one_file else paths.base_name(real)
    if source.kind == AGENT:
        from retrofit_watch.skills import files

        name = files.name_of(real)
    plugin, marketplace = plugins.in_cache(real) or plugins.in_clone(real) or ("", "")
    full_name = f"{plugin}:{name}" if source.is_one_file and plugin else ""
    if barred := barred_by([loaded_as, name, plugin, full_name], config):
        return barred
    if marketplace in config.marketplaces or full_name in config.include:
        return Watch.of_plugin(plugin, name)

    repo = git.root(real)
    lean = Watch("lean", name, name, repo)
    if name in config.include or loaded_as in config.include:
        return lean
    if marketplace:
        return _other_marketplace(marketplace)

    include = "include", name
    if reason := _third_party(real, name, repo, config):
        return NotWatched(reason, include)
    if repo is None:
        return NotWatched("it is outside git", include)
    if not git.is_tracked(repo, file):
        complaint = git.complaint(repo)
        untracked = f"its {paths.base_name(file)} is not tracked in git"
        reason = f"git says: {complaint}" if complaint else untracked
        return NotWatched(reason, include)
    return _other_owner(repo, config, include) or lean


def _command(name: str, config: Config) -> Watch | NotWatched:
    plugin, _, command = name.partition(":")
    if barred := barred_by([plugin, command, name], config):
        return barred
    marketplaces = [market for installed, market in plugins.installed() if installed == plugin]
    if name in config.include or any(each in config.marketplaces for each in marketplaces):
        return Watch.of_plugin(plugin, plugin)
    if not marketplaces:
        return NotWatched("no installed plugin has that name", ("include", name))
    return _other_marketplace(marketplaces[0])


def _kit(name: str, config: Config) -> Watch | NotWatched:
    import shutil

    if barred := barred_by([name], config):
        return barred
    binary = shutil.which(name)
    if binary is None:
        return NotWatched(f"there is no `{name}` on PATH")
    repo = git.root(os.path.realpath(binary))
    if repo is None:
        return NotWatched(f"{paths.abbreviate(binary)} does not lead into a git repo")
    return _other_owner(repo, config, None) or Watch("kit", f"kit {name}", name, repo)


def barred_by(names: list[str], config: Config) -> NotWatched | None:
    for name in names:
        if name in NEVER_WATCHED or name.startswith(NEVER_WATCHED_FAMILY):
            return NotWatched("the tools that hold retros are never watched")
        if name in config.exclude:
            return NotWatched('it is in "exclude"', ("include", name))
    return None


def is_anothers(file: str, repo: str, config: Config) -> bool:
    """Whether a file in the user's own repo is part of a skill that is not theirs."""
    folder = os.path.dirname(file)
    while len(folder) > len(repo) and not os.path.isfile(os.path.join(folder, SKILL_FILE)):
        folder = os.path.dirname(folder)
    name = paths.base_name(folder if len(folder) > len(repo) else file).removesuffix(".md")
    is_installed = plugins.is_the_clients(file) or _third_party(file, name, repo, config)
    return bool(is_installed or barred_by([name], config))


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


def _other_owner(
    repo: str, config: Config, fallback_remedy: tuple[str, str] | None
) -> NotWatched | None:
    owners = git.origin_owners(repo)
    if not owners:
        return NotWatched("its repo has no origin that names an owner", fallback_remedy)
    if any(is_watched_owner(owner, config) for owner in owners):
        return None
    return NotWatched(f'its repo belongs to "{owners[0]}"', ("owners", owners[0]))


def _other_marketplace(marketplace: str) -> NotWatched:
    remedy = "marketplaces", marketplace
    return NotWatched(f'it comes from the marketplace "{marketplace}"', remedy)
