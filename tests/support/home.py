"""Builders for a user's home: repos, skills, sessions, and the real launcher to run on them."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from retrofit_watch import cli, queue
from retrofit_watch.hook import stop
from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = ROOT / "skills/retrofit-watch/scripts/retrofit_watch.py"
SAMPLES = ROOT.parent / "shared/samples"
# These run in the test's own process, unless it passes an option such as `env`.
SLOW_TO_START = (
    *("evidence", "export", "history", "import", "mend", "patterns", "report", "review"),
    *("scan", "skills", "watch"),
)
ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
DEPLOY = "Run ./scripts/deploy.sh.\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def git(repo, *arguments, **environment):
    identity = ["-c", "user.name=test", "-c", "user.email=test@git.example"]
    command = ["git", *identity, "-C", str(repo), *map(str, arguments)]
    env = {**os.environ, **environment}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


def commit(repo, subject="Change", at=None, **environment):
    if at:
        environment["GIT_COMMITTER_DATE"] = environment["GIT_AUTHOR_DATE"] = f"@{int(at)} +0000"
    git(repo, "add", "--all")
    git(repo, "commit", "--allow-empty", "-m", subject, **environment)


def json_lines(path):
    lines = path.read_bytes().split(b"\n") if path.exists() else []
    return [json.loads(line) for line in lines if line]


def record(entry_id, **fields):
    """A queue entry as retrofit-watch 0.3 writes it."""
    skill = {"label": "deploy", "mode": "lean", "arg": "deploy", "repo": None}
    return {
        "id": entry_id,
        "ts": 1790000000,
        "session": entry_id.partition(":")[0],
        "transcript": "/nowhere/s.jsonl",
        "cwd": "/nowhere",
        "repo": None,
        "phase": None,
        "skills": [{**skill, "work": 7, "friction": 2}],
        **fields,
    }


def _in_this_process(argv):
    streams = [io.TextIOWrapper(io.BytesIO(), newline="") for _ in range(2)]
    with redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        status = cli.main(argv)
    return subprocess.CompletedProcess(
        argv, status, *(each.detach().getvalue() for each in streams)
    )


class Home:
    def __init__(self, path):
        self.path = path
        self.bin = path / "bin"
        self.cfg = path / ".claude"
        self.data = self.cfg / "plugins/data/retrofit-watch-test"
        self.store = self.cfg / "retrofit-watch/triage.db"
        self.bin.mkdir(parents=True)

    def configure(self, **settings):
        return write(self.cfg / "retrofit-watch.json", json.dumps(settings))

    def set_git_author(self):
        write(self.path / ".gitconfig", "[user]\nname = test\nemail = test@git.example\n")

    def repo(self, name="proj", origin="git@git.example:j0ruge/proj.git"):
        repo = self.path / name
        if not (repo / ".git").exists():
            repo.mkdir(parents=True, exist_ok=True)
            git(repo, "init", "--initial-branch=main", "--template=")
            if origin:
                git(repo, "remote", "add", "origin", origin)
        return repo

    def skill(self, name="deploy", text=DEPLOY, repo=None, at=None):
        """A skill tracked in a repo of a watched owner."""
        repo = repo or self.repo()
        file = repo / ".claude/skills" / name / "SKILL.md"
        content = f"---\nname: {name}\ndescription: The {name} skill\n---\n{text}"
        if not file.exists() or file.read_text() != content:
            write(file, content)
            commit(repo, f"Write {name}", at or time.time() - 90 * 86400)
        return file.parent

    def cached_skill(self, plugin, skill, marketplace="chewiesoft-marketplace", text="Go.\n"):
        root = self.cfg / "plugins/cache" / marketplace / plugin / "1.0.0"
        listing = self.cfg / "plugins/installed_plugins.json"
        plugins = json.loads(listing.read_text())["plugins"] if listing.exists() else {}
        plugins[f"{plugin}@{marketplace}"] = [{"installPath": str(root)}]
        write(listing, json.dumps({"version": 2, "plugins": plugins}))
        return write(root / "skills" / skill / "SKILL.md", text).parent

    def kit(self, origin="https://git.example/j0ruge/sdd"):
        repo = self.repo("sdd", origin)
        write(repo / "bin/sdd", "#!/bin/sh\n").chmod(0o755)
        write(repo / "TODO.md", "# Findings\n")
        commit(repo)
        (self.bin / "sdd").symlink_to(repo / "bin/sdd")
        return repo

    def program(self, name, python):
        path = write(self.bin / name, f"#!{sys.executable}\n{python}")
        path.chmod(0o755)
        return path

    def script(self, session="s1", started=None, **fields):
        return TranscriptBuilder(
            session, str(self.path / "proj"), started or time.time() - 3600, **fields
        )

    def failing(self, session="s1", **options):
        """The smallest session that is queued: a load, a call, and its error."""
        missing = "bash: ./scripts/deploy.sh: No such file or directory"
        script = self.script(session, **options).user("deploy it").skill(self.skill(), DEPLOY)
        return script.bash("./scripts/deploy.sh", missing, 127)

    def transcript(self, script):
        return self.cfg / "projects/-proj" / f"{script.session}.jsonl"

    def save(self, script):
        return script.write(self.transcript(script))

    def run(self, *arguments, stdin=b"", env=None, launcher=LAUNCHER, **options):
        """The launcher, as the client starts it. A None in `env` unsets that variable."""
        if (
            arguments
            and arguments[0] in SLOW_TO_START
            and not (env or options or launcher != LAUNCHER)
        ):
            return _in_this_process(list(map(str, arguments)))
        merged = {key: value for key, value in {**os.environ, **(env or {})}.items() if value}
        # Coverage gets into a child through `site`, and would break any limit set on it.
        is_measured = "COVERAGE_PROCESS_CONFIG" in os.environ and "preexec_fn" not in options
        flags = ["-I"] if is_measured else ["-I", "-S"]
        command = [sys.executable, *flags, str(launcher), *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, env=merged, capture_output=True, timeout=120, **options
        )

    def hook(self, verb, script, env=None, **fields):
        """Run a verb on the transcript as it is on disk, and return its reply."""
        payload = {
            "session_id": script.session,
            "transcript_path": str(self.transcript(script)),
            "cwd": script.cwd,
            **fields,
        }
        defaults = {"CLAUDE_PLUGIN_DATA": str(self.data), "CLAUDE_CODE_SESSION_ATTENDED": "0"}
        stdin = json.dumps(payload, ensure_ascii=False).encode()
        done = self.run(verb, stdin=stdin, env={**defaults, **(env or {})})
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout.decode("ascii")) if done.stdout else None

    def stop(self, script, env=None, **fields):
        self.save(script)
        return self.hook("stop", script, env, **fields)

    def queue(self, script, at=None):
        """The Stop verb in this process, with nobody there. Returns the id of the new entry."""
        payload = {"session_id": script.session, "transcript_path": str(self.save(script))}
        with mock.patch.dict(os.environ, CLAUDE_CODE_SESSION_ATTENDED="0"):
            stop.stop({**payload, "cwd": script.cwd}, str(self.data), at or script.now)
        return self.queued()[-1]["id"]

    def json(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def enqueue(self, *records):
        queue.append(str(self.data), [Entry(each) for each in records])

    def queued(self):
        return json_lines(self.data / "queue.jsonl")

    def done(self):
        return json_lines(self.data / "done.jsonl")

    def outcomes(self):
        return {entry["session"]: entry["outcome"] for entry in self.done()}

    def counts(self):
        """(label, work, friction) for the skills of each entry."""
        return [
            [(skill["label"], skill["work"], skill["friction"]) for skill in entry["skills"]]
            for entry in self.queued()
        ]

    def errors(self):
        log = self.data / "errors.log"
        return log.read_text() if log.exists() else ""
