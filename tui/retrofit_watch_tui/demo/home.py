"""Builds the demo, points this process at it, and removes it afterwards."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reviews import plan
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.demo import kit, sessions, skills, stand_in
from retrofit_watch_tui.demo.world import World
from retrofit_watch_tui.tabs.ages import DAY

_USERS_OWN = ("CLAUDE_", "GIT_", "XDG_", "RETROFIT_")


@contextmanager
def demo_home(now: float) -> Iterator[Path]:
    """Yields the folder for the TUI's own files, which is inside the demo's home too."""
    original = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="retrofit-watch-demo-") as folder:
        home = Path(folder).resolve()
        try:
            for name in original:
                if name.startswith(_USERS_OWN):
                    del os.environ[name]
            os.environ.update(
                HOME=str(home),
                USERPROFILE=str(home),
                LOCALAPPDATA=str(home),
                PATH=os.pathsep.join([str(home / "code/sdd/bin"), original.get("PATH", "")]),
                CLAUDE_CODE_SESSION_ATTENDED="0",
            )
            _populate(World(home, now))
            del os.environ["CLAUDE_CODE_SESSION_ATTENDED"]
            yield home / "tui"
        finally:
            os.environ.clear()
            os.environ.update(original)


def _populate(world: World) -> None:
    for story, project, days_ago, outcome in sessions.FINISHED:
        world.stop(story(world, world.session(project, days_ago)))
        _finish_all(Outcome(outcome), world.now - (days_ago - 1) * DAY)
    metrics.record(
        str(world.data_dir), world.now - DAY, world.new_session_id(), ["deploy"], Outcome.NONE
    )
    world.edit_skill("ticket", skills.TICKET_REWORDED, "Use the new label", 32)
    world.edit_skill("migrate", skills.MIGRATE_MENDED, "Name the config file", 5)
    world.edit_plugin(skills.CODEREVIEW_MENDED, "The style guide moved", 4)

    for story, project, days_ago in sessions.PENDING:
        script = story(world, world.session(project, days_ago))
        transcript = world.stop(script)
        if days_ago > 30:
            transcript.unlink()  # as the client does
        if story is sessions.corrected:
            fork = script.fork(world.new_session_id(), script.now + 600)
            world.stop(sessions.moved_script(world, fork))
    for story, project, days_ago in sessions.UNQUEUED:
        world.save(story(world, world.session(project, days_ago)))
    for phase in kit.PHASES:
        world.run_phase(phase)
    _review(world.now - DAY / 2, before=world.now - 5 * DAY)


def _review(moment: float, before: float) -> None:
    """The older runs, with made-up answers. The newer ones are left for the user to try."""
    triage = Triage(clock=lambda: moment)
    triage.update()
    for job in plan.of(triage).jobs[::-1]:
        if before - 10 * DAY < job.session.written < before:
            draft = job.draft()
            job.keep(draft, job.check(draft, stand_in.review(draft.request.digest)))


def _finish_all(outcome: Outcome, moment: float) -> None:
    triage = Triage(clock=lambda: moment)
    topic = RetroTopic(entries=list(triage.update().pending))
    triage.conclude(topic, outcome, [sessions.LESSON] * (outcome is Outcome.LESSONS))
