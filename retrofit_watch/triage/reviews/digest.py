"""A session for a model to read: the skills as loaded, their known patterns, and the events.

Only our own headings and an event's id start a line. All that came from the session is indented.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.cost import total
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
MAX_SKILL_BYTES = 130_000  # of all the skills' files together
MAX_KNOWN_BYTES = 12_000
MAX_SKILLS = 30
MAX_PAGES = 100
MAX_RETRIES = 2
MAX_KNOWN = 20  # patterns of one skill


@dataclass(frozen=True)
class KnownPattern:
    """A pattern that a finding can name as the same."""

    id: str
    example: Card
    is_mended: bool = False  # in the text that this run loaded


class Digest:
    def __init__(
        self,
        timeline: Timeline,
        is_wanted: Callable[[Skill], bool],
        retries: Sequence[str] = (),
        read_until: float = 0,
    ) -> None:
        """`retries` are the prompts with which forks of this session were started.

        Up to `read_until`, a review has read it before, and only the user's words are told again.
        """
        self._retries = "".join(map(_retried_with, retries[:MAX_RETRIES]))
        gathered, self._total = event_selection.gather(timeline, is_wanted)
        if read_until:
            gathered = _since(read_until, gathered)
        self._why_left_out = "for length, or as reviewed before" if read_until else "for length"
        runs = [each for each in timeline.loads.outline() if is_wanted(each.skill)]
        self.runs: dict[str, Run] = {}  # by the skill's name here
        namesakes = Counter[str]()
        for skill, run in list({each.skill: each for each in runs}.items())[:MAX_SKILLS]:
            namesakes[skill.name] += 1
            number = namesakes[skill.name]
            self.runs[skill.name + f" ({number})" * (number > 1)] = run
        skills = {each.skill for each in self.runs.values()}
        self.files_in_context = _distinct(
            [e for e in timeline.loads.files_in_context if e.run.skill in skills]
        )
        metered = timeline.loads.meter.costs().items()
        self._costs = {e: total(c for run, c in metered if run.skill == e) for e in skills}
        self._texts = _fitted(self.files_in_context)
        room = MAX_BYTES - MAX_KNOWN_BYTES - _size("\n".join(self._skills([]))) - 1000
        room -= _size(self._retries)
        self.items = event_selection.fit(gathered, room)

    def at(self, id_: str) -> list[DigestItem]:
        """A record can hold several events."""
        return [each for each in self.items if each.id == id_]

    def pages_of(self, skill: Skill) -> list[LoadedFile]:
        return [each for each in self.files_in_context if each.run.skill == skill]

    def offered(self, known: Sequence[KnownPattern]) -> list[KnownPattern]:
        """The first of those that there is room for."""
        skills, taken = {each.skill for each in self.runs.values()}, Counter[Skill]()
        found, room = [], MAX_KNOWN_BYTES - 50 * MAX_SKILLS
        for each in (each for each in known if each.example.skill in skills):
            taken[each.example.skill] += 1
            if taken[each.example.skill] <= MAX_KNOWN and (room := room - _size(_told(each))) > 0:
                found.append(each)
        return found

    def text(self, known: Sequence[KnownPattern] = ()) -> str:
        return "\n".join([*self._skills(self.offered(known)), self.events()]) + "\n"

    def events(self) -> str:
        return "\n".join(self._events()) + self._retries

    def _skills(self, known: Sequence[KnownPattern]) -> Iterator[str]:
        for name, run in self.runs.items():
            yield f"# Skill: {name}"
            if tokens := self._costs[run.skill].tokens:
                yield f"This run of it took {amounts.tokens(tokens.total)} tokens."
            for loaded_file in self.pages_of(run.skill):
                how = "as loaded" if loaded_file.is_entry else "as the agent read it"
                yield f"\n## {safe_line(loaded_file.name)}, {how}\n{self._texts[loaded_file]}"
            if not self.pages_of(run.skill):
                yield "The transcript does not have its text."
            if own := [_told(each) for each in known if each.example.skill == run.skill]:
                yield "\n## Known patterns\n" + "".join(own).rstrip()
            yield ""

    def _events(self) -> Iterator[str]:
        yield "# Events"
        agent, told = "", 0
        for item in self.items:
            yield from self._gap(item.number - told)
            if (own := item.id.rpartition(":")[0]) != agent:
                yield f"\n## Subagent {own}" if own else "\n## The main session"
            yield item.words
            agent, told = own, item.number + 1
        yield from self._gap(self._total - told)

    def _gap(self, events: int) -> list[str]:
        return [f"({count(events, 'event')} left out, {self._why_left_out})"] if events else []


def _since(run_event: float, gathered: list[DigestItem]) -> list[DigestItem]:
    """Keep the later events and, if there are any, all of the user's words."""
    news = {e for e in gathered if not 0 < times.seconds(e.run_event.event.timestamp) <= run_event}
    return [each for each in gathered if each in news or (news and each.label == "USER")]


def _retried_with(prompt: str) -> str:
    lines = "".join(f"\n  {line}" for line in prompt.split("\n"))
    return f"\n\n# Afterwards, the phase was retried in another session, with this prompt{lines}"


def _told(known: KnownPattern) -> str:
    card = known.example
    line = f" (on the line: {one_line(card.blame.text, 120)})" if card.blame else ""
    return f"- {known.id}{' MENDED' * known.is_mended}: {one_line(card.summary)}{line}\n"


def _distinct(files_in_context: list[LoadedFile]) -> list[LoadedFile]:
    """Each text once, though the client put other arguments in it; the skills' own first."""
    found: list[LoadedFile] = []
    for loaded_file in sorted(
        files_in_context, key=lambda each: (not each.is_entry, not each.is_whole)
    ):
        same = (
            e for e in found if (e.run.skill, e.name) == (loaded_file.run.skill, loaded_file.name)
        )
        is_known = any(
            loaded_file.text.strip() in each.text
            or each.version.wording.matches(loaded_file.version.wording)
            for each in same
        )
        if not is_known and len(found) < MAX_PAGES:
            found.append(loaded_file)
    return found


def _fitted(files_in_context: list[LoadedFile]) -> dict[LoadedFile, str]:
    """Where they do not all fit, the longest lose their ends."""
    whole = {
        loaded_file: "\n".join(
            f"| {e}" for e in loaded_text.masked(loaded_file.text).split("\n") if e.strip()
        )
        for loaded_file in files_in_context
    }
    found, room = {}, MAX_SKILL_BYTES
    for number, loaded_file in enumerate(
        sorted(files_in_context, key=lambda each: _size(whole[each]))
    ):
        text = (
            whole[loaded_file]
            .encode()[: room // (len(files_in_context) - number)]
            .decode(errors="ignore")
        )
        if text != whole[loaded_file]:
            text = text.rpartition("\n")[0] + "\n(the rest is left out, for length)"
        found[loaded_file], room = text, room - _size(text)
    return found


def _size(text: str) -> int:
    return len(text.encode())
