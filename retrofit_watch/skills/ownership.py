"""Decides whether a skill, command, agent or kit is the user's own, and says why if it is not."""

from __future__ import annotations

import os

from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import AGENT, INSTRUCTIONS, KIT, SKILL_FILE, Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import git, jsonl, paths
from retrofit_watch.system.config import Config

NEVER_WATCHED = ("retrofit-skill", "retrofit-watch")
NEVER_WATCHED_FAMILY = "skill-quality-audit"
THIRD_PARTY_ROOTS = ("~/.agents", "~/.hermes")


class NotWatched:
    """The verdict that a skill, command, agent or kit is not watched."""

    def __init__(self, reason: str, remedy: tuple[str, str] | None = None) -> None:
        self.reason = reason
        self.remedy = remedy  # the config key and value that would have it watched


def classify(source: Source, config: Config) -> Watch | NotWatched:
    """Return how a source is watched or, if it is not watched, the reason."""
    if source.kind == KIT:
        return _classify_kit(source.owner, config)
    if source.kind == INSTRUCTIONS:
        return _classify_instructions(source, config)
    if source.is_pathless_command:
        return _classify_plugin_command(source.name, config)
    if source.kit:  # a kit's file goes with its kit, whoever owns the repo that it ran in
        verdict: Watch | NotWatched | None = barred_by([source.name, source.kit], config)
        if verdict is None:
            verdict = _classify_kit(source.kit, config)
        if isinstance(verdict, Watch) or source.kit in config.exclude:
            return verdict
    real_path = paths.resolve_links(source.path) if os.path.isabs(source.path) else source.path
    if not real_path:
        return NotWatched("its path is not valid")
    return _classify_by_path(source, real_path, config)


def watch_of(source: Source, config: Config) -> Watch | None:
    """Return how a source is watched, or None if it is not watched."""
    verdict = classify(source, config)
    return verdict if isinstance(verdict, Watch) else None


def is_watched_owner(owner: str, config: Config) -> bool:
    """Tell whether the config's "owners" lists a repo's owner, ignoring case."""
    return owner.lower() in (listed.lower().removeprefix("~") for listed in config.owners)


def _classify_by_path(source: Source, real_path: str, config: Config) -> Watch | NotWatched:
    """Classify a skill, command or agent by its name, and by the plugin or repo that holds it."""
    loaded_as = source.name
    name = loaded_as if source.is_one_file else paths.base_name(real_path)
    if source.kind == AGENT:
        from retrofit_watch.skills import files

        name = files.read_declared_name(real_path)
    plugin, marketplace = (
        plugins.find_plugin_in_cache(real_path)
        or plugins.find_plugin_in_clone(real_path)
        or ("", "")
    )
    full_name = f"{plugin}:{name}" if source.is_one_file and plugin else ""
    if barred := barred_by([loaded_as, name, plugin, full_name], config):
        return barred
    if marketplace in config.marketplaces or full_name in config.include:
        return Watch.for_plugin(plugin, name)

    repo = git.root(real_path)
    watch = Watch("lean", name, name, repo)
    if name in config.include or loaded_as in config.include:
        return watch
    if marketplace:
        return _reject_marketplace(marketplace)

    remedy = ("include", name)
    if reason := _explain_third_party(real_path, name, repo, config):
        return NotWatched(reason, remedy)
    if repo is None:
        return NotWatched("it is outside git", remedy)
    entry_file = source.with_path(real_path).entry_path
    if not git.is_tracked(repo, entry_file):
        if complaint := git.explain_failure(repo):
            return NotWatched(f"git says: {complaint}", remedy)
        return NotWatched(f"its {paths.base_name(entry_file)} is not tracked in git", remedy)
    if rejection := _check_repo_owner(repo, config, remedy):
        return rejection
    return watch


def _classify_instructions(source: Source, config: Config) -> Watch | NotWatched:
    """Classify a repo's instructions by the repo's owner."""
    name, repo = source.name, source.path
    if barred := barred_by([name], config):
        return barred
    if not os.path.isabs(repo) or git.root(repo) != repo:
        return NotWatched("its repo is not on this machine")
    if name not in config.include:
        remedy = ("include", name)
        if reason := _explain_third_party(source.entry_path, name, repo, config):
            return NotWatched(reason, remedy)
        if rejection := _check_repo_owner(repo, config, remedy):
            return rejection
    return Watch("lean", name, name, repo)


