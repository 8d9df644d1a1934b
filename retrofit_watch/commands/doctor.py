"""`doctor`: what is watched, what is not, and why."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile

from retrofit_watch import UserError, queue
from retrofit_watch.commands import options
from retrofit_watch.commands.output import local_time, print_json, say
from retrofit_watch.hook import state
from retrofit_watch.model import provider, readiness
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.skills import discovery, kits, ownership
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, errorlog, git, paths, settings
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.store import two_copies
from retrofit_watch.triage.store.store import Store

TRIAL_BYTES = 64 << 10
STORE_STUB_STATUSES = (49, 9009)  # 9009, cut to a byte in some shells
_PRINT_VERSION = "import sys; print(sys.version.split()[0]); sys.exit(sys.version_info < (3, 9))"


class DoctorReport:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.problems: list[str] = []  # what keeps the hook from doing its job
        self.skills: list[Json] = []

    def section(self, title: str) -> None:
        self.lines += ["", title] if self.lines else [title]

    def note(self, text: str, depth: int = 1) -> None:
        self.lines.append("  " * depth + safe_line(text, 1000))

    def problem(self, text: str) -> None:
        self.problems.append(safe_line(text, 1000))
        self.note(f"PROBLEM: {text}")


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_claude(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    report = DoctorReport()
    own, projects = _config(report), list(dict.fromkeys([os.getcwd(), *discovery.projects()]))
    _hooks(report, [*projects, git.root(projects[0]) or projects[0]])
    _programs(report)
    can_review = _review(report, arguments.claude)
    _data(report, arguments.data_dir)
    _store(report, arguments.data_dir)
    _skills(report, own, projects)
    if arguments.json:
        found = {"problems": report.problems, "config": own.as_json(), "skills": report.skills}
        print_json(
            {**found, "can_review": can_review, "data_dirs": paths.data_dirs(arguments.data_dir)}
        )
    else:
        print("\n".join(report.lines))
    sys.stdout.flush()
    if report.problems:
        say(f"found {count(len(report.problems), 'problem')}")
    return 1 if report.problems else 0


def _config(report: DoctorReport) -> config.Config:
    report.section("Config")
    path = paths.config_file()
    try:
        own = config.load()
    except UserError as problem:
        for mistake in str(problem).split("\n"):
            report.problem(mistake)
        report.note("The hook waits until this is mended. What follows assumes the defaults.")
        return config.Config()
    absent = "" if os.path.exists(path) else " does not exist, so these are the defaults"
    report.note(paths.abbreviate(path) + absent)
    for key, value in own.as_json().items():
        report.note(f'"{key}": {json.dumps(value, ensure_ascii=False)}', 2)
    for warning in own.warnings:
        report.note(f"warning: {warning}")
    if os.environ.get("RETROFIT_WATCH") == "off":
        report.note("warning: RETROFIT_WATCH=off is set here, and turns the hook off")
    return own


def _programs(report: DoctorReport) -> None:
    report.section("Programs")
    for name, arguments, without_it in (
        ("python3", ["-I", "-S", "-c", _PRINT_VERSION], "The hook needs Python 3.9+ by that name."),
        ("git", ["--version"], 'Only plugins and skills in "include" can be watched.'),
    ):
        try:
            report.note(f"{name}: {_run(name, arguments)}")
        except UserError as problem:
            report.problem(f"{name} {problem}. {without_it}")


def _run(name: str, arguments: list[str]) -> str:
    program = shutil.which(name)
    if program is None:
        raise UserError("is not on PATH")
    try:
        done = subprocess.run(
            [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"({program}) does not run: {disk.explain(error)}") from None
    output = done.stdout.decode("utf-8", "replace").strip()
    if done.returncode in STORE_STUB_STATUSES:
        raise UserError(f"({program}) exits {done.returncode}: it is the Windows Store stub")
    if done.returncode or not output:
        raise UserError(f"({program}) exits {done.returncode} and prints {output or 'nothing'}")
    return f"{output} ({paths.abbreviate(program)})"


def _review(report: DoctorReport, command: str) -> bool:
    """All else works without one, so what is in its way is no problem."""
    report.section("Review")
    try:
        version = readiness.check(ClaudeClient.find(command))
    except UserError as problem:
        report.note(f"cannot run: {problem}")
        return False
    recipient = provider.Recipient.of_reviews().name
    report.note(f"can run, with Claude Code {version}; when you ask, it sends to {recipient}")
    return True


def _data(report: DoctorReport, named_dirs: list[str] | None) -> None:
    report.section("Data")
    try:
        data_dirs = paths.require_data_dirs(named_dirs)
    except UserError as problem:
        report.note(str(problem))
        return
    for data_dir in data_dirs:
        report.note(paths.abbreviate(data_dir))
        listing = queue.read([data_dir])
        last_run = state.last_run(data_dir)
        when = local_time(last_run) if last_run else "never"
        report.note(f"{len(listing.pending)} pending; last hook run: {when}", 2)
        _try_writing(report, data_dir, "The hook cannot queue anything.")
        for cause in listing.unreadable:
            report.problem(cause)
        if listing.skipped:
            report.note(
                f"{count(len(listing.skipped), 'unreadable line')}: {listing.skipped[0]}", 2
            )
        for error in errorlog.latest(data_dir, 3):
            report.note(f"error: {error}", 2)


def _try_writing(report: DoctorReport, folder: str, otherwise: str) -> None:
    """Find a disk that is full or read-only."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(TRIAL_BYTES))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        name = paths.abbreviate(folder)
        report.problem(f"{name} cannot be written: {error.strerror}. {otherwise}")


