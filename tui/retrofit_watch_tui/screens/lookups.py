"""What opens over the list to be read: the conversation, or a diff. A `Problem` says why not."""

from textual.app import App

from retrofit_watch import Problem
from retrofit_watch.evidence import collect, conversation
from retrofit_watch.evidence.model import Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.triage.service import Pause
from retrofit_watch_tui.external import surroundings
from retrofit_watch_tui.render import pages
from retrofit_watch_tui.screens.reading import Reading
from retrofit_watch_tui.tabs.tab import Card
from retrofit_watch_tui.workers import fastjson
from retrofit_watch_tui.workers.jobs import Jobs


def show_changes(app: App[None], jobs: Jobs, entry: Entry, point: Point | None) -> None:
    found = surroundings.require_source(entry, point)

    def read(_: Pause) -> list[tuple[str, str]]:
        repo = surroundings.repo_of(found)
        base = repo and repo.commit_at(entry.ts)
        if not (repo and base):
            raise Problem("Git has no history of this skill from the time of the session.")
        if patches := repo.diff(found.folder, base.sha):
            return patches
        raise Problem("The skill has not changed since the session.")

    def show(patches: list[tuple[str, str]]) -> None:
        app.push_screen(
            Reading("Changes since the session", [pages.diff(*each) for each in patches])
        )

    jobs.run("errand", read, show)


def show_conversation(app: App[None], jobs: Jobs, card: Card) -> None:
    point = card.point
    if card.case.is_gone or card.sighting.is_orphan:
        raise Problem("The transcript is gone, and the conversation with it.")

    def read(pause: Pause) -> list[conversation.Message]:
        return conversation.around(point.file, point.line, collect.Options(fastjson.parse, pause))

    def show(messages: list[conversation.Message]) -> None:
        at = next((n for n, message in enumerate(messages) if message.line == point.line), None)
        heading = f"Conversation · {point.skill} · around line {point.line}"
        app.push_screen(Reading(heading, list(map(pages.message, messages)), at))

    jobs.run("errand", read, show)
