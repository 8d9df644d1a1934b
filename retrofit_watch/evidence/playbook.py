"""The steps that a session has in front of it, and which of them a call came from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.evidence.model import Load, Trace
from retrofit_watch.signals import friction
from retrofit_watch.skills import files, step_index, templates
from retrofit_watch.skills.loaded import MAX_CHARS, Loaded
from retrofit_watch.skills.step_index import StepIndex
from retrofit_watch.skills.steps import Command, Step
from retrofit_watch.skills.templates import Fit
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import ToolCall

MAX_PAGES = 200

_LINE_NUMBER = re.compile(r"^ *(\d{1,7})[\t→]", re.MULTILINE)


@dataclass(eq=False)
class Page:
    """One of a skill's files, as the session saw it."""

    load: Load
    loaded: Loaded
    name: str  # within the skill's folder
    text: str  # with blank lines in place of any before the part that was read
    is_whole: bool = True

    def __post_init__(self) -> None:
        self.trace = Trace(self.name, Wording(self.text), self.is_whole)
        self.load.traces.append(self.trace)

    @property
    def path(self) -> str:
        return files.file_in(self.loaded.folder, self.name)

    @cached_property
    def index(self) -> StepIndex:
        return step_index.of(self.text)

    @property
    def steps(self) -> list[Step]:
        return self.index.steps

    @cached_property
    def folded(self) -> str:
        return self.text.casefold()

    @cached_property
    def plain(self) -> str:
        """As the user's words are compared: in lower case, with no acute or tilde."""
        return friction.plain(self.text)


@dataclass(eq=False)
class Match:
    """A step, and the segments of a call that came from it, by their index."""

    page: Page
    step: Step
    fits: dict[int, tuple[Command, Fit]] = field(default_factory=dict)

    @property
    def weight(self) -> int:
        return sum(fit.weight for _, fit in self.fits.values())

    @property
    def is_distinctive(self) -> bool:
        """Whether the agent could hardly have typed this without the skill."""
        return sum(fit.rarity for _, fit in self.fits.values()) >= 2

    @property
    def is_as_written(self) -> bool:
        """Whether the agent only filled it in, so that what came of it is the skill's doing."""
        return self.is_distinctive and all(fit.is_faithful for _, fit in self.fits.values())


