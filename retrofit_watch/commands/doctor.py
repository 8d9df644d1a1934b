"""`doctor`: what is watched, what is not, and why."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing

from retrofit_watch import Problem, queue
from retrofit_watch.commands.output import local_time, say
from retrofit_watch.hook import state
from retrofit_watch.skills import ownership, plugins
from retrofit_watch.skills.source import Source
from retrofit_watch.system import config, disk, errorlog, git, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.store import database

STORE_STUB_STATUSES = (49, 9009)  # 9009, cut to a byte in some shells
_PRINT_VERSION = "import sys; print(sys.version.split()[0]); sys.exit(sys.version_info < (3, 9))"


class Report:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.problems = 0  # what keeps the hook from doing its job

    def section(self, title: str) -> None:
        self.lines += ["", title] if self.lines else [title]

    def note(self, text: str, depth: int = 1) -> None:
        self.lines.append("  " * depth + safe_line(text, 1000))

    def problem(self, text: str) -> None:
        self.problems += 1
        self.note(f"PROBLEM: {text}")


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no option of its own."""


def run(arguments: argparse.Namespace) -> int:
    report = Report()
    settings = _config(report)
    _programs(report)
    _data(report, arguments.data_dir)
    _store(report)
    _skills(report, settings)
    print("\n".join(report.lines), flush=True)
    if report.problems:
        say(f"found {count(report.problems, 'problem')}")
    return 1 if report.problems else 0


def _config(report: Report) -> config.Config:
    report.section("Config")
    path = paths.config_file()
    try:
        settings = config.load()
    except Problem as problem:
        for mistake in str(problem).split("\n"):
            report.problem(mistake)
        report.note("The hook waits until this is mended. What follows assumes the defaults.")
        return config.Config()
    absent = "" if os.path.exists(path) else " does not exist, so these are the defaults"
    report.note(paths.abbreviate(path) + absent)
    for key, value in settings.as_json().items():
        report.note(f'"{key}": {json.dumps(value, ensure_ascii=False)}', 2)
    for warning in settings.warnings:
        report.note(f"warning: {warning}")
    if os.environ.get("RETROFIT_WATCH") == "off":
        report.note("warning: RETROFIT_WATCH=off is set here, and turns the hook off")
    return settings


def _programs(report: Report) -> None:
    report.section("Programs")
    for name, arguments, without_it in (
        ("python3", ["-I", "-S", "-c", _PRINT_VERSION], "The hook needs Python 3.9+ by that name."),
        ("git", ["--version"], 'Only plugins and skills in "include" can be watched.'),
    ):
        try:
            report.note(f"{name}: {_run(name, arguments)}")
        except Problem as problem:
            report.problem(f"{name} {problem}. {without_it}")


def _run(name: str, arguments: list[str]) -> str:
    program = shutil.which(name)
    if program is None:
        raise Problem("is not on PATH")
    try:
        done = subprocess.run(
            [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Problem(f"({program}) does not run: {disk.explain(error)}") from None
    output = done.stdout.decode("utf-8", "replace").strip()
    if done.returncode in STORE_STUB_STATUSES:
        raise Problem(f"({program}) exits {done.returncode}: it is the Windows Store stub")
    if done.returncode or not output:
        raise Problem(f"({program}) exits {done.returncode} and prints {output or 'nothing'}")
    return f"{output} ({paths.abbreviate(program)})"


def _data(report: Report, named_dirs: list[str] | None) -> None:
    report.section("Data")
    try:
        data_dirs = paths.require_data_dirs(named_dirs)
    except Problem as problem:
        report.note(str(problem))
        return
    for data_dir in data_dirs:
        report.note(paths.abbreviate(data_dir))
        listing = queue.read([data_dir])
        last_run = state.last_run(data_dir)
        when = local_time(last_run) if last_run else "never"
        report.note(f"{len(listing.pending)} pending; last hook run: {when}", 2)
        for cause in listing.unreadable:
            report.problem(cause)
        if listing.skipped:
            report.note(
                f"{count(len(listing.skipped), 'unreadable line')}: {listing.skipped[0]}", 2
            )
        for error in errorlog.latest(data_dir, 3):
            report.note(f"error: {error}", 2)


def _store(report: Report) -> None:
    path = paths.store_file()
    if os.path.exists(path):
        report.section("Store")
        report.note(paths.abbreviate(path))
        with closing(database.Database(path, queue.PATIENCE_SECONDS)) as db:
            if db.fault:
                report.note(f"warning: {db.fault}", 2)
        for copy in database.damaged_copies(path):
            report.note(f"warning: a damaged one is kept as {paths.abbreviate(copy)}", 2)


def _skills(report: Report, settings: config.Config) -> None:
    project = git.root(os.getcwd()) or os.getcwd()
    own = list(_skills_in(paths.config_dir()))
    local = [os.path.join(folder, ".claude") for folder in dict.fromkeys((project, os.getcwd()))]
    groups = {
        "Your skills": own,
        "This project's skills": [s for f in local for s in _skills_in(f) if s not in own],
        "Plugins": list(_plugin_sources()),
        "Kits": [Source(f"kit:{kit}") for kit in settings.kits],
    }
    can_mend = False
    for title, sources in groups.items():
        report.section(title)
        for source in sources:
            verdict = ownership.classify(source, settings)
            if isinstance(verdict, ownership.Ignored):
                report.note(f"{source.name}: ignored, because {verdict.reason}")
                if verdict.remedy:
                    report.note(f"to watch it: {verdict.remedy}", 2)
                    can_mend = True
            else:
                place = f", in {paths.abbreviate(verdict.repo)}" if verdict.repo else ""
                report.note(f"{verdict.label}: watched ({verdict.mode}){place}")
        if not sources:
            report.note("none found")
    if can_mend:
        report.section("To watch a skill")
        report.note(f"Put its line inside {{ }} in {paths.abbreviate(paths.config_file())}.")


def _skills_in(root: str) -> Iterator[Source]:
    for folder in paths.children(os.path.join(root, "skills")):
        if os.path.isfile(os.path.join(folder, "SKILL.md")):
            yield Source(f"skill:{folder}")


def _plugin_sources() -> Iterator[Source]:
    for (plugin, _), folders in plugins.installed().items():
        skills = [skill for folder in folders[:1] for skill in _skills_in(folder)]
        yield from skills or [Source(f"command:{plugin}:*")]
