"""A kit with agents, a command and a `TODO.md`, and the phases that it runs in target repos."""

import shutil
import time

from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
from tests.support.home import commit, write
from tests.support.stories import NOW

PUBLISHER = "# Publisher\n\nRun `./scripts/check-gates.sh --all` before you push.\n"
MENDED_PUBLISHER = PUBLISHER.replace("./scripts/", "./ops/")
QA = "# QA\n\nCheck the acceptance criteria.\n"
EXECUTOR = "# Executor\n\nAsk `sdd next --task` what to do.\n"
PLAN = "# Plan\n\nRun `./scripts/new-mission.sh $ARGUMENTS`.\n"
AGENTS = {"sdd-publisher": PUBLISHER, "sdd-qa": QA, "sdd-executor": EXECUTOR}
NO_GATES = "bash: ./scripts/check-gates.sh: No such file or directory"
CRASH = "sdd: line 9: SPEC_DIR: unbound variable"
GATE = "The gate for phase PR of {} failed: no pr_url in the handoff. Fix exactly that."
TODO = """\
# TODO

## Aberto

### Runner

- [ ] **O status é lento**
  Ele lê todos os logs.

## Fechado

- [ ] nunca mais
"""
LONG_AGO = NOW - 90 * 86400


class Kit:
    def __init__(self, home):
        self.home, self.repo = home, home.kit()
        self.todo = write(self.repo / "TODO.md", TODO)
        for name, text in AGENTS.items():
            write(self.agent(name), self._file(name, text))
        write(self.repo / "commands/sdd-plan.md", PLAN)
        self.install(self.repo)
        commit(self.repo, "Add the agents", LONG_AGO)

    def agent(self, name="sdd-publisher"):
        return self.repo / f"agents/{name}.md"

    def rewrite(self, text, ago, name="sdd-publisher"):
        write(self.agent(name), self._file(name, text))
        commit(self.repo, "Reword", time.time() - ago)

    def install(self, target, as_links=False):
        for file in (*self.repo.glob("agents/*.md"), *self.repo.glob("commands/*.md")):
            place = target / ".claude" / file.relative_to(self.repo)
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)
            place.symlink_to(file) if as_links else shutil.copy(file, place)
        return target

    def target(self, name="shop", as_links=False):
        """A repo of an owner who is not watched."""
        repo = self.home.path / name
        if not repo.exists():
            self.install(self.home.repo(name, f"git@git.example:client/{name}.git"), as_links)
        return repo

    def phase(self, session, ago, name="sdd-publisher", text=None, repo=None):
        script = TranscriptBuilder(session, str(repo or self.target()), time.time() - ago)
        return script.agent(name, f"A phase, {session}.", AGENTS[name] if text is None else text)

    def stumble(self, session, ago, **options):
        """The publisher fails on its own step, and finds its way. The hook sees nothing."""
        script = self.phase(session, ago, **options)
        script.bash("./scripts/check-gates.sh --all", NO_GATES, 127)
        return script.bash("./ops/check-gates.sh --all", "ok").say("Done.").exit()

    def crash(self, session, ago, command="sdd gate qa", **options):
        return (
            self.phase(session, ago, "sdd-qa", **options).bash(command, CRASH, 1).say("No.").exit()
        )

    def passes(self, session, ago, command, name="sdd-qa", output="ok", **options):
        script = self.phase(session, ago, name, **options)
        self.home.save(script.bash(command, output).say("Done.").exit())

    def _file(self, name, text):
        return f"---\nname: {name}\ndescription: A phase\n---\n{text}"


def retry(script, session, prompt):
    return script.fork(session, script.now + 60).user(prompt)


def rows(home):
    found = home.json("skills", "--json")
    return sorted((e["name"], e["kit"], e["watched"], e["runs"], e["failing"]) for e in found)


def pattern(home, words):
    [found] = [e for e in home.json("patterns", "--all", "--json") if words in e["summary"]]
    return found
