"""Watching more skills: the ways to, and the change that each makes to the config."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from retrofit_watch import UserError
from retrofit_watch.skills import ownership, plugins
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import config, disk, git, paths
from retrofit_watch.system.lock import locked


class ConfigAddition(NamedTuple):
    key: str  # of the config
    value: str
    lifts: tuple[str, ...] = ()  # the names to take out of "exclude"


def by_name(name: str, plugin: str = "") -> ConfigAddition:
    if barred := ownership.barred_by([name, plugin], config.Config()):
        raise UserError(f"{name}: {barred.reason}")
    return ConfigAddition("include", name, (name, plugin))


def choices(skill: Skill, sources: Iterable[Source], source: Source | None) -> list[ConfigAddition]:
    """The likeliest first: its owner or marketplace where that is plainly the user's."""
    settings, ran = config.load(), list(sources)
    marketplace, plugin, _ = skill.plugin or ("", "", "")
    alone = by_name(skill.name, plugin)
    wider = [ConfigAddition("marketplaces", marketplace, alone.lifts)] if marketplace else []
    for each in ran:
        verdict = ownership.classify(each, settings)
        if (
            isinstance(verdict, ownership.NotWatched)
            and verdict.remedy
            and verdict.remedy[0] == "owners"
        ):
            wider = [ConfigAddition(*verdict.remedy)]
    if skill.owner and source is None and "/.agents/" not in skill.id:
        wider = [ConfigAddition("owners", skill.owner, alone.lifts)]
    if all(each.kind == "kit" for each in ran):  # "include" does not hold for a kit
        if not wider:
            raise UserError(
                f"{skill.name} cannot be watched from here; `retrofit-watch doctor` says why."
            )
        return wider
    return [*wider, alone] if _is_the_users(marketplace, source, settings) else [alone, *wider]


def add(additions: Sequence[ConfigAddition]) -> list[ConfigAddition]:
    """Write them into the config, and return those that were news."""
    path = paths.config_file()
    disk.make_private_dir(paths.store_dir())
    with locked(os.path.join(paths.store_dir(), "config.lock"), 10):
        settings, news = config.load(), []  # which refuses a file that it cannot read
        content = disk.read_bytes(path) if os.path.exists(path) else b""
        document = json.loads(content) if b"{" in content else {}
        for each in additions:
            listed = getattr(settings, each.key)
            excluded = [name for name in settings.exclude if name not in each.lifts]
            if each.value not in listed or excluded != settings.exclude:
                news.append(each)
            if each.value not in listed:  # a key replaces its default, so that is carried over
                document[each.key] = [*listed, each.value]
                setattr(settings, each.key, document[each.key])
            if excluded != settings.exclude:
                document["exclude"] = settings.exclude = excluded
        if news:
            text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
            disk.rewrite(path, text.encode("utf-8", "backslashreplace"))
    return news


def _is_the_users(marketplace: str, source: Source | None, settings: config.Config) -> bool:
    """It was added from a folder, is a watched owner's, or has a commit of the user's."""
    added_from = plugins.added_from(marketplace) if marketplace else ""
    owner = git.address(added_from).partition("/")[2].partition("/")[0]
    if os.path.isabs(added_from) or ownership.is_watched_owner(owner, settings):
        return True
    if source is None or is_installed_copy(source):
        return False
    folder = source.root
    email = git.run(folder, "config", "user.email")
    own = ("rev-list", "-1", "--fixed-strings", f"--author=<{email}>", "HEAD", "--", ".")
    return bool(email and git.run(folder, *own))
