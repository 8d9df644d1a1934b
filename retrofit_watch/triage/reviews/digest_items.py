"""Formats one event for the digest, and rates how much room the event deserves."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from retrofit_watch.rules.failures import error_line
from retrofit_watch.runs import call_inputs, loaded_files
from retrofit_watch.runs.card import MAX_TEXT
from retrofit_watch.runs.run_events import NO_CALL, RunEvent
from retrofit_watch.signals.tracker import TOOL_ERROR
from retrofit_watch.text.masking import clip, safe_line, safe_session_line, safe_session_text
from retrofit_watch.transcript.events import LoadFailure, Reply, SlashCommand, TaskEnd

_SPACES = re.compile(r"[ \t]{2,}")
_BREAKS = re.compile(r" ?\n\s*")


class Interest(IntEnum):
    """How much an event matters to a review, from least to most."""

    LOOK = 0  # a search, or a file that was read or written, with no trouble
    WORK = 1  # any other ordinary call or reply
    STEP = 2  # an event that came from the skill, follows trouble, or is what the user answered
    TROUBLE = 3  # a failure, a skill's load, or the user's words


# The limits in characters for a call's input and for the text: in full, and once shortened.
_SIZES = {
    Interest.LOOK: ((120, 120), (80, 60)),
    Interest.WORK: ((300, 240), (140, 100)),
    Interest.STEP: ((600, 600), (300, 240)),
    Interest.TROUBLE: ((600, 900), (300, 400)),
}


@dataclass(eq=False)
class DigestItem:
    """One event of a digest, with its texts masked."""

    run_event: RunEvent
    interest: Interest
    label: str  # a tool's name, or a word such as "USER" or "SAID"
    input: str
    outcome: str  # the marker before a call's output, such as "FAILED:"
    is_short: bool = False

    # `event_selection.gather` fills in the fields below.
    id: str = ""  # the transcript line, after a prefix such as "a1:" for a subagent
    number: int = 0  # the position among all the gathered events
    worth: int = 0  # the interest, less how remote the event is from the skill's task

    @cached_property
    def words(self) -> str:
        """The event as the digest shows it, with every line but the first indented."""
        full_limits, short_limits = _SIZES[self.interest]
        max_input, max_text = short_limits if self.is_short else full_limits
        if self.run_event.retried_for:  # A runner puts the reason in the middle of its own words.
            max_text = MAX_TEXT
        head = f"{self.id} {self.label} {_condense(self.input, max_input)}".rstrip()
        separator = f"\n{self.outcome} " if self.outcome else " "
        text = _condense(self.run_event.text, max_text)
        return f"{head}{separator}{text}".rstrip().replace("\n", "\n  ")

    @property
    def is_prose(self) -> bool:
        """Whether this is the assistant's prose, of which only a quote may be stored."""
        return self.label == "SAID"

    def shorten(self) -> None:
        """Switch to the shorter limits, and forget the cached `words`."""
        self.is_short = True
        del self.words


def make_item(run_event: RunEvent, follows_trouble: bool) -> DigestItem | None:
    """Make the digest item for an event, or return None for a bookkeeping call that passed."""
    event, call, text = run_event.event, run_event.call, run_event.text
    interest = Interest.TROUBLE
    call_input = ""
    outcome = ""
    if type(event) is SlashCommand:
        label = "USER"
        text = f"/{event.name} {event.args}"
    elif type(event) is Reply:
        label = "SAID"
        ends_turn = not run_event.next or run_event.next.is_the_users
        if ends_turn or follows_trouble or run_event.signal:
            interest = Interest.STEP
        else:
            interest = Interest.WORK
    elif type(event) is LoadFailure:
        label = "LOAD FAILED"
    elif run_event.is_the_users and call is NO_CALL:
        label = "RETRY" if run_event.retried_for else "USER"
    elif call.is_bookkeeping and run_event.has_passed:
        return None
    else:
        label = safe_line(call.tool) or "Call"
        call_input = _format_input(run_event)
        interest, outcome, text = _classify_call(run_event, follows_trouble)
    masked_event = run_event.detached(safe_session_text(text, MAX_TEXT))
    return DigestItem(masked_event, interest, label, call_input, outcome)


def _classify_call(run_event: RunEvent, follows_trouble: bool) -> tuple[Interest, str, str]:
    """Return a call's interest, the marker to put before its output, and the output to show."""
    event, call, text = run_event.event, run_event.call, run_event.text
    if type(event) is TaskEnd:
        interest = Interest.TROUBLE if event.has_failed else Interest.WORK
        return interest, "ENDED:", text
    if run_event.signal == TOOL_ERROR:
        return Interest.TROUBLE, "FAILED:", text
    if call.skill:
        return Interest.TROUBLE, "", ""
    if run_event.is_the_users:
        return Interest.TROUBLE, "->", text
    if call.command and (error := error_line.find(text, call.command)):
        _, (_, max_short_text) = _SIZES[Interest.TROUBLE]
        if error not in clip(text, max_short_text):  # Shortening would cut the error out.
            text = f"{text}\n[…]\n{error}"
        return Interest.TROUBLE, "->", text
    if run_event.reached or follows_trouble or _is_a_skill_edit(run_event):
        interest = Interest.STEP
    elif call.file or call.searches_files:
        interest = Interest.LOOK
    else:
        interest = Interest.WORK
    if call.file:
        return interest, "", ""
    return interest, "->", text or "(nothing)"


def _format_input(run_event: RunEvent) -> str:
    """Return a call's masked input. A file call shows only its path, unless it edits a skill."""
    call = run_event.call
    if call.skill:
        return safe_session_line(f"{call.skill} {call.skill_args}", call_inputs.MAX_CHARS)
    if call.file and not _is_a_skill_edit(run_event):
        return safe_session_line(call_inputs.short_path(call))
    return safe_session_text(
        call.command or call_inputs.format_for_reading(call), call_inputs.MAX_CHARS
    )


def _is_a_skill_edit(run_event: RunEvent) -> bool:
    """Tell whether the event's call writes to a file of a loaded skill."""
    call = run_event.call
    if not call.writes_a_file:
        return False
    return (
        loaded_files.find_skill_holding(run_event.context.loaded_files, call.file, call.cwd)
        is not None
    )


def _condense(text: str, limit: int) -> str:
    """Collapse a text's whitespace, and cut out its middle if it is still over the limit."""
    text = _BREAKS.sub("\n", _SPACES.sub(" ", text.strip()))
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
