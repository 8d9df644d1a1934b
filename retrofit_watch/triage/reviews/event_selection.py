"""Selects the events for a session's digest, dropping the dullest first from a long run."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.timeline import Timeline
from retrofit_watch.skills.identity import Skill
from retrofit_watch.transcript import files
from retrofit_watch.transcript.events import Prompt, SlashCommand
from retrofit_watch.triage.reviews import digest_items
from retrofit_watch.triage.reviews.digest_items import DigestItem, Interest

USUAL_BYTES = 45_000  # a digest exceeds this only for the skill's steps, trouble and user's words
MAX_ITEMS = 4000  # the most items held in memory; a digest has room for fewer
LEAD_IN = 3  # the events kept from before a skill: the user's last words, and the loading call
AFTERMATH = 3  # the events after trouble, in which the agent finds its way
MAX_REMOTENESS = 2
GAP_BYTES = 60  # the room before each item for a note of left-out events or a subagent's heading


def gather(timeline: Timeline, is_wanted: Callable[[Skill], bool]) -> tuple[list[DigestItem], int]:
    """Return the items from the first load of a wanted skill on, and how many there were in all.

    Whenever there are more than `MAX_ITEMS`, only the most valuable half is kept.
    """
    subagent_files = files.subagents_of(timeline.transcript)
    id_prefixes = {path: f"a{number}:" for number, path in enumerate(subagent_files, 1)}
    items: list[DigestItem] = []
    total = 0
    items_since_trouble = AFTERMATH
    for run_event, remoteness in _select_from_session(timeline, is_wanted):
        if item := digest_items.make_item(run_event, items_since_trouble < AFTERMATH):
            item.id = f"{id_prefixes.get(run_event.context.file, '')}{run_event.line}"
            item.number = total
            item.worth = item.interest - remoteness
            if item.interest is Interest.TROUBLE and item.outcome:
                items_since_trouble = 0
            else:
                items_since_trouble += 1
            items.append(item)
            total += 1
        if len(items) > MAX_ITEMS:
            best = sorted(items, key=lambda item: -item.worth)[: MAX_ITEMS // 2]
            items = sorted(best, key=lambda item: item.number)
    return items, total


def fit(items: Sequence[DigestItem], room: int) -> list[DigestItem]:
    """Shorten and drop items until they fit in `room` bytes, and return the items that remain.

    An item is shortened well before others of its worth are dropped. Among equals, the later items
    go first.
    """
    sizes = {item: len(item.words.encode()) for item in items}
    total = sum(sizes.values())
    # Each cut is the worth that it gives up, whether it drops the item, and the item.
    cuts = [(item.worth - 1, False, item) for item in items]
    cuts += [(item.worth, True, item) for item in items]
    cuts.sort(key=lambda cut: (cut[0], cut[1], -cut[2].number))
    for worth, is_a_drop, item in cuts:
        has_cut_enough = total <= USUAL_BYTES or worth >= Interest.STEP
        if has_cut_enough and total + GAP_BYTES * len(sizes) <= room:
            break
        total -= sizes.pop(item)
        if not is_a_drop:
            item.shorten()
            sizes[item] = len(item.words.encode())
            total += sizes[item]
    return [item for item in items if item in sizes]


def _select_from_session(
    timeline: Timeline, is_wanted: Callable[[Skill], bool]
) -> Iterator[tuple[RunEvent, int]]:
    """Yield the wanted skills' events from all of a session's files, each with its remoteness.

    A skill that ran only in subagents gets the user's prompts from just before and after each one.
    """
    # These are the main session's skipped events. Its file is read before the subagents' files.
    skipped: deque[RunEvent] = deque(maxlen=MAX_ITEMS)
    yielded_prompts: set[RunEvent] = set()
    for file, run_events in groupby(timeline, lambda run_event: run_event.context.file):
        if file == timeline.transcript:
            yield from _select_from_file(run_events, is_wanted, skipped)
            continue
        selected = _select_from_file(run_events, is_wanted, deque(maxlen=LEAD_IN))
        first = next(selected, None)
        if first is None:
            continue
        started_at = first[0].event.timestamp
        prompts = [run_event for run_event in skipped if type(run_event.event) is Prompt]
        position = sum(prompt.event.timestamp <= started_at for prompt in prompts)
        if position > 0 and prompts[position - 1] not in yielded_prompts:
            yielded_prompts.add(prompts[position - 1])
            yield prompts[position - 1], 0
        yield first
        yield from selected
        if position < len(prompts) and prompts[position] not in yielded_prompts:
            yielded_prompts.add(prompts[position])
            yield prompts[position], 1


def _select_from_file(
    run_events: Iterable[RunEvent], is_wanted: Callable[[Skill], bool], skipped: deque[RunEvent]
) -> Iterator[tuple[RunEvent, int]]:
    """Yield the wanted skills' events from one transcript file, each with its remoteness.

    Remoteness is how many requests the user has made since the skill's task. While no wanted skill
    is loaded, the user's words and skill calls collect in `skipped`, to serve as a lead-in.
    """
    requests = 0
    for run_event in run_events:
        context = run_event.context
        is_current = bool(context.source) and is_wanted(context.skill)
        is_followed = any(is_wanted(match.loaded_file.run.skill) for match in run_event.matches)
        if run_event.instructions and is_wanted(run_event.instructions.skill):
            is_followed = True  # they hold for every task of the session
        is_relevant = (
            is_current
            or is_followed
            or any(is_wanted(file.run.skill) for file in context.loaded_files)
        )
        if not is_relevant:
            if run_event.is_the_users or run_event.call.skill:
                run_event.next = None  # The link would keep every later event in memory.
                skipped.append(run_event)
            continue
        if skipped:
            for lead_in in list(skipped)[-LEAD_IN:]:
                yield lead_in, 0
            skipped.clear()
        is_in_task = is_followed or (is_current and run_event.distance < math.inf)
        requests = 0 if is_in_task else max(requests, 1)
        remoteness = MAX_REMOTENESS if run_event.is_copy else min(requests, MAX_REMOTENESS)
        yield run_event, remoteness
        if type(run_event.event) in (Prompt, SlashCommand):
            requests += 1