def _store(report: DoctorReport, named_dirs: list[str] | None) -> None:
    if any(map(os.path.exists, paths.store_files())):
        report.section("Store")
        report.note(paths.abbreviate(paths.store_dir()))
        _try_writing(report, paths.store_dir(), "No decision or review can be kept.")
        store = Store(named_dirs, queue.PATIENCE_SECONDS)
        store.catch_up()
        kept = (f"a damaged file is kept as {paths.abbreviate(e)}" for e in two_copies.set_aside())
        for warning in filter(None, (store.fault, *store.copies.notices, *kept)):
            report.note(f"warning: {warning}", 2)


def _hooks(report: DoctorReport, projects: list[str]) -> None:
    """The client's settings that keep the hook from running at all."""
    found = []
    for project in projects:
        off = next(settings.given("disableAllHooks", project), None)
        if off and off.value is True:
            found.append(f'"disableAllHooks" is true in {paths.abbreviate(off.file)}')
        only = next((e for e in settings.given("allowManagedHooksOnly") if e.is_managed), None)
        if only and only.value is True:
            found.append(f'"allowManagedHooksOnly" is true in {only.file}')
        enabled: dict[str, settings.Setting] = {}
        for value, file, _ in settings.given("enabledPlugins", project):
            for name in value if isinstance(value, dict) else ():
                if name.startswith(f"{paths.PLUGIN}@"):
                    enabled.setdefault(name, settings.Setting(value[name], file))
        if enabled and not any(each.value for each in enabled.values()):
            file = paths.abbreviate(next(iter(enabled.values())).file)
            found.append(f'"enabledPlugins" turns {paths.PLUGIN} off in {file}')
    if found:
        report.section("Claude Code's settings")
    for each in dict.fromkeys(found):
        report.problem(
            f"{each}, so the hook does not run where that applies. Only `scan` sees those sessions."
        )


def _skills(report: DoctorReport, own: config.Config, projects: list[str]) -> None:
    groups = {
        "Your skills": discovery.personal(),
        "This project's skills": discovery.of_project(projects[0]),
        "Other projects' skills": [s for each in projects[1:] for s in discovery.of_project(each)],
        "Plugins": list(discovery.of_plugins()),
        "Kits": [Source.of_kit(kit) for kit in own.kits],
    }
    seen: set[Source] = set()
    definitions = Definitions(kits.installed(own.kits))
    for title, sources in groups.items():
        report.section(title)
        originals = dict.fromkeys(map(definitions.original_of, sources))
        fresh = [each for each in originals if each not in seen]
        seen.update(fresh)
        for source in fresh:
            _skill(report, source, ownership.classify(source, own))
        if not fresh:
            report.note("none found")


def _skill(report: DoctorReport, source: Source, verdict: Watch | ownership.NotWatched) -> None:
    facts: Json = {"name": source.name, "source": source.key, "watched": isinstance(verdict, Watch)}
    if isinstance(verdict, Watch):
        place = f", in {paths.abbreviate(verdict.repo)}" if verdict.repo else ""
        report.note(
            f"{source.name if source.kit else verdict.label}: watched ({verdict.mode}){place}"
        )
        report.skills.append({**facts, "reason": None, "command": None})
        return
    command = verdict.remedy and _watch_command(*verdict.remedy)
    report.note(f"{source.name}: ignored, because {verdict.reason}")
    if command:
        report.note(f"to watch it: {command}", 2)
    report.skills.append({**facts, "reason": verdict.reason, "command": command})


def _watch_command(key: str, value: str) -> str:
    """With only the plugin installed, its launcher stands for `retrofit-watch`."""
    is_launcher = sys.argv[0].endswith(".py") and not shutil.which(paths.PLUGIN)
    program = ["python3", os.path.abspath(sys.argv[0])] if is_launcher else [paths.PLUGIN]
    flag = {"owners": ["--owner"], "marketplaces": ["--marketplace"]}.get(key, [])
    return shlex.join([*program, "watch", *flag, value])
