"""Builds the demo's repos, plugin and kit, and runs its sessions through the real hook."""

from __future__ import annotations

import itertools
import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

from retrofit_watch.hook import stop
from retrofit_watch_tui.demo import kit, skills
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
from retrofit_watch_tui.tabs.ages import DAY

PROJECTS = ("shop-api", "storefront", "billing")
SUBJECTS = ("Retry payments", "Log declines", "Cap the backoff", "Queue the retries")
USAGE = {"input_tokens": 60, "output_tokens": 340, "cache_read_input_tokens": 27_000}


class DemoBuilder:
    """The writer of the demo's home. `HOME` and the rest must point at `home` already."""

    def __init__(self, home: Path, now: float) -> None:
        self.now = now
        self.code = home / "code"
        self.config_dir = home / ".claude"
        self.data_dir = self.config_dir / "plugins/data/retrofit-watch-demo"
        self.plugin_skill = (
            self.config_dir / "plugins/cache/acme/codereview/1.4.0/skills/codereview"
        )
        self.marketplace = self.code / "plugins"
        self.sessions_begun = 0
        self._subjects = itertools.cycle(SUBJECTS)
        self._create_files()

    def session(self, project: str, days_ago: float) -> TranscriptBuilder:
        """Start the transcript of a new session in a project."""
        script = TranscriptBuilder(
            self.new_session_id(), str(self.code / project), self.now - days_ago * DAY
        )
        script.usage, script.pace = USAGE, 6
        return script.offer(**skills.OFFERED)

    def new_session_id(self) -> str:
        self.sessions_begun += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, str(self.sessions_begun)))

    def load(self, script: TranscriptBuilder, name: str, text: str = "") -> TranscriptBuilder:
        """Add the loading of a demo skill to a transcript. `text` replaces an own skill's text."""
        if name == "codereview":
            return script.skill(self.plugin_skill, skills.CODEREVIEW, "codereview:codereview")
        if name == "pdf":
            return script.skill(self.config_dir / "skills/pdf", skills.PDF)
        return script.skill(self.code / "skills" / name, text or skills.OWN[name])

    def save(self, script: TranscriptBuilder) -> Path:
        """Write the transcript, as a run that never reached its Stop would leave it."""
        project = f"-code-{Path(script.cwd).name}"
        return script.write(self.config_dir / "projects" / project / f"{script.session}.jsonl")

    def stop(self, script: TranscriptBuilder, phase: str = "") -> Path:
        """Write the transcript, run the Stop hook on it, and return its path."""
        transcript = self.save(script)
        if phase:
            os.environ["GIT_REFLOG_ACTION"] = phase
        payload = {"session_id": script.session, "transcript_path": str(transcript)}
        stop.stop({**payload, "cwd": script.cwd}, str(self.data_dir), script.now)
        os.environ.pop("GIT_REFLOG_ACTION", None)
        return transcript

    def run_phase(self, phase: kit.DemoPhase) -> None:
        """Run a phase as the kit's program would, and retry it as a fork if its gate fails."""
        agent = kit.AGENT_OF_STEP[phase.step]
        script = self.session(phase.project, phase.days_ago)
        script.agent(agent, f"Phase {phase.step} of {phase.mission}.", kit.AGENTS[agent])
        self._end_phase(phase.story(script), phase)
        if phase.gate:
            fork = script.fork(self.new_session_id(), script.now + 60)
            self._end_phase(kit.retried(fork, phase), phase)

    def _end_phase(self, script: TranscriptBuilder, phase: kit.DemoPhase) -> None:
        """Write the kit's logs, commit an EXEC phase's work, and end the session."""
        digits = script.session[:8]
        logs = Path(script.cwd, ".sdd/logs", phase.mission)
        label = f"sdd:{phase.step}:{digits}"
        _write(logs / f"{phase.step}-{digits}.json", "{}\n")
        _write(logs / "pipeline.log", "")
        if phase.step == "EXEC":
            os.environ["GIT_REFLOG_ACTION"] = label
            self.commit(Path(script.cwd), next(self._subjects), script.now - 5)
        if phase.story is kit.out_of_budget:  # no hook runs when a phase is cut off
            self.save(script)
        else:
            self.stop(script, label)

    def edit_skill(self, name: str, text: str, subject: str, days_ago: float) -> None:
        """Rewrite one of the user's own skills, and commit it."""
        file = _write(self.code / "skills" / name / "SKILL.md", skills.skill_file(name, text))
        os.utime(file, (self.now - days_ago * DAY,) * 2)
        self.commit(self.code / "skills", subject, self.now - days_ago * DAY)

    def edit_plugin(self, text: str, subject: str, days_ago: float) -> None:
        """Rewrite and commit the plugin's skill in the marketplace, but not its installed copy."""
        _write(
            self.marketplace / "codereview/skills/codereview/SKILL.md",
            skills.skill_file("codereview", text),
        )
        self.commit(self.marketplace, subject, self.now - days_ago * DAY)

    def commit(self, repo: Path, subject: str, moment: float) -> None:
        """Commit everything in a repo but the kit's logs, dated `moment`."""
        _git(repo, moment, "add", "--all", ":!.sdd")
        _git(repo, moment, "commit", "--allow-empty", "--message", subject)

    def _create_files(self) -> None:
        """Write the settings, the skills, the plugin and the kit, and set up their repos."""
        settings = {"owners": ["acme"], "marketplaces": ["acme"]}
        if not shutil.which("git"):
            settings["include"] = list(skills.OWN)
        identity = "[user]\nname = demo\nemail = demo@git.example\n"
        _write(self.config_dir.with_name(".gitconfig"), identity)
        _write(self.config_dir / "retrofit-watch.json", json.dumps(settings))
        _write(self.plugin_skill / "SKILL.md", skills.skill_file("codereview", skills.CODEREVIEW))
        for name, text in skills.OWN.items():
            _write(self.code / "skills" / name / "SKILL.md", skills.skill_file(name, text))
        for name, text in skills.IN_SHOP_API.items():
            file = self.code / "shop-api/.claude" / name
            _write(file, skills.skill_file(file.stem.replace("SKILL", file.parent.name), text))
        self._install_kit()
        _write(self.config_dir / "skills/pdf/SKILL.md", skills.skill_file("pdf", skills.PDF))
        offered = {"name": "acme", "plugins": [{"name": "codereview", "source": "./codereview"}]}
        _write(self.marketplace / ".claude-plugin/marketplace.json", json.dumps(offered))
        known = {"acme": {"source": {"source": "directory", "path": str(self.marketplace)}}}
        _write(self.config_dir / "plugins/known_marketplaces.json", json.dumps(known))
        for name in ("skills", "plugins", "sdd", *PROJECTS):
            repo = _write(self.code / name / "README.md", f"# {name}\n").parent
            _git(repo, 0, "init", "--template=", "--initial-branch=main")
            _git(repo, 0, "config", "remote.origin.url", f"git@git.example:acme/{name}.git")
            self.commit(repo, f"Set up {name}", self.now - 90 * DAY)
        self.edit_plugin(skills.CODEREVIEW, "Add the code review", 80)

    def _install_kit(self) -> None:
        """Write the kit, and copy or link its agents into each project."""
        repo = self.code / "sdd"
        _write(repo / "TODO.md", kit.TODO)
        _write(repo / "bin/sdd", "#!/bin/sh\n").chmod(0o755)
        for name, text in kit.COMMANDS.items():
            _write(repo / f"commands/{name}.md", skills.skill_file(name, text))
        for name, text in kit.AGENTS.items():
            original = _write(repo / f"agents/{name}.md", skills.skill_file(name, text))
            for project in ("sdd", *PROJECTS):
                copy = self.code / project / ".claude/agents" / original.name
                copy.parent.mkdir(parents=True, exist_ok=True)
                if project == kit.LINKED and os.name != "nt":  # Windows needs a privilege to link
                    copy.symlink_to(os.path.relpath(original, copy.parent))
                else:
                    shutil.copy(original, copy)
        _write(self.code / kit.LINKED / ".gitignore", ".claude/agents/\n")


def _write(path: Path, text: str) -> Path:
    """Write a file, creating its folders, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def _git(repo: Path, moment: float, *arguments: str) -> None:
    """Run git as the demo's author at `moment`, or do nothing if git is missing."""
    if not shutil.which("git"):
        return
    environment = {**os.environ, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment[f"GIT_{role}_NAME"] = "demo"
        environment[f"GIT_{role}_EMAIL"] = "demo@git.example"
        environment[f"GIT_{role}_DATE"] = f"@{int(moment)} +0000"
    subprocess.run(["git", *arguments], cwd=repo, env=environment, check=True, capture_output=True)
