"""The `watch` command adds skills, owners and marketplaces to the config."""

from __future__ import annotations

import argparse
import os

from retrofit_watch.commands.open_triage import open_triage
from retrofit_watch.commands.output import run_with_progress, say
from retrofit_watch.skills import location, ways_to_watch
from retrofit_watch.skills.ways_to_watch import ConfigAddition
from retrofit_watch.system import config, paths
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views import skill_list


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `watch` to its parser."""
    parser.add_argument(
        "names", nargs="*", type=_parse_name, metavar="NAME", help="a skill, as `skills` lists it"
    )
    for flag, meaning in (
        ("--owner", "the skills in this user's or organisation's repos"),
        ("--marketplace", "the plugins of this marketplace"),
    ):
        parser.add_argument(
            flag, action="append", default=[], type=_parse_name, metavar="X", help=meaning
        )


def run(arguments: argparse.Namespace) -> int:
    """Add the names to the config, say which were new, and return the exit status."""
    if not (arguments.names or arguments.owner or arguments.marketplace):
        arguments.misuse("name a skill, an --owner or a --marketplace")
    config.load()  # This reports a mistake in the config before any transcript is read.
    additions = [ConfigAddition("owners", owner) for owner in arguments.owner]
    for marketplace in arguments.marketplace:
        additions.append(ConfigAddition("marketplaces", marketplace))
    if arguments.names:
        with open_triage(arguments.data_dir) as triage:
            run_with_progress(triage.update_in_steps())
            for name in arguments.names:
                additions += _choose_additions(name, triage)
    added = ways_to_watch.add(additions)
    config_file = paths.abbreviate(paths.config_file())
    for addition in dict.fromkeys(additions):
        state = "added to" if addition in added else "already in"
        say(f'{addition.value}: {state} "{addition.key}" in {config_file}')
    return 0


def _choose_additions(name: str, triage: Triage) -> list[ConfigAddition]:
    """Return what the config needs in order to watch the skills of this name.

    A plugin's name stands for those of its skills that have run.
    """
    board = triage.refresh()
    skills = [skill for skill in board.runs if skill_list.has_name(skill, name)]
    if not skills:
        skills = [skill for skill in board.runs if skill.plugin and skill.plugin[1] == name]
    if not skills:
        return _guess_additions(name)
    additions = []
    for skill in skills:
        ways = triage.ways_to_watch(skill)
        # "include" is preferred, because it watches nothing but this skill.
        ways_by_name = [way for way in ways if way.key == "include"]
        additions.append(ways_by_name[0] if ways_by_name else ways[0])
    return additions


def _guess_additions(name: str) -> list[ConfigAddition]:
    """Say that no skill of this name has run, and return the additions that would watch it."""
    plugin, _, folder = name.removeprefix("/").rpartition(":")
    # A plugin's skill is known by its folder's name, and its command as `plugin:name` too.
    spellings = [paths.base_name(folder)]
    if plugin:
        spellings.append(f"{plugin}:{folder}")
    additions = [ways_to_watch.addition_for_name(spelling, plugin) for spelling in spellings]
    say(f"no skill named {name} has run yet")
    candidates = location.candidate_sources(spellings[-1], "")
    is_a_skill = any(os.path.isdir(candidate.path) for candidate in candidates)
    return additions[:1] if is_a_skill else additions


def _parse_name(text: str) -> str:
    """Return a name without its surrounding space, rejecting an empty name or a comma."""
    if not text.strip() or "," in text:
        raise argparse.ArgumentTypeError("must be one name, with no comma")
    return text.strip()