def _classify_plugin_command(name: str, config: Config) -> Watch | NotWatched:
    """Classify a `plugin:command` whose file is not known, by its plugin's marketplace."""
    plugin, _, command = name.partition(":")
    if barred := barred_by([plugin, command, name], config):
        return barred
    marketplaces = [
        market for installed, market in plugins.list_installed_plugins() if installed == plugin
    ]
    if name in config.include or any(market in config.marketplaces for market in marketplaces):
        return Watch.for_plugin(plugin, plugin)
    if not marketplaces:
        return NotWatched("no installed plugin has that name", ("include", name))
    return _reject_marketplace(marketplaces[0])


def _classify_kit(name: str, config: Config) -> Watch | NotWatched:
    """Classify a kit by the owner of the repo that its program on `PATH` leads into."""
    import shutil

    if barred := barred_by([name], config):
        return barred
    binary = shutil.which(name)
    if binary is None:
        return NotWatched(f"there is no `{name}` on PATH")
    repo = git.root(os.path.realpath(binary))
    if repo is None:
        return NotWatched(f"{paths.abbreviate(binary)} does not lead into a git repo")
    if rejection := _check_repo_owner(repo, config, fallback_remedy=None):
        return rejection
    return Watch("kit", f"kit {name}", name, repo)


def barred_by(names: list[str], config: Config) -> NotWatched | None:
    """Return a verdict if any of `names` is excluded or is never watched, or else None."""
    for name in names:
        if name in NEVER_WATCHED or name.startswith(NEVER_WATCHED_FAMILY):
            return NotWatched("the tools that hold retros are never watched")
        if name in config.exclude:
            return NotWatched('it is in "exclude"', ("include", name))
    return None


def is_in_foreign_skill(file: str, repo: str, config: Config) -> bool:
    """Tell whether a file in the user's own repo is part of a skill that is not theirs."""
    folder = os.path.dirname(file)
    while len(folder) > len(repo) and not os.path.isfile(os.path.join(folder, SKILL_FILE)):
        folder = os.path.dirname(folder)
    is_in_skill_folder = len(folder) > len(repo)
    name = paths.base_name(folder if is_in_skill_folder else file).removesuffix(".md")
    if plugins.is_in_plugin_dirs(file) or _explain_third_party(file, name, repo, config):
        return True
    return barred_by([name], config) is not None


def _explain_third_party(real_path: str, name: str, repo: str | None, config: Config) -> str | None:
    """Return why a skill counts as installed from a third party, or None if it does not."""
    if "/.agents/skills/" in "/".join(["", *paths.parts(real_path), ""]):
        return "it is under .agents/skills"
    for root in (*THIRD_PARTY_ROOTS, *config.deny_roots):
        if plugins.parts_below(real_path, root) is not None:
            return f"it is under {root}"
    lock = jsonl.read_object(os.path.join(repo, "skills-lock.json")) if repo else {}
    if name in jsonl.mapping(lock, "skills"):
        return "skills-lock.json lists it as installed from elsewhere"
    return None


def _check_repo_owner(
    repo: str, config: Config, fallback_remedy: tuple[str, str] | None
) -> NotWatched | None:
    """Return None if a repo belongs to a watched owner, or else the verdict against the repo.

    `fallback_remedy` is the remedy to offer when the repo's origin names no owner.
    """
    owners = git.origin_owners(repo)
    if not owners:
        return NotWatched("its repo has no origin that names an owner", fallback_remedy)
    if any(is_watched_owner(owner, config) for owner in owners):
        return None
    return NotWatched(f'its repo belongs to "{owners[0]}"', ("owners", owners[0]))


def _reject_marketplace(marketplace: str) -> NotWatched:
    """Return the verdict on a plugin from a marketplace that is not watched."""
    remedy = ("marketplaces", marketplace)
    return NotWatched(f'it comes from the marketplace "{marketplace}"', remedy)
