"""Holds what a rule found, and builds the masked card from it. No other place builds a card.

Masking is slow, and a secret that is given away late in a session must be hidden in its earlier
cards too. So the rules make drafts, and those that will be kept become cards at the session's end.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import (
    MAX_TEXT,
    Blame,
    Card,
    CardKind,
    CardOrigin,
    Fix,
    FixKind,
    Reason,
    Relevance,
    fingerprint,
)
from retrofit_watch.runs.run_events import NO_CALL, RunEvent, SkillContext
from retrofit_watch.runs.session import Run
from retrofit_watch.runs.session_secrets import NO_SECRETS, KnownSecrets
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.text import masking
from retrofit_watch.text.masking import MASK, MAX_MASKED_CHARS
from retrofit_watch.transcript import files, times
from retrofit_watch.transcript.events import ToolCall
from retrofit_watch.transcript.failures import Cause


@dataclass(frozen=True)
class FixDraft:
    """A `Fix` whose call is not yet masked."""

    call: ToolCall
    line: int
    how: FixKind
    is_probable: bool = False
    calls: int = 0
    seconds: float = 0
    remedy: ToolCall | None = None

    @classmethod
    def between(
        cls, failed: RunEvent, passed: RunEvent, how: FixKind, is_probable: bool = False
    ) -> FixDraft:
        """Describe the call that passed, with the calls and the time that it took to get there."""
        seconds = 0.0
        if failed.event.timestamp:
            start = times.to_seconds(failed.event.timestamp) - failed.waited
            end = times.to_seconds(passed.event.timestamp) - passed.waited
            seconds = round(max(0, end - start), 3)
        calls = max(1, passed.calls - failed.calls)
        return cls(passed.call, passed.line, how, is_probable, calls, seconds)

    def finish(self, secrets: KnownSecrets) -> Fix:
        """Build the masked fix."""
        call_input = call_inputs.masked_text(secrets.hide_in_call(self.call))
        remedy = call_inputs.masked_text(secrets.hide_in_call(self.remedy)) if self.remedy else ""
        return Fix(
            self.line, call_input, self.how, self.is_probable, self.calls, self.seconds, remedy
        )


@dataclass(eq=False)
class CardDraft:
    """What a rule or a review found at one event. Its texts are not masked."""

    run_event: RunEvent
    kind: CardKind
    cause: Cause
    text: str
    why: StepMatch | Reason  # the step that is blamed, or else how close the card is to the skill
    # A function makes the summary from the masked text. With no summary, the text serves.
    summary: str | Callable[[str], str] = ""
    fix: FixDraft | None = None
    quote: str = ""
    noise: bool = False
    origin: CardOrigin = CardOrigin.RULES
    failed_part: str = ""

    def __post_init__(self) -> None:
        self.text = masking.keep_ends(self.text)
        has_later_calls = any(each.call is not NO_CALL for each in self.run_event.later)
        self._is_the_last_call = self.run_event.call is not NO_CALL and not has_later_calls
        self.run_event = self.run_event.detached("")

    @property
    def reason(self) -> Reason:
        return self.why if isinstance(self.why, Reason) else self.why.reason

    @property
    def is_tied(self) -> bool:
        return self.reason.relevance is Relevance.TIED

    @property
    def is_far(self) -> bool:
        return self.reason.relevance is Relevance.FAR

    @property
    def place(self) -> tuple[str, int]:
        """The file and the line of its event."""
        return self.run_event.context.file, self.run_event.line

    @property
    def owner(self) -> Run | SkillContext:
        """The run that is blamed, or else what was loaded last. Both have a skill and a source."""
        if isinstance(self.why, StepMatch):
            return self.why.loaded_file.run
        if self.why is Reason.KIT and self.run_event.kit:
            return self.run_event.kit
        return self.run_event.context

    @property
    def record(self) -> str:
        """The id that decisions are tied to. An event with no id goes by its place."""
        run_event, context = self.run_event, self.run_event.context
        if uuid := run_event.event.uuid:
            within = self.kind.value if run_event.call is NO_CALL else run_event.call.id
            return masking.one_line(masking.clean(f"{uuid} {within}"))
        file = files.name_in_session(context.file, context.session.transcript)
        return f"{context.session.id}/{file}:{run_event.line}"

    def finish(self, secrets: KnownSecrets = NO_SECRETS) -> Card:
        """Build the card, with these secrets hidden and every text masked and clipped."""
        run_event, context, owner = self.run_event, self.run_event.context, self.owner
        text = masking.safe_session_text(secrets.hide(self.text), MAX_MASKED_CHARS)
        call, call_input = run_event.call, ""
        if call is not NO_CALL:
            call = secrets.hide_in_call(call)
            call_input = call_inputs.masked_text(call)
        summary = self._masked_summary(text, call, secrets)
        return Card(
            session=context.session.id,
            record=self.record,
            file=context.file,
            line=run_event.line,
            at=times.to_seconds(run_event.event.timestamp) or context.session.touched,
            skill=owner.skill,
            owner=owner.source,
            source=context.counted_for or context.source,
            version=self._version(),
            finder=self.origin,
            kind=self.kind,
            cause=self.cause,
            reason=self.reason,
            summary=summary,
            text=masking.clip(text, MAX_TEXT),
            fingerprint=fingerprint(owner.skill, self.cause, summary, call.tool, call_input),
            tool=masking.safe_line(call.tool),
            input=call_input,
            quote=masking.safe_session_line(secrets.hide(self.quote)),
            # Its words are kept only if masking left them in the call.
            failed_part=self.failed_part if _has_words(call_input, self.failed_part) else "",
            blame=self._blame(secrets),
            fix=self.fix.finish(secrets) if self.fix else None,
            ended_the_run=self._is_the_last_call and self.origin is CardOrigin.RULES,
            noise=self.noise,
            is_copy=run_event.is_copy,
        )

    def _masked_summary(
        self, masked_text: str, hidden_call: ToolCall, secrets: KnownSecrets
    ) -> str:
        """Return the summary on one line, with no secret in it, whole or cut in two."""
        if callable(self.summary):
            return masking.safe_session_line(self.summary(masked_text))
        if not self.summary:
            return masking.one_line(masked_text[:MAX_TEXT])
        summary = self.summary
        if secrets:
            # A summary can quote the call or a line of the text, both of them cut short.
            quoted_call = call_inputs.describe_briefly(self.run_event.call)
            summary = summary.replace(quoted_call, call_inputs.describe_briefly(hidden_call))
            summary = secrets.hide_in_excerpt(summary, masking.clean(self.text))
        line = masking.safe_session_line(summary)
        # A line can be a secret only because of the lines before it, as in a private key.
        is_a_quote = masked_text != self.text and self.summary in self.text
        if is_a_quote and line[:60] not in " ".join(masked_text.split()):
            return MASK
        return line

    def _version(self) -> str:
        """Return the version of the owner's entry file; empty if its text is not known in full."""
        candidates = self.run_event.context.loaded_files
        if isinstance(self.why, StepMatch):
            candidates = (self.why.loaded_file, *candidates)
        for each in candidates:
            if each.run.source == self.owner.source and each.is_entry and each.is_whole:
                return each.version.id
        return ""

    def _blame(self, secrets: KnownSecrets) -> Blame | None:
        """Return the masked line of the skill that is blamed, if one is."""
        match = self.why
        if not (isinstance(match, StepMatch) and match.step):
            return None
        line = secrets.hide(match.step.lines[match.offset])
        return match.loaded_file.blame(match.step.index + match.offset, line)


def _has_words(text: str, words: str) -> bool:
    return all(word in text for word in words.split())
