"""Which of a session's events go in its digest. A long run loses its dullest first."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby

from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.timeline import Timeline
from retrofit_watch.skills.identity import Skill
from retrofit_watch.transcript import files
from retrofit_watch.transcript.events import Prompt, SlashCommand
from retrofit_watch.triage.reviews import digest_items
from retrofit_watch.triage.reviews.digest_items import DigestItem, Interest

USUAL_BYTES = 45_000  # more are spent only on the skill's steps, trouble and the user's words
MAX_ITEMS = 4000  # held in memory; a digest has room for fewer
LEAD_IN = 3  # the user's last words before a skill, and the call that loaded it
AFTERMATH = 3  # the events after trouble, in which the agent finds its way
MAX_REMOTENESS = 2
GAP_BYTES = 60  # what may stand before an item: that some were left out, or a subagent's heading


def gather(timeline: Timeline, is_wanted: Callable[[Skill], bool]) -> tuple[list[DigestItem], int]:
    """The events from the first load of a wanted skill, and how many there were in all."""
    agents = {path: f"a{n}:" for n, path in enumerate(files.subagents_of(timeline.transcript), 1)}
    found, total, calm = list[DigestItem](), 0, AFTERMATH
    for run_event, remoteness in _with_remoteness(timeline, is_wanted):
        if item := digest_items.of(run_event, calm < AFTERMATH):
            item.id = f"{agents.get(run_event.context.file, '')}{run_event.line}"
            item.number, item.worth = total, item.interest - remoteness
            calm = 0 if item.interest is Interest.TROUBLE and item.outcome else calm + 1
            found.append(item)
            total += 1
        if len(found) > MAX_ITEMS:
            best = sorted(found, key=lambda each: -each.worth)[: MAX_ITEMS // 2]
            found = sorted(best, key=lambda each: each.number)
    return found, total


def fit(every: Sequence[DigestItem], room: int) -> list[DigestItem]:
    """Those that stay. One is shortened well before its like is dropped, and the later go first."""
    sizes = {each: len(each.words.encode()) for each in every}
    total = sum(sizes.values())
    steps = [(each.worth - 1, False, each) for each in every] + [(e.worth, True, e) for e in every]
    for worth, drops, item in sorted(steps, key=lambda step: (*step[:2], -step[2].number)):
        is_enough = total <= USUAL_BYTES or worth >= Interest.STEP
        if is_enough and total + GAP_BYTES * len(sizes) <= room:
            break
        total -= sizes.pop(item)
        if not drops:
            item.shorten()
            sizes[item] = len(item.words.encode())
            total += sizes[item]
    return [each for each in every if each in sizes]


def _with_remoteness(
    timeline: Timeline, is_wanted: Callable[[Skill], bool]
) -> Iterator[tuple[RunEvent, int]]:
    """A skill that ran only in subagents has the user's words from just before and after each."""
    untold: deque[RunEvent] = deque(maxlen=MAX_ITEMS)  # of the main session, which is read first
    told: set[RunEvent] = set()
    for file, run_events_seen in groupby(timeline, lambda each: each.context.file):
        if file == timeline.transcript:
            yield from _of_a_file(run_events_seen, is_wanted, untold)
            continue
        own = _of_a_file(run_events_seen, is_wanted, deque(maxlen=LEAD_IN))
        if first := next(own, None):
            prompts = [each for each in untold if type(each.event) is Prompt]
            at = sum(each.event.timestamp <= first[0].event.timestamp for each in prompts)
            before, after = prompts[:at][-1:], prompts[at:][:1]
            yield from ((each, 0) for each in before if each not in told)
            yield from chain([first], own)
            yield from ((each, 1) for each in after if each not in told)
            told.update(before, after)


def _of_a_file(
    run_events_seen: Iterable[RunEvent], is_wanted: Callable[[Skill], bool], untold: deque[RunEvent]
) -> Iterator[tuple[RunEvent, int]]:
    """Remoteness is how many requests the user has made since the skill's task."""
    requests = 0
    for run_event in run_events_seen:
        context = run_event.context
        is_current = bool(context.source) and is_wanted(context.skill)
        is_followed = any(is_wanted(each.loaded_file.run.skill) for each in run_event.matches)
        if not (
            is_current
            or is_followed
            or any(is_wanted(e.run.skill) for e in context.files_in_context)
        ):
            if run_event.is_the_users or run_event.call.skill:
                run_event.next = None  # or all that follows it would be held
                untold.append(run_event)
            continue
        if untold:
            yield from ((each, 0) for each in list(untold)[-LEAD_IN:])
            untold.clear()
        is_in_task = is_followed or (is_current and run_event.distance < math.inf)
        requests = 0 if is_in_task else max(requests, 1)
        yield run_event, MAX_REMOTENESS if run_event.is_copy else min(requests, MAX_REMOTENESS)
        requests += type(run_event.event) in (Prompt, SlashCommand)
