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
from retrofit_watch_tui.demo import fake_claude, kit, sessions, skills
from retrofit_watch_tui.demo.builder import DemoBuilder
from retrofit_watch_tui.tabs.ages import DAY

_USER_VARIABLE_PREFIXES = ("CLAUDE_", "GIT_", "XDG_", "RETROFIT_")


@contextmanager
def demo_home(now: float) -> Iterator[Path]:
    """Build the demo in a temporary home, and point the environment at it for the block.

    Yield the folder for the TUI's own files, which is inside that home too.
    """
    original = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="retrofit-watch-demo-") as folder:
        home = Path(folder).resolve()
        try:
            for name in original:
                if name.startswith(_USER_VARIABLE_PREFIXES):
                    del os.environ[name]
            os.environ.update(
                HOME=str(home),
                USERPROFILE=str(home),
                LOCALAPPDATA=str(home),
                PATH=os.pathsep.join([str(home / "code/sdd/bin"), original.get("PATH", "")]),
                CLAUDE_CODE_SESSION_ATTENDED="0",
            )
            _populate(DemoBuilder(home, now))
            del os.environ["CLAUDE_CODE_SESSION_ATTENDED"]
            yield home / "tui"
        finally:
            os.environ.clear()
            os.environ.update(original)


def _populate(demo: DemoBuilder) -> None:
    """Play all the demo's sessions, edits, phases and reviews."""
    for story, project, days_ago, outcome in sessions.FINISHED:
        demo.stop(story(demo, demo.session(project, days_ago)))
        _finish_all(Outcome(outcome), demo.now - (days_ago - 1) * DAY)
    metrics.record(
        str(demo.data_dir), demo.now - DAY, demo.new_session_id(), ["deploy"], Outcome.NONE
    )
    demo.edit_skill("ticket", skills.TICKET_REWORDED, "Use the new label", 32)
    demo.edit_skill("migrate", skills.MIGRATE_MENDED, "Name the config file", 5)
    demo.edit_plugin(skills.CODEREVIEW_MENDED, "The style guide moved", 4)

    for story, project, days_ago in sessions.PENDING:
        script = story(demo, demo.session(project, days_ago))
        transcript = demo.stop(script)
        if days_ago > 30:
            transcript.unlink()  # as the client does
        if story is sessions.corrected:
            fork = script.fork(demo.new_session_id(), script.now + 600)
            demo.stop(sessions.moved_script(demo, fork))
    for story, project, days_ago in sessions.UNQUEUED:
        demo.save(story(demo, demo.session(project, days_ago)))
    for phase in kit.PHASES:
        demo.run_phase(phase)
    _review_older_runs(demo.now - DAY / 2, before=demo.now - 5 * DAY)


def _review_older_runs(moment: float, before: float) -> None:
    """Review the runs of the ten days up to `before`, with made-up answers.

    The newer runs are left for the user to try.
    """
    triage = Triage(clock=lambda: moment)
    triage.update()
    for job in plan.plan_review(triage).jobs[::-1]:
        if before - 10 * DAY < job.session.written < before:
            draft = job.draft()
            job.store_answer(draft, job.check(draft, fake_claude.review(draft.request.digest)))


def _finish_all(outcome: Outcome, moment: float) -> None:
    """Mark every pending entry as done, at `moment`."""
    triage = Triage(clock=lambda: moment)
    topic = RetroTopic(entries=list(triage.update().pending))
    learned = [sessions.LESSON] if outcome is Outcome.LESSONS else []
    triage.conclude(topic, outcome, learned)
