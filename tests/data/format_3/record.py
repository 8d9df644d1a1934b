"""Has commit 661550c write this folder, on made-up sessions.

Run it from that commit's checkout, in a container whose `/home/dev` is free:

    PYTHONPATH=.:tui .venv/bin/python NEW/tests/data/format_3/record.py
"""

import json
import os
import shutil
from pathlib import Path

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.decisions.lessons import Topic
from retrofit_watch.triage.service import Triage
from tests.support.boards import pattern
from tests.support.home import Home, commit, write
from tests.support.stories import MISSING, STEP

HOME, HERE = Path("/home/dev"), Path(__file__).parent
THEN = 1_790_000_000
ASKED = ("patterns --all", "history", "skills", "skills ship", "skills auditor")
QA = "# QA\n\nRun `./scripts/smoke.sh --all`.\n"


def record():
    """A command, an agent, and a kit whose patterns were decided, muted and noted."""
    home = Home(HOME)
    kit, repo = home.kit(), home.repo()
    for root, name, text in (
        (repo / ".claude/commands", "ship", STEP),
        (repo / ".claude/agents", "auditor", STEP),
        (repo / ".claude/agents", "sdd-qa", QA),
        (kit / "agents", "sdd-qa", QA),
    ):
        write(root / f"{name}.md", f"---\nname: {name}\n---\n{text}")
    for each in (kit, repo):
        commit(each, at=THEN - 86400)

    def session(name, hours):
        return home.script(name, THEN + hours * 3600)

    def phase(name, hours):
        script = session(name, hours)
        script.records.append({"type": "agent-setting", "agentSetting": "sdd-qa"})
        snapshot = {"type": "prompt_snapshot", "systemPrompt": [QA]}
        return script.user("Phase QA.").add("attachment", attachment=snapshot).bash("sdd status")

    def stumble(script):
        return script.bash("./scripts/deploy.sh --env qa", MISSING, 127).bash(
            "./ops/deploy.sh --env qa", "Deployed."
        )

    home.save(stumble(session("command", 0).command("ship", STEP)))
    script = session("agent", 1).user("audit")
    stumble(script.subagent("a1", "audit", "auditor", STEP))
    home.save(script)
    script = session("copy", 2).user("check")
    script.subagent("a1", "check", "sdd-qa", QA).bash("./scripts/smoke.sh --all", "ok")
    home.save(script)
    home.queue(phase("crash", 3).bash("sdd gate qa", "sdd: line 9: SPEC_DIR: unbound variable", 1))
    smoke = "bash: ./scripts/smoke.sh: No such file or directory"
    home.queue(phase("smoke", 4).bash("./scripts/smoke.sh --all", smoke, 127))

    triage = Triage(clock=lambda: THEN + 5 * 3600)
    board = triage.update()
    triage.decide([pattern(board, "SPEC_DIR").id], Outcome.LESSONS, "set a default")
    triage.mute([pattern(board, "smoke.sh").id])
    [command] = [each for each in board.patterns.values() if each.skill.name == "ship"]
    triage.annotate(Topic(patterns=[command.id]), "ask ops")
    job = {"GITHUB_RUN_ID": "7", "GITHUB_REPOSITORY": "a/b"}
    home.run("export", HERE / "export.json", "--decisions", env=job)
    shutil.move(home.cfg / "projects/-proj", HERE / "home/transcripts")
    for each in (kit, repo):
        shutil.rmtree(each)
    said = {each: home.json(*each.split(), "--json") for each in ASKED}
    (HERE / "said.json").write_text(json.dumps(said, indent=1) + "\n")
    skipped = shutil.ignore_patterns("sessions", "*.lock", "cache")
    shutil.copytree(home.data, HERE / "home/data", ignore=skipped)
    shutil.copytree(home.store.parent, HERE / "home/store", ignore=skipped)


if __name__ == "__main__":
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "XDG_"))]:
        del os.environ[name]
    os.environ.update(HOME=str(HOME), PATH=f"{HOME}/bin{os.pathsep}{os.environ['PATH']}")
    shutil.rmtree(HERE / "home", ignore_errors=True)
    (HERE / "home").mkdir()
    record()
    shutil.rmtree(HOME)
