"""Has commit f19c359 write this folder, on made-up sessions.

Run it from that commit's checkout, in a container whose `/home/dev` is free:

    PYTHONPATH=.:tui .venv/bin/python NEW/tests/data/format_2/record.py
"""

import json
import os
import shutil
from pathlib import Path

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.service import Triage
from tests.support.boards import pattern
from tests.support.home import Home
from tests.support.old_files import install_format_1
from tests.support.stories import MENDED, MISSING, STEP

HOME, HERE = Path("/home/dev"), Path(__file__).parent
THEN = 1_790_000_000
ASKED = ("patterns --all", "history", "skills", "skills deploy", "evidence open:1")


def used():
    """Every kind of thing that 1.1 kept, copied while its write-ahead log still holds a part."""
    from retrofit_watch.triage.lessons import Topic
    from retrofit_watch.triage.model import Lesson, Retro

    home = Home(HOME)
    folder = home.skill(text=STEP, at=THEN - 86400)

    def run(name, hours, text=STEP):
        return home.script(name, THEN + hours * 3600).user("go").skill(folder, text)

    def queue(script):
        home.queue(script)
        *earlier, entry = home.queued()
        (home.data / "queue.jsonl").unlink()
        home.enqueue(*earlier, {**entry, "id": f"{script.session}:1"})

    failed = run("taught", 0).bash("./scripts/deploy.sh --env qa", MISSING, 127)
    queue(failed.bash("./ops/deploy.sh --env qa", "Deployed."))
    script = run("open", 1).bash("lint", "error: tabs", 1).bash("fmt", "error: wide", 1)
    script.bash("./tools/undo.sh --all", "Undone.").say("`./ops/undo.sh` does not exist.")
    script.subagent("a1", "help").bash("sync --auto", "unknown flag: --auto", 2).bash("sync --yes")
    queue(script)
    queue(run("dull", 2).bash("ping", "error: down", 1))

    triage = Triage(clock=lambda: THEN + 3 * 3600)
    board = triage.update()
    lesson = Lesson("deploy", "pitfall", "127", "A lost script", "ops/", "skill")
    topic = Topic(patterns=[pattern(board, "No such file").id])
    triage.annotate(topic, retro=Retro("retro-1", str(HOME)))
    triage.conclude(topic, Outcome.LESSONS, [lesson])
    triage.mute([pattern(board, "tabs").id])
    triage.decide([pattern(board, "wide").id], Outcome.NONE, "too wide is fine")
    triage.annotate(Topic(patterns=[pattern(board, "where the skill says").id]), "ask ops")
    triage.annotate(Topic(entries=["dull:1"]), "the VPN was off")
    triage.annotate(Topic(skill=next(iter(board.runs))), "split this skill")
    triage.finish(["dull:1"], Outcome.NONE)
    home.skill(text=MENDED, at=THEN + 4 * 3600)
    home.save(run("holds", 5, MENDED).bash("./ops/deploy.sh --env qa", "Deployed."))
    triage.update()

    home.run("export", HERE / "export.json", env={"GITHUB_RUN_ID": "7", "GITHUB_REPOSITORY": "a/b"})
    shutil.move(home.cfg / "projects/-proj", HERE / "home/transcripts")
    shutil.rmtree(home.repo())
    said = {each: home.json(*each.split(), "--json") for each in ASKED}
    (HERE / "said.json").write_text(json.dumps(said, indent=1) + "\n")
    skipped = shutil.ignore_patterns("sessions", "*.lock", "*-shm")
    shutil.copytree(home.data, HERE / "home/data", ignore=skipped)
    shutil.copytree(home.store.parent, HERE / "home/store", ignore=skipped)


def upgraded():
    """The files of format 1, as 1.1 took them in."""
    home = Home(HOME)
    folder, triage = install_format_1(home), Triage()
    triage.migrate(str(folder))
    triage.update()
    triage.close()
    shutil.copy(home.store, HERE / "from_format_1.db")


if __name__ == "__main__":
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "XDG_"))]:
        del os.environ[name]
    os.environ["HOME"] = str(HOME)
    shutil.rmtree(HERE / "home", ignore_errors=True)
    (HERE / "home").mkdir()
    for write in (used, upgraded):
        write()
        shutil.rmtree(HOME)