class Playbook:
    def __init__(self) -> None:
        self._pages: dict[tuple[str, str], Page] = {}  # the latest last

    def __bool__(self) -> bool:
        return bool(self._pages)

    def pages_of(self, source: str) -> list[Page]:
        return [page for page in self.pages if page.load.source == source]

    def copy(self, only: str) -> Playbook:
        """With the pages of one source, as a subagent inherits them."""
        playbook = Playbook()
        playbook._pages = {key: page for key, page in self._pages.items() if key[0] == only}
        return playbook

    @property
    def pages(self) -> Iterator[Page]:
        """The latest first."""
        return reversed(self._pages.values())

    def add_load(self, load: Load, loaded: Loaded) -> None:
        self._add(Page(load, loaded, files.MAIN, loaded.text))

    def add_read(self, call: ToolCall, output: str) -> bool:
        """Take in a file of a skill that the call read. False if it read none."""
        path = call.file if call.tool == "Read" else _shown_by(call.command)
        owner = self.owner_of(path, call.cwd) if path.lower().endswith(files.PROSE) else None
        if owner is None or owner[1] == files.MAIN or ".." in owner[1].split("/"):
            return False
        page, name = owner
        numbered = _LINE_NUMBER.match(output) if call.tool == "Read" else None
        text = _LINE_NUMBER.sub("", output[:MAX_CHARS]) if numbered else output[:MAX_CHARS]
        skipped = min(int(numbered[1]) - 1, MAX_CHARS) if numbered else 0
        text = "\n" * skipped + text.partition("\n\n<system-reminder>")[0]
        is_whole = not (skipped > 0 or call.input.get("limit") or "|" in call.command)
        self._add(Page(page.load, page.loaded, name, text, is_whole))
        return True

    def owner_of(self, path: str, cwd: str) -> tuple[Page, str] | None:
        """The main page of the skill that this file is bundled with, and its name there."""
        given = templates.steps_of(path)
        plain = templates.steps_of(path.replace("_", "-"))  # as a module spells the folder
        for page in self.pages:
            folder = paths.parts(page.loaded.folder)
            if page.name != files.MAIN or not folder:
                continue
            # The same skill may be reached through a link, a worktree or a relative path.
            tail = [name.replace("_", "-") for name in folder[-2:]]
            for index in range(len(given) - len(tail)):
                if plain[index : index + len(tail)] == tail:
                    return page, "/".join(given[index + len(tail) :])
            if paths.parts(cwd) == folder and given and not path.startswith(("/", "~", "$")):
                return page, "/".join(given)
        return None

    def match(self, segments: list[Segment]) -> list[Match]:
        """For each segment that came from a step, the step that explains the most of the call."""
        found: dict[tuple[Page, Step], Match] = {}
        keyed = [step_index.keys_of(each.words) for each in segments]
        every_key = set().union(*keyed)
        for page in self.pages:
            if page.index.knows_any(every_key):
                for number, segment in enumerate(segments):
                    for step, command, fit in page.index.fitting(keyed[number], segment.words):
                        fits = found.setdefault((page, step), Match(page, step)).fits
                        if number not in fits or fits[number][1].weight < fit.weight:
                            fits[number] = command, fit
        chosen, explained = [], set[int]()
        for match in sorted(filter(_is_most_of_its_step, found.values()), key=_closeness):
            match.fits = {n: fit for n, fit in match.fits.items() if n not in explained}
            if match.fits and _is_most_of_its_step(match):
                chosen.append(match)
                explained.update(match.fits)
        return chosen

    def giving(self, given: list[str]) -> Iterator[Match]:
        """The steps that give one of these paths."""
        for path in given:
            name = paths.base_name(path)
            for page in self.pages:
                for step, written in page.index.by_file_name.get(name, ()):
                    if templates.is_same_path(written, path):
                        yield Match(page, step)

    def naming(self, name: str) -> Match | None:
        """The first step that names a tool, an agent type or a skill."""
        short = name.rpartition("__")[2]
        forms = {name, f"/{name}", *([short] if "_" in short or "-" in short else [])}
        for page in self.pages:
            if short.casefold() in page.folded:
                for step in page.steps:
                    if any(
                        each in forms or each.rpartition(":")[2] in forms for each in step.names
                    ):
                        return Match(page, step)
        return None

    def naming_alike(self, name: str) -> Match | None:
        """The step whose `plugin:name` the agent may have garbled into this one."""
        plugin, _, rest = name.rpartition(":")
        words = set(rest.split("-"))
        for page in self.pages if plugin else ():
            for step in page.steps:
                for its_plugin, _, its_rest in (each.rpartition(":") for each in step.names):
                    if its_plugin == plugin and not words.isdisjoint(its_rest.split("-")):
                        return Match(page, step)
        return None

    def _add(self, page: Page) -> None:
        key = page.load.source, page.name
        self._pages.pop(key, None)
        self._pages[key] = page
        if len(self._pages) > MAX_PAGES:
            del self._pages[next(iter(self._pages))]


def _shown_by(command: str) -> str:
    """The one file that a command prints."""
    segments = shell_words.core(command) if "cat " in command else []
    shown = [each.words[1:] for each in segments if each.program == "cat"]
    return shown[0][0] if list(map(len, shown)) == [1] else ""


def _is_most_of_its_step(match: Match) -> bool:
    if any(command.is_core for command, _ in match.fits.values()):
        return True
    literal = (w for each in match.step.commands for w in each.words if not templates.is_hole(w))
    return match.is_distinctive and 2 * match.weight >= sum(map(templates.weight_of, literal))


def _closeness(match: Match) -> tuple[int, int]:
    fits = [fit for _, fit in match.fits.values()]
    unused = len(match.step.commands) - len(fits)
    return sum(len(fit.dropped) for fit in fits) - match.weight, unused + sum(
        abs(len(fit.added) - fit.holes) for fit in fits
    )
