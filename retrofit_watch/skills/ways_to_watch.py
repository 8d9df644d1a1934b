"""Offers the changes to the config that would have more skills watched, and makes them."""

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
    """A value to add to one of the config's lists, so that more skills are watched."""

    key: str  # the config key that holds the list
    value: str
    lifts: tuple[str, ...] = ()  # the names to take out of "exclude"


def addition_for_name(name: str, plugin: str = "") -> ConfigAddition:
    """Return the addition that watches one skill. Raise `UserError` if it is never watched."""
    if barred := ownership.barred_by([name, plugin], config.Config()):
        raise UserError(f"{name}: {barred.reason}")
    return ConfigAddition("include", name, (name, plugin))


def list_additions(
    skill: Skill, sources: Iterable[Source], source: Source | None
) -> list[ConfigAddition]:
    """List the additions that would each have a skill watched, the likeliest first.

    Its owner or marketplace comes first where that is plainly the user's. `sources` are the copies
    of the skill that ran, and `source` is where the skill lies today.
    """
    settings = config.load()
    ran = list(sources)
    marketplace, plugin, _ = skill.plugin or ("", "", "")
    skill_only = addition_for_name(skill.name, plugin)

    wider = None  # the addition that watches the skill's whole marketplace or owner
    if marketplace:
        wider = ConfigAddition("marketplaces", marketplace, skill_only.lifts)
    for copy in ran:
        verdict = ownership.classify(copy, settings)
        if isinstance(verdict, ownership.NotWatched) and verdict.remedy:
            key, value = verdict.remedy
            if key == "owners":
                wider = ConfigAddition(key, value)
    if skill.owner and source is None and "/.agents/" not in skill.id:
        wider = ConfigAddition("owners", skill.owner, skill_only.lifts)

    if all(copy.kind == "kit" for copy in ran):  # "include" does not apply to a kit
        if wider is None:
            raise UserError(
                f"{skill.name} cannot be watched from here; `retrofit-watch doctor` says why."
            )
        return [wider]
    if wider is None:
        return [skill_only]
    # By its name, every repo's `CLAUDE.md` would be watched.
    if skill.is_instructions or _is_users_own(marketplace, source, settings):
        return [wider, skill_only]
    return [skill_only, wider]


def add(additions: Sequence[ConfigAddition]) -> list[ConfigAddition]:
    """Write additions into the config file, and return the additions that changed it."""
    path = paths.config_file()
    disk.make_private_dir(paths.store_dir())
    with locked(os.path.join(paths.store_dir(), "config.lock"), 10):
        settings = config.load()  # this refuses a file that it cannot read
        content = disk.read_bytes(path) if os.path.exists(path) else b""
        document = json.loads(content) if b"{" in content else {}
        applied = []
        for addition in additions:
            listed = getattr(settings, addition.key)
            still_excluded = [name for name in settings.exclude if name not in addition.lifts]
            is_new_value = addition.value not in listed
            if is_new_value or still_excluded != settings.exclude:
                applied.append(addition)
            if is_new_value:
                # A key in the file replaces its default, so the default's values are written too.
                document[addition.key] = [*listed, addition.value]
                setattr(settings, addition.key, document[addition.key])
            if still_excluded != settings.exclude:
                document["exclude"] = still_excluded
                settings.exclude = still_excluded
        if applied:
            text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
            disk.rewrite(path, text.encode("utf-8", "backslashreplace"))
    return applied


def _is_users_own(marketplace: str, source: Source | None, settings: config.Config) -> bool:
    """Tell whether a skill is plainly the user's own.

    It is if its marketplace was added from a folder or belongs to a watched owner, or if the user
    has made a commit in its folder.
    """
    added_from = plugins.marketplace_origin(marketplace) if marketplace else ""
    owner = git.address(added_from).partition("/")[2].partition("/")[0]
    if os.path.isabs(added_from) or ownership.is_watched_owner(owner, settings):
        return True
    if source is None or is_installed_copy(source):
        return False
    email = git.run(source.root, "config", "user.email")
    if not email:
        return False
    command = ("rev-list", "-1", "--fixed-strings", f"--author=<{email}>", "HEAD", "--", ".")
    return bool(git.run(source.root, *command))
