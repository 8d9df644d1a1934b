"""Builds the demo, points this process at it, and removes it afterwards."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retrofit_watch import queue
from retrofit_watch_tui.demo import sessions, skills
from retrofit_watch_tui.demo.world import DAY, World

_USERS_OWN = ("CLAUDE_", "GIT_", "XDG_", "RETROFIT_")


@contextmanager
def demo_home(now: float) -> Iterator[Path]:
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
                PATH=os.pathsep.join([str(home / "code/sdd/bin"), original.get("PATH", "")]),
                CLAUDE_CODE_SESSION_ATTENDED="0",
            )
            _populate(World(home, now))
            del os.environ["CLAUDE_CODE_SESSION_ATTENDED"]
            yield home
        finally:
            os.environ.clear()
            os.environ.update(original)


def _populate(world: World) -> None:
    data_dirs = [str(world.data_dir)]
    for story, project, days_ago, step in sessions.FINISHED:
        world.stop(story(world, world.session(project, days_ago)), step)
    for entry, outcome in zip(queue.read(data_dirs).pending, ("none", "lessons"), strict=False):
        queue.finish(data_dirs, [entry.id], outcome, now=entry.ts + DAY)
    world.edit_skill("ticket", skills.TICKET_REWORDED, "ticket: ask before creating a label", 32)
    world.edit_skill("migrate", skills.MIGRATE_MENDED, "migrate: name the config file", 5)

    for story, project, days_ago, step in sessions.PENDING:
        script = story(world, world.session(project, days_ago))
        transcript = world.stop(script, step)
        if days_ago > 30:
            transcript.unlink()  # as the client does
        if story is sessions.corrected:
            fork = script.fork(world.new_session_id(), script.now + 600)
            world.stop(sessions.moved_script(world, fork))
    for story, project, days_ago, _ in sessions.UNSEEN:
        world.save(story(world, world.session(project, days_ago)))
