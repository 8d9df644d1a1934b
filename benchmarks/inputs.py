"""Big inputs, built from the public samples in a throw-away home."""

import itertools
import json
import os
import re
import shutil
import time
import uuid
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT.parent / "shared/samples/public"
CORPUS = ROOT.parent / "shared/corpus/sessions"
LAUNCHER = ROOT / "skills/retrofit-watch/scripts/retrofit_watch.py"
MB = 1_000_000
_LOADED = re.compile(rb"Base directory for this skill: .*?([\w.-]+)\\n")

# Every skill that the samples load.
SKILLS = [
    *("ir:test-mac", "ir:test-sub-fg", "ir:test-sub-bg", "triage-guidance"),
    *("baked-instructions-builder", "baked-instructions-provisioner"),
]


def watch(skills: list[str]) -> None:
    config = Path.home() / ".claude/retrofit-watch.json"
    config.parent.mkdir(exist_ok=True)
    config.write_text(json.dumps({"include": skills}))


def sessions() -> list[Path]:
    return sorted(SAMPLES.glob("*/*.jsonl"))


def irrlicht() -> Path:
    """Find the sample in which a skill fails on its own commands."""
    return next(SAMPLES.glob("irrlicht/2f7a33aa-*.jsonl"))


@cache
def transcript(megabytes: int) -> Path:
    """Write the samples end to end, over and over, with new ids in each round."""
    path = Path.home() / f"big-{megabytes}/session.jsonl"
    path.parent.mkdir()
    round_ = b"".join(session.read_bytes() for session in sessions())
    with open(path, "wb") as file:
        for number in range(round(megabytes * MB / len(round_))):
            file.write(with_own_ids(round_, number))
    return path


@cache
def failing_sessions(count: int) -> list[Path]:
    """Sessions in which one skill fails in the same ways, and none is a fork of another."""
    folder = Path.home() / f"failing-{count}"
    folder.mkdir()
    excerpt = b"".join(irrlicht().read_bytes().splitlines(keepends=True)[204:246])
    for number in range(count):
        (folder / f"s{number}.jsonl").write_bytes(with_own_ids(excerpt, number))
    return sorted(folder.iterdir())


def with_own_ids(records: bytes, number: int) -> bytes:
    return records.replace(b'uid":"', b'uid":"%d' % number).replace(b"toolu_", b"toolu_%d" % number)


def entry(number: int, path: Path) -> dict[str, Any]:
    skills = [
        {"label": name, "mode": "lean", "arg": name, "work": 5, "friction": 2} for name in SKILLS
    ]
    session, moment = str(uuid.uuid5(uuid.NAMESPACE_URL, str(number))), time.time() - number * 60
    return {
        "id": f"{session}:{int(moment * 1000)}",
        "ts": int(moment),
        "session": session,
        "transcript": str(path),
        "cwd": "/home/dev/shop-api",
        "repo": "/home/dev/shop-api",
        "phase": "sdd:EXEC:1a2b3c4d",
        "skills": skills,
    }


def data_dir(entries: int, paths: list[Path]) -> Path:
    """Make a queue whose entries take their transcripts from these, in turn."""
    folder = Path.home() / f"data-{entries}-{len(paths)}"
    folder.mkdir(exist_ok=True)
    records = [entry(number, path) for number, path in zip(range(entries), itertools.cycle(paths))]
    lines = (json.dumps({**record, "skills": record["skills"][::2]}) + "\n" for record in records)
    (folder / "queue.jsonl").write_text("".join(lines))
    return folder


def of_one_session(entries: int) -> Path:
    folder = Path.home() / f"one-session-{entries}"
    folder.mkdir(exist_ok=True)
    first = entry(0, irrlicht())
    records = ({**first, "id": f"{first['session']}:{number}"} for number in range(entries))
    (folder / "queue.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return folder


def with_done(pending: int, done: int) -> Path:
    """Make a data directory whose finished entries' transcripts have long expired."""
    folder = data_dir(pending, failing_sessions(pending)).rename(Path.home() / f"done-{done}")
    gone = (entry(pending + number, Path("/gone.jsonl")) for number in range(done))
    lines = (json.dumps({**each, "done_ts": 1, "outcome": None}) + "\n" for each in gone)
    (folder / "done.jsonl").write_text("".join(lines))
    return folder


@cache
def short_sessions(count: int) -> Path:
    """Make a home with this many short sessions, in each of which a watched skill fails."""
    home = Path.home() / f"short-{count}"
    for number, source in enumerate(failing_sessions(count)):
        path = home / f".claude/projects/-work-p{number % 20}/{source.name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)
        os.utime(path, (time.time() - 86400,) * 2)
    (home / ".claude/retrofit-watch.json").write_text(json.dumps({"include": SKILLS}))
    (home / "data").mkdir()
    return home


@cache
def history(count: int, with_corpus: bool = False) -> Path:
    """Make a home with this many headless sessions of about 0.6 MB, each of a watched skill."""
    home = Path.home() / f"history-{count}-{with_corpus}"
    loading = [path.read_bytes() for path in sessions() if b"Base directory" in path.read_bytes()]
    parts = itertools.cycle(each.replace(b'"cli"', b'"sdk-cli"') for each in loading)
    size = 0
    for number in range(count):
        session, content = str(uuid.uuid5(uuid.NAMESPACE_OID, str(number))), b""
        while not content or size + len(content) < (number + 1) * 0.6 * MB:
            content += with_own_ids(next(parts), size + len(content))
        content = re.sub(rb'"sessionId":"[^"]*"', b'"sessionId":"%s"' % session.encode(), content)
        path = home / f".claude/projects/-work-p{number % 20}/{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes(content)
    skills = set(SKILLS)
    if with_corpus:
        for path in shutil.copytree(CORPUS, home / ".claude/projects/-corpus").glob("*.jsonl"):
            skills.update(each.decode() for each in _LOADED.findall(path.read_bytes()))
    for path in home.glob(".claude/projects/*/*.jsonl"):
        os.utime(path, (time.time() - 86400,) * 2)
    (home / ".claude/retrofit-watch.json").write_text(json.dumps({"include": sorted(skills)}))
    (home / "data").mkdir()
    return home
