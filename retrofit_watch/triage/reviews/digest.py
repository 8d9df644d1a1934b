"""Condenses a session for a model: the skills as loaded, their known patterns, and the events.

Only our own headings and an event's id start a line. All that came from the session is indented.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.cost import add_up
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.session import Run
from retrofit_watch.runs.timeline import Timeline
from retrofit_watch.skills import loaded_text
from retrofit_watch.skills.identity import Skill
from retrofit_watch.text import amounts
from retrofit_watch.text.masking import one_line, safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.transcript import times
from retrofit_watch.triage.reviews import event_selection
from retrofit_watch.triage.reviews.digest_items import DigestItem

MAX_BYTES = 200_000
MAX_SKILL_BYTES = 130_000  # the limit for all the skills' files together
MAX_KNOWN_BYTES = 12_000
MAX_SKILLS = 30
MAX_FILES = 100
MAX_RETRIES = 2
MAX_KNOWN = 20  # the limit on known patterns for each skill


@dataclass(frozen=True)
class KnownPattern:
    """A pattern that a finding can name as the same."""

    id: str
    example: Card
    is_mended: bool = False  # whether the text that this run loaded has the mend


class Digest:
    """A session's skills and events, cut down to fit in one review request."""

    def __init__(
        self,
        timeline: Timeline,
        is_wanted: Callable[[Skill], bool],
        retries: Sequence[str] = (),
        read_until: float = 0,
    ) -> None:
        """Read the timeline, and select the files and events of the wanted skills.

        `retries` are the prompts with which forks of this session were started. An earlier review
        has read the events up to the time `read_until`, so of those only the user's are repeated.
        """
        self._retries = "".join(map(_format_retry, retries[:MAX_RETRIES]))
        items, self._total = event_selection.gather(timeline, is_wanted)
        if read_until:
            items = _drop_reviewed_items(items, read_until)
        self._why_left_out = "for length, or as reviewed before" if read_until else "for length"

        # One run of each skill, by the name that the digest gives the skill.
        self.runs = _name_runs([run for run in timeline.runs.bare_runs() if is_wanted(run.skill)])
        skills = {run.skill for run in self.runs.values()}
        self.loaded_files = _deduplicate_files(
            [file for file in timeline.runs.loaded_files if file.run.skill in skills]
        )
        run_costs = timeline.runs.meter.costs().items()
        self._costs = {
            skill: add_up(cost for run, cost in run_costs if run.skill == skill) for skill in skills
        }
        self._texts = _fit_texts(self.loaded_files)

        room = MAX_BYTES - MAX_KNOWN_BYTES - 1000
        room -= _count_bytes("\n".join(self._format_skills([])))
        room -= _count_bytes(self._retries)
        self.items = event_selection.fit(items, room)

    def items_with_id(self, id_: str) -> list[DigestItem]:
        """Return the items with an id. There can be several, as a record can hold many events."""
        return [item for item in self.items if item.id == id_]

    def files_of_skill(self, skill: Skill) -> list[LoadedFile]:
        """Return the files of a skill that the digest includes."""
        return [file for file in self.loaded_files if file.run.skill == skill]

    def select_known_patterns(self, known: Sequence[KnownPattern]) -> list[KnownPattern]:
        """Select the known patterns of the digest's skills, in order, as far as there is room."""
        skills = {run.skill for run in self.runs.values()}
        count_by_skill = Counter[Skill]()
        room = MAX_KNOWN_BYTES - 50 * MAX_SKILLS
        selected = []
        for pattern in known:
            skill = pattern.example.skill
            if skill not in skills or count_by_skill[skill] >= MAX_KNOWN:
                continue
            count_by_skill[skill] += 1
            room -= _count_bytes(_format_known_pattern(pattern))
            if room > 0:
                selected.append(pattern)
        return selected

    def text(self, known: Sequence[KnownPattern] = ()) -> str:
        """Return the whole digest: each skill with its `known` patterns, and then the events."""
        return (
            "\n".join([*self._format_skills(self.select_known_patterns(known)), self.events()])
            + "\n"
        )

    def events(self) -> str:
        """Return only the digest's events, followed by the prompts of any retries."""
        return "\n".join(self._format_events()) + self._retries

    def _format_skills(self, known: Sequence[KnownPattern]) -> Iterator[str]:
        """Yield the lines that give each skill's cost, files and known patterns."""
        for name, run in self.runs.items():
            yield f"# Skill: {name}"
            if tokens := self._costs[run.skill].tokens:
                yield f"This run of it took {amounts.tokens(tokens.total)} tokens."
            skill_files = self.files_of_skill(run.skill)
            for file in skill_files:
                how = "as loaded" if file.is_entry else "as the agent read it"
                yield f"\n## {safe_line(file.name)}, {how}\n{self._texts[file]}"
            if not skill_files:
                yield "The transcript does not have its text."
            if patterns := [pattern for pattern in known if pattern.example.skill == run.skill]:
                lines = "".join(map(_format_known_pattern, patterns))
                yield "\n## Known patterns\n" + lines.rstrip()
            yield ""

    def _format_events(self) -> Iterator[str]:
        """Yield the events' lines, with a heading where the agent changes and a note at gaps."""
        yield "# Events"
        previous_agent = ""
        next_number = 0
        for item in self.items:
            if item.number != next_number:
                yield self._format_gap(item.number - next_number)
            agent = item.id.rpartition(":")[0]
            if agent != previous_agent:
                yield f"\n## Subagent {agent}" if agent else "\n## The main session"
            yield item.words
            previous_agent = agent
            next_number = item.number + 1
        if self._total != next_number:
            yield self._format_gap(self._total - next_number)

    def _format_gap(self, left_out: int) -> str:
        """Say how many events are left out at this point, and why."""
        return f"({count(left_out, 'event')} left out, {self._why_left_out})"


