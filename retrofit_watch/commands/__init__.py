"""The commands that people and the skill run: their arguments, output and exit status."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
import time
from collections.abc import Iterator

from retrofit_watch import Problem, __version__, queue
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import errorlog, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count, counts
from retrofit_watch.transcript import files


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = _parse(argv)
    except SystemExit as exit_:
        # Under the client, status 2 from a hook would block the session's stop.
        return 0 if not exit_.code else 1 if os.environ.get("CLAUDE_PLUGIN_ROOT") else 2
    try:
        status: int = arguments.handler(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        _say(errorlog.describe(error))
        return 1
    return status


def add_data_dir_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        metavar="DIR",
        action="append",
        type=os.path.expanduser,
        help="a data directory; repeatable (default: every one of the plugin's)",
    )


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="retrofit-watch",
        description="Friction that your Claude Code skills met. To triage it: retrofit-watch-tui.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    verbs = parser.add_subparsers(metavar="COMMAND", required=True)

    def verb(name: str, handler: object, purpose: str) -> argparse.ArgumentParser:
        command = verbs.add_parser(name, help=purpose, description=purpose)
        command.set_defaults(handler=handler)
        add_data_dir_option(command)
        return command

    listing = verb("queue", _queue, "list the pending entries as JSON, finish them, or undo that")
    change = listing.add_mutually_exclusive_group()
    change.add_argument("--done", nargs="+", metavar="ID", help="move these to done.jsonl")
    change.add_argument("--undo", nargs="+", metavar="ID", help="put these back")
    listing.add_argument(
        "--outcome", choices=[each.value for each in Outcome], help="the verdict, with --done"
    )

    evidence = verb("evidence", _evidence, "show a session's friction points, secrets masked")
    evidence.add_argument("target", metavar="ID|TRANSCRIPT")
    evidence.add_argument("--json", action="store_true", help="JSON, not Markdown")

    scan = verb("scan", _scan, "find sessions with friction that the hook could not see")
    scan.add_argument("--days", type=_positive, metavar="N", help="how far back (default: 14)")
    scan.add_argument("--all", action="store_true", help="attended sessions too")
    scan.add_argument("--add", action="store_true", help="queue what is found")
    scan.add_argument("--json", action="store_true", help="print them as queue entries")

    verb("doctor", _doctor, "say what is watched, what is not, and why")

    arguments = parser.parse_args(argv)
    if getattr(arguments, "outcome", None) and not arguments.done:
        listing.error("--outcome goes with --done")
    return arguments


def _queue(arguments: argparse.Namespace) -> int:
    data_dirs = _data_dirs(arguments)
    if arguments.done:
        found = queue.finish(
            data_dirs, dict.fromkeys(arguments.done, Outcome.named(arguments.outcome)), time.time()
        )
        return _report_move(arguments.done, found, "done", "pending")
    if arguments.undo:
        return _report_move(
            arguments.undo, queue.restore(data_dirs, arguments.undo), "restored", "finished"
        )
    listing = queue.read(data_dirs).complete()
    _print_json(
        [
            {
                **entry.record,
                "transcript_exists": bool(files.locate(entry.transcript, entry.session)),
            }
            for entry in listing.pending
        ]
    )
    if listing.skipped:
        _say(f"skipped {count(len(listing.skipped), 'unreadable line')}, left in place:")
        for fault in listing.skipped[:10]:
            _say(fault)
    return 0


def _report_move(asked: list[str], found: set[str], now: str, before: str) -> int:
    _say(f"{count(len(found), 'entry', 'entries')} {now}")
    unknown = [entry_id for entry_id in asked if entry_id not in found]
    for entry_id in unknown:
        _say(f"no {before} entry has the id {entry_id}")
    return 1 if unknown else 0


def _evidence(arguments: argparse.Namespace) -> int:
    from retrofit_watch.evidence import collect, markdown

    target = arguments.target
    if os.path.exists(target) or target.endswith(".jsonl"):
        evidence = collect.of_transcript(os.path.abspath(target))
    else:
        data_dirs = _data_dirs(arguments)
        listing = queue.read(data_dirs).complete()
        entries = {entry.id: entry for entry in listing.finished + listing.pending}
        if target not in entries:
            raise Problem(f"{target} is not a file, nor an entry's id in {', '.join(data_dirs)}")
        evidence = collect.of_entry(entries[target])
    if arguments.json:
        _print_json(evidence.as_json())
        for cause in evidence.unreadable:
            _say(f"could not read {cause}")
    else:
        print(markdown.render(evidence), end="")
    return 0


def _scan(arguments: argparse.Namespace) -> int:
    from retrofit_watch.system import config
    from retrofit_watch.triage import scan

    data_dirs = _data_dirs(arguments) if arguments.add else paths.data_dirs(arguments.data_dir)
    scanner = scan.Scanner(config.load(), attended_too=arguments.all)
    transcripts = scan.recent_transcripts(arguments.days or scan.DEFAULT_DAYS, time.time())
    found = [entry for entry in map(scanner.examine, _with_progress(transcripts)) if entry]
    found = scan.add(found, data_dirs) if arguments.add else scan.unseen(found, data_dirs)

    if arguments.json:
        _print_json([entry.record for entry in found])
    else:
        for entry in found:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.ts))
            skills = "; ".join(
                f"{each.watch.label} ({counts(each.work, each.friction)})" for each in entry.skills
            )
            print(f"{when}  {safe_line(skills, 400)}\n  {safe_line(entry.transcript, 1000)}")
    sys.stdout.flush()
    for cause in scanner.unreadable:
        _say(f"could not read {cause}")
    advice = "; --add queues them" if found and not arguments.add else ""
    did = "queued" if arguments.add else "found"
    _say(f"{did} {len(found)} of {count(len(transcripts), 'session')}{advice}")
    return 0


def _with_progress(transcripts: list[str]) -> Iterator[str]:
    for done, transcript in enumerate(transcripts):
        if sys.stderr.isatty():
            print(f"reading {done + 1}/{len(transcripts)}", end="\r", file=sys.stderr, flush=True)
        yield transcript
    if sys.stderr.isatty():
        print(" " * 30, end="\r", file=sys.stderr)


def _positive(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 100_000):
        raise argparse.ArgumentTypeError("must be a whole number of days, 1 or more")
    return int(text)


def _doctor(arguments: argparse.Namespace) -> int:
    from retrofit_watch.commands import doctor

    report = doctor.examine(arguments.data_dir)
    print("\n".join(report.lines), flush=True)
    if report.problems:
        _say(f"found {count(report.problems, 'problem')}")
    return 1 if report.problems else 0


def _data_dirs(arguments: argparse.Namespace) -> list[str]:
    found = paths.require_data_dirs(arguments.data_dir)
    for named in arguments.data_dir or ():
        if not os.path.isdir(named):
            _say(f"{named} is not a directory; going on with the others")
    return found


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def _say(message: str) -> None:
    print(f"retrofit-watch: {safe_line(message, 2000)}", file=sys.stderr)
