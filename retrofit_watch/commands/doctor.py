"""The `doctor` command says what is watched, what is not, and why."""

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
from retrofit_watch.commands.output import format_local_time, print_json, say
from retrofit_watch.hook import state
from retrofit_watch.model import provider, readiness
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.skills import discovery, kits, ownership
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import claude_settings, config, disk, errorlog, git, paths
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.store import mirrored_files
from retrofit_watch.triage.store.store import Store

TRIAL_BYTES = 64 << 10
STORE_STUB_STATUSES = (49, 9009)  # Some shells cut 9009 to one byte, which gives 49.
_PRINT_VERSION = "import sys; print(sys.version.split()[0]); sys.exit(sys.version_info < (3, 9))"


class DoctorReport:
    """The results of the checks, as lines to print and as data for `--json`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.problems: list[str] = []  # what keeps the hook from doing its job
        self.skills: list[Json] = []  # for each skill, whether it is watched and why not

    def start_section(self, title: str) -> None:
        """Add a heading, with a blank line before it unless it is the first."""
        if self.lines:
            self.lines.append("")
        self.lines.append(title)

    def add_note(self, text: str, depth: int = 1) -> None:
        """Add a line with its secrets masked, indented by `depth` levels."""
        self.lines.append("  " * depth + safe_line(text, 1000))

    def add_problem(self, text: str) -> None:
        """Add a line about a problem, which makes the command exit with status 1."""
        self.problems.append(safe_line(text, 1000))
        self.add_note(f"PROBLEM: {text}")


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `doctor` to its parser."""
    options.add_claude(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run every check and print the report. Return 1 if there is a problem, else 0."""
    report = DoctorReport()
    user_config = _check_config(report)
    projects = list(dict.fromkeys([os.getcwd(), *discovery.list_project_folders()]))
    _check_hook_settings(report, [*projects, git.root(projects[0]) or projects[0]])
    _check_programs(report)
    can_review = _check_review(report, arguments.claude)
    _check_data_dirs(report, arguments.data_dir)
    _check_store(report, arguments.data_dir)
    _report_skills(report, user_config, projects)
    if arguments.json:
        print_json(
            {
                "problems": report.problems,
                "config": user_config.as_json(),
                "skills": report.skills,
                "can_review": can_review,
                "data_dirs": paths.data_dirs(arguments.data_dir),
            }
        )
    else:
        print("\n".join(report.lines))
    sys.stdout.flush()
    if report.problems:
        say(f"found {count(len(report.problems), 'problem')}")
        return 1
    return 0


def _check_config(report: DoctorReport) -> config.Config:
    """Report on the config file and return its settings, or the defaults if it is invalid."""
    report.start_section("Config")
    path = paths.config_file()
    try:
        user_config = config.load()
    except UserError as problem:
        for mistake in str(problem).split("\n"):
            report.add_problem(mistake)
        report.add_note("The hook waits until this is mended. What follows assumes the defaults.")
        return config.Config()
    absent = "" if os.path.exists(path) else " does not exist, so these are the defaults"
    report.add_note(paths.abbreviate(path) + absent)
    for key, value in user_config.as_json().items():
        report.add_note(f'"{key}": {json.dumps(value, ensure_ascii=False)}', 2)
    for warning in user_config.warnings:
        report.add_note(f"warning: {warning}")
    if os.environ.get("RETROFIT_WATCH") == "off":
        report.add_note("warning: RETROFIT_WATCH=off is set here, and turns the hook off")
    return user_config


def _check_programs(report: DoctorReport) -> None:
    """Report whether `python3` and `git` can be run."""
    report.start_section("Programs")
    for name, arguments, consequence in (
        ("python3", ["-I", "-S", "-c", _PRINT_VERSION], "The hook needs Python 3.9+ by that name."),
        ("git", ["--version"], 'Only plugins and skills in "include" can be watched.'),
    ):
        try:
            report.add_note(f"{name}: {_probe_program(name, arguments)}")
        except UserError as problem:
            report.add_problem(f"{name} {problem}. {consequence}")


def _probe_program(name: str, arguments: list[str]) -> str:
    """Run a program and return its output and path. Raise `UserError` if it does not work."""
    program = shutil.which(name)
    if program is None:
        raise UserError("is not on PATH")
    try:
        result = subprocess.run(
            [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"({program}) does not run: {disk.explain(error)}") from None
    output = result.stdout.decode("utf-8", "replace").strip()
    if result.returncode in STORE_STUB_STATUSES:
        raise UserError(f"({program}) exits {result.returncode}: it is the Windows Store stub")
    if result.returncode or not output:
        raise UserError(f"({program}) exits {result.returncode} and prints {output or 'nothing'}")
    return f"{output} ({paths.abbreviate(program)})"


def _check_review(report: DoctorReport, command: str) -> bool:
    """Report and return whether a review can run with this `claude` command.

    Everything else works without reviews, so an obstacle here does not count as a problem.
    """
    report.start_section("Review")
    try:
        version = readiness.check(ClaudeClient.find(command))
    except UserError as problem:
        report.add_note(f"cannot run: {problem}")
        return False
    recipient = provider.Recipient.for_reviews().name
    report.add_note(f"can run, with Claude Code {version}; when you ask, it sends to {recipient}")
    return True


def _check_data_dirs(report: DoctorReport, named_dirs: list[str] | None) -> None:
    """Report each data directory's queue, last hook run and errors, and try writing to it."""
    report.start_section("Data")
    try:
        data_dirs = paths.require_data_dirs(named_dirs)
    except UserError as problem:
        report.add_note(str(problem))
        return
    for data_dir in data_dirs:
        report.add_note(paths.abbreviate(data_dir))
        listing = queue.read([data_dir])
        last_run = state.last_run(data_dir)
        when = format_local_time(last_run) if last_run else "never"
        report.add_note(f"{len(listing.pending)} pending; last hook run: {when}", 2)
        _check_writable(report, data_dir, "The hook cannot queue anything.")
        for cause in listing.unreadable:
            report.add_problem(cause)
        if listing.skipped:
            report.add_note(
                f"{count(len(listing.skipped), 'unreadable line')}: {listing.skipped[0]}", 2
            )
        for error in errorlog.latest(data_dir, 3):
            report.add_note(f"error: {error}", 2)


def _check_writable(report: DoctorReport, folder: str, consequence: str) -> None:
    """Write a trial file, and report a problem if the disk is full or read-only."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(TRIAL_BYTES))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        name = paths.abbreviate(folder)
        report.add_problem(f"{name} cannot be written: {error.strerror}. {consequence}")


def _check_store(report: DoctorReport, named_dirs: list[str] | None) -> None:
    """Report whether the store, if there is one, is writable and undamaged."""
    if not any(os.path.exists(file) for file in paths.store_files()):
        return
    report.start_section("Store")
    report.add_note(paths.abbreviate(paths.store_dir()))
    _check_writable(report, paths.store_dir(), "No decision or review can be kept.")
    store = Store(named_dirs, queue.PATIENCE_SECONDS)
    store.catch_up()
    damaged_files = mirrored_files.list_damaged_files()
    for warning in (store.fault, *store.copies.notices):
        if warning:
            report.add_note(f"warning: {warning}", 2)
    for file in damaged_files:
        report.add_note(f"warning: a damaged file is kept as {paths.abbreviate(file)}", 2)


def _check_hook_settings(report: DoctorReport, projects: list[str]) -> None:
    """Report each Claude Code setting that keeps the hook from running in any of the projects."""
    obstacles = []
    for project in projects:
        obstacles += _describe_hook_obstacles(project)
    if obstacles:
        report.start_section("Claude Code's settings")
    for obstacle in dict.fromkeys(obstacles):
        report.add_problem(
            f"{obstacle}, so the hook does not run where that applies. "
            "Only `scan` sees those sessions."
        )


def _describe_hook_obstacles(project: str) -> list[str]:
    """Describe each Claude Code setting that turns the hook off in a project."""
    obstacles = []
    disable_all = next(claude_settings.find_all("disableAllHooks", project), None)
    if disable_all and disable_all.value is True:
        obstacles.append(f'"disableAllHooks" is true in {paths.abbreviate(disable_all.file)}')

    for setting in claude_settings.find_all("allowManagedHooksOnly"):
        if setting.is_managed:
            if setting.value is True:
                obstacles.append(f'"allowManagedHooksOnly" is true in {setting.file}')
            break

    switches: dict[str, claude_settings.Setting] = {}  # the value in force, by `plugin@marketplace`
    for setting in claude_settings.find_all("enabledPlugins", project):
        if not isinstance(setting.value, dict):
            continue
        for name, is_enabled in setting.value.items():
            if name.startswith(f"{paths.PLUGIN}@"):
                switches.setdefault(name, claude_settings.Setting(is_enabled, setting.file))
    if switches and not any(switch.value for switch in switches.values()):
        first_switch = next(iter(switches.values()))
        file = paths.abbreviate(first_switch.file)
        obstacles.append(f'"enabledPlugins" turns {paths.PLUGIN} off in {file}')
    return obstacles


def _report_skills(report: DoctorReport, user_config: config.Config, projects: list[str]) -> None:
    """List the skills, plugins and kits that can be found, and say which are watched.

    The first of `projects` is the current one.
    """
    groups = {
        "Your skills": discovery.list_personal_sources(),
        "This project's skills": discovery.list_project_sources(projects[0]),
        "Other projects' skills": [
            source for project in projects[1:] for source in discovery.list_project_sources(project)
        ],
        "Plugins": list(discovery.list_plugin_sources()),
        "Kits": [Source.for_kit(kit) for kit in user_config.kits],
    }
    seen: set[Source] = set()
    definitions = Definitions(kits.find_installed_kits(user_config.kits))
    for title, sources in groups.items():
        report.start_section(title)
        originals = dict.fromkeys(map(definitions.original_of, sources))
        unlisted = [source for source in originals if source not in seen]
        seen.update(unlisted)
        for source in unlisted:
            _report_skill(report, source, ownership.classify(source, user_config))
        if not unlisted:
            report.add_note("none found")


def _report_skill(
    report: DoctorReport, source: Source, verdict: Watch | ownership.NotWatched
) -> None:
    """Report that a skill is watched, or why it is not and which command would watch it."""
    facts: Json = {"name": source.name, "source": source.key, "watched": isinstance(verdict, Watch)}
    if isinstance(verdict, Watch):
        place = f", in {paths.abbreviate(verdict.repo)}" if verdict.repo else ""
        label = source.name if source.kit else verdict.label
        report.add_note(f"{label}: watched ({verdict.mode}){place}")
        report.skills.append({**facts, "reason": None, "command": None})
        return
    command = _build_watch_command(*verdict.remedy) if verdict.remedy else None
    report.add_note(f"{source.name}: ignored, because {verdict.reason}")
    if command:
        report.add_note(f"to watch it: {command}", 2)
    report.skills.append({**facts, "reason": verdict.reason, "command": command})


def _build_watch_command(key: str, value: str) -> str:
    """Return the shell command that adds `value` to the config's list `key`."""
    # When only the plugin is installed, its launcher script stands in for `retrofit-watch`.
    is_launcher = sys.argv[0].endswith(".py") and not shutil.which(paths.PLUGIN)
    program = ["python3", os.path.abspath(sys.argv[0])] if is_launcher else [paths.PLUGIN]
    flag = {"owners": ["--owner"], "marketplaces": ["--marketplace"]}.get(key, [])
    return shlex.join([*program, "watch", *flag, value])