def _name_runs(runs: list[Run]) -> dict[str, Run]:
    """Map a unique name for each skill to its last run. Namesakes get a number, as in `qa (2)`."""
    last_runs = {run.skill: run for run in runs}
    namesakes = Counter[str]()
    run_by_name = {}
    for skill, run in list(last_runs.items())[:MAX_SKILLS]:
        name = skill.name
        namesakes[name] += 1
        if namesakes[name] > 1:
            name = f"{name} ({namesakes[name]})"
        run_by_name[name] = run
    return run_by_name


def _drop_reviewed_items(items: list[DigestItem], read_until: float) -> list[DigestItem]:
    """Keep the events after `read_until` and, if there are any, all of the user's words."""
    unread = set()
    for item in items:
        was_read = 0 < times.to_seconds(item.run_event.event.timestamp) <= read_until
        if not was_read:
            unread.add(item)
    if not unread:
        return []
    return [item for item in items if item in unread or item.label == "USER"]


def _format_retry(prompt: str) -> str:
    """Return the section that quotes the prompt with which the phase was retried."""
    lines = "".join(f"\n  {line}" for line in prompt.split("\n"))
    return f"\n\n# Afterwards, the phase was retried in another session, with this prompt{lines}"


def _format_known_pattern(pattern: KnownPattern) -> str:
    """Return a list item with a pattern's id, summary and blamed line."""
    card = pattern.example
    mended = " MENDED" if pattern.is_mended else ""
    line = f" (on the line: {one_line(card.blame.text, 120)})" if card.blame else ""
    return f"- {pattern.id}{mended}: {one_line(card.summary)}{line}\n"


def _deduplicate_files(files: list[LoadedFile]) -> list[LoadedFile]:
    """Return the files without repeats, entry files first and whole files before parts."""
    distinct: list[LoadedFile] = []
    for file in sorted(files, key=lambda file: (not file.is_entry, not file.is_whole)):
        if len(distinct) < MAX_FILES and not any(_is_repeat(file, kept) for kept in distinct):
            distinct.append(file)
    return distinct


def _is_repeat(file: LoadedFile, kept: LoadedFile) -> bool:
    """Tell whether `kept` has the text of `file`, even if loaded with other arguments."""
    if (file.run.skill, file.name) != (kept.run.skill, kept.name):
        return False
    return file.text.strip() in kept.text or kept.version.wording.matches(file.version.wording)


def _fit_texts(files: list[LoadedFile]) -> dict[LoadedFile, str]:
    """Return each file's quoted text. If they do not all fit, the longest lose their ends."""
    full_texts = {file: _quote_text(file) for file in files}
    shortest_first = sorted(files, key=lambda file: _count_bytes(full_texts[file]))
    texts = {}
    room = MAX_SKILL_BYTES
    for index, file in enumerate(shortest_first):
        share = room // (len(files) - index)
        text = full_texts[file].encode()[:share].decode(errors="ignore")
        if text != full_texts[file]:
            text = text.rpartition("\n")[0] + "\n(the rest is left out, for length)"
        texts[file] = text
        room -= _count_bytes(text)
    return texts


def _quote_text(file: LoadedFile) -> str:
    """Return a file's masked text without its blank lines, and with `| ` before each line."""
    lines = loaded_text.mask_skill_text(file.text).split("\n")
    return "\n".join(f"| {line}" for line in lines if line.strip())


def _count_bytes(text: str) -> int:
    return len(text.encode())
