"""`watch`: adds to the config."""

from __future__ import annotations

import argparse
import os

from retrofit_watch.commands.open_triage import opened
from retrofit_watch.commands.output import say, with_progress
from retrofit_watch.skills import location, ways_to_watch
from retrofit_watch.skills.ways_to_watch import ConfigAddition
from retrofit_watch.system import config, paths
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views import skill_list


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", type=_name, metavar="NAME", help="a skill, as `skills` lists it"
    )
    for flag, meaning in (
        ("--owner", "the skills in this user's or organisation's repos"),
        ("--marketplace", "the plugins of this marketplace"),
    ):
        parser.add_argument(
            flag, action="append", default=[], type=_name, metavar="X", help=meaning
        )


def run(arguments: argparse.Namespace) -> int:
    if not (arguments.names or arguments.owner or arguments.marketplace):
        arguments.misuse("name a skill, an --owner or a --marketplace")
    config.load()  # a mistake in it is told before any reading
    additions = [ConfigAddition("owners", each) for each in arguments.owner]
    additions += (ConfigAddition("marketplaces", each) for each in arguments.marketplace)
    if arguments.names:
        with opened(arguments.data_dir) as triage:
            with_progress(triage.updating())
            additions += (each for name in arguments.names for each in _for(name, triage))
    news = ways_to_watch.add(additions)
    for each in dict.fromkeys(additions):
        state = "added to" if each in news else "already in"
        say(f'{each.value}: {state} "{each.key}" in {paths.abbreviate(paths.config_file())}')
    return 0


def _for(name: str, triage: Triage) -> list[ConfigAddition]:
    """A plugin's name stands for those of its skills that have run."""
    board = triage.refresh()
    skills = [each for each in board.runs if skill_list.answers_to(each, name)]
    skills = skills or [each for each in board.runs if each.plugin and each.plugin[1] == name]
    if not skills:
        plugin, _, folder = name.removeprefix("/").rpartition(":")
        # A plugin's skill goes by its folder, and its command by both names.
        names = [paths.base_name(folder), *([f"{plugin}:{folder}"] if plugin else [])]
        additions = [ways_to_watch.by_name(each, plugin) for each in names]
        say(f"no skill named {name} has run yet")
        is_a_skill = any(os.path.isdir(each.path) for each in location.candidates(names[-1], ""))
        return additions[:1] if is_a_skill else additions
    ways = (triage.ways_to_watch(each) for each in skills)
    return [min(each, key=lambda way: way.key != "include") for each in ways]


def _name(text: str) -> str:
    if not text.strip() or "," in text:
        raise argparse.ArgumentTypeError("must be one name, with no comma")
    return text.strip()
