"""Turns a model's answer into cards, accepting only what the digest bears out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from retrofit_watch import UserError
from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import Card, CardKind, CardOrigin, FixKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft, FixDraft
from retrofit_watch.runs.run_events import SkillContext
from retrofit_watch.runs.session import Run
from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.masking import safe_session_line
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.reviews import quoted_line
from retrofit_watch.triage.reviews.digest import Digest, KnownPattern
from retrofit_watch.triage.reviews.digest_items import DigestItem

MAX_FINDINGS = 25
MAX_ALSO = 20
MAX_ADVICE = 600


@dataclass
class CheckedAnswer:
    """The parts of a model's answer that passed the checks, and what is known of the rest."""

    findings: list[Card] = field(default_factory=list)
    dropped: int = 0  # the number of findings that were not accepted
    # An example of each mended pattern that the run passed.
    passed: list[Card] = field(default_factory=list)
    # The records of the cards that are on the event of a dropped finding.
    spared: list[str] = field(default_factory=list)


def check(
    answer: Json, digest: Digest, known: Sequence[KnownPattern], cards: Sequence[Card], now: float
) -> CheckedAnswer:
    """Check a model's findings and its verdicts on mends against the digest that it read.

    `cards` are the cards that the session has so far.
    """
    findings = answer.get("findings")
    if not isinstance(findings, list):
        raise UserError('the answer has no list of "findings"')
    offered = {pattern.id: pattern for pattern in digest.select_known_patterns(known)}
    checker = _AnswerChecker(digest, offered, cards, now)
    checked = CheckedAnswer()
    for finding in findings[:MAX_FINDINGS]:
        if not isinstance(finding, dict):
            continue
        if card := checker.check_finding(finding):
            checked.findings.append(card)
        else:
            checked.spared += checker.find_records_on_event(finding)
    checked.dropped = len(findings) - len(checked.findings)

    mends = [mend for mend in jsonl.sequence(answer, "mends") if isinstance(mend, dict)]
    mend_by_pattern = {jsonl.text(mend, "pattern"): mend for mend in mends}
    for pattern_id, mend in mend_by_pattern.items():
        pattern = offered.get(pattern_id)
        if not (pattern and pattern.is_mended):
            continue
        if any(card.same_as == pattern.example.record for card in checked.findings):
            continue
        items = checker.find_items(mend.get("event"))
        # A pass need not cite an event, because the absence of trouble may show in none.
        if mend.get("went") == "passed" and (items or mend.get("event") is None):
            checked.passed.append(pattern.example)
        elif mend.get("went") == "failed" and items:
            checked.findings.append(checker.make_relapse_card(pattern.example, items[0]))
    return checked


@dataclass(frozen=True)
class _AnswerChecker:
    """Builds cards from the findings of one answer."""

    digest: Digest
    offered: dict[str, KnownPattern]  # the patterns that the model was shown, by id
    cards: Sequence[Card]  # the cards that the session already has
    now: float
    records: set[str] = field(default_factory=set)  # the records given to findings so far

    def check_finding(self, finding: Json) -> Card | None:
        """Return a finding's card, or None unless the digest has its skill, event and quote."""
        name = jsonl.text(finding, "skill").strip()
        bare_name = name.lstrip("/").rpartition(":")[2]
        run = self.digest.runs.get(name) or self.digest.runs.get(bare_name)
        quote = quoted_line.collapse_whitespace(jsonl.text(finding, "quote"))
        if not (run and quote):
            return None
        known = self.offered.get(jsonl.text(finding, "same_as"))
        same_as = known.example if known and known.example.skill == run.skill else None
        for item in self.find_items(finding.get("event")):
            if quote in quoted_line.collapse_whitespace(item.words):
                return self._make_card(item, run, {**finding, "quote": quote}, same_as)
        return None

    def find_items(self, event_id: object) -> list[DigestItem]:
        """Find the digest's items for an event id from the answer, which may be of any type."""
        if not isinstance(event_id, (str, int)):
            return []
        return self.digest.items_with_id(str(event_id).strip())

    def find_records_on_event(self, finding: Json) -> list[str]:
        """Find the records of the session's cards that are on the event that a finding cites."""
        items = self.find_items(finding.get("event"))
        places = {(item.run_event.context.file, item.run_event.line) for item in items}
        return [card.record for card in self.cards if (card.file, card.line) in places]

    def make_relapse_card(self, example: Card, item: DigestItem) -> Card:
        """Make a card for a mend that the answer calls failed without giving a finding."""
        run = next(run for run in self.digest.runs.values() if run.skill == example.skill)
        finding = {"summary": example.summary, "advice": example.advice, "sure": example.is_tied}
        return self._make_card(item, run, finding, example)

    def _make_card(self, item: DigestItem, run: Run, finding: Json, same_as: Card | None) -> Card:
        """Make the card for a finding on `item`, joining the pattern of `same_as` if given."""
        quote = jsonl.text(finding, "quote")
        original = item.run_event.context
        # The files that were in context at the event come first.
        skill_files = sorted(
            self.digest.files_of_skill(run.skill),
            key=lambda file: file not in original.loaded_files,
        )
        if skill_files:
            run = skill_files[0].run
        context = SkillContext(
            original.session, original.file, run.source, run.skill, tuple(skill_files)
        )
        run_event = replace(item.run_event, context=context)
        reason = Reason.SURE if finding.get("sure") is True else Reason.UNSURE
        blamed_line = quoted_line.find(jsonl.text(finding, "blame"), skill_files, run_event, reason)
        card = CardDraft(
            run_event,
            CardKind.REVIEW,
            Cause.REVIEW,
            quote if item.is_prose else run_event.text,
            blamed_line or reason,
            jsonl.text(finding, "summary").strip() or quote,
            fix=self._find_fix(item, finding.get("fix_event")),
            quote=quote,
            origin=CardOrigin.REVIEW,
        ).finish()
        card = replace(
            card,
            advice=safe_session_line(jsonl.text(finding, "advice"), MAX_ADVICE),
            also=self._find_other_lines(finding, card),
            same_as=same_as.record if same_as else "",
            fingerprint=same_as.fingerprint if same_as else card.fingerprint,
            found_at=self.now,
        )
        return replace(card, record=self._assign_record(card))

    def _find_other_lines(self, finding: Json, card: Card) -> tuple[int, ...]:
        """Find the other lines of the card's transcript that the finding cites under "also"."""
        lines = set()
        for event_id in jsonl.sequence(finding, "also")[:MAX_ALSO]:
            for item in self.find_items(event_id):
                if item.run_event.context.file == card.file:
                    lines.add(item.run_event.line)
        return tuple(sorted(lines - {card.line}))

    def _assign_record(self, card: Card) -> str:
        """Choose and reserve a record for a finding's card, never the same record twice.

        The record of a rule's card on the same event is used, so that the two cards count as one.
        An earlier finding's record is taken over, with its decisions, if the lesson is the same.
        """
        event = (card.file, card.line, card.tool, card.skill)
        base = f"{card.record} in {card.skill.name}"
        for other in self.cards:
            if not other.is_finding and (other.file, other.line, other.tool, other.skill) == event:
                base = other.record
                break
        taken = set(self.records)
        for other in self.cards:
            if other.is_finding and not _is_same_lesson(other, card):
                taken.add(other.record)
        record = base
        number = 2
        while record in taken:
            record = f"{base} {number}"
            number += 1
        self.records.add(record)
        return record

    def _find_fix(self, failed_item: DigestItem, fix_event_id: object) -> FixDraft | None:
        """Return the cited fix, if it is a later call in the same file that had no trouble."""
        failed = failed_item.run_event
        for item in self.find_items(fix_event_id):
            later = item.run_event
            is_later = later.context.file == failed.context.file and later.line > failed.line
            if is_later and later.call.tool and not later.signal:
                is_same = call_inputs.raw_text(later.call) == call_inputs.raw_text(failed.call)
                return FixDraft.between(
                    failed, later, FixKind.ON_RETRY if is_same else FixKind.CHANGED
                )
        return None


def _is_same_lesson(earlier: Card, card: Card) -> bool:
    """Tell whether a new finding repeats an earlier finding."""
    if card.same_as == earlier.record or card.fingerprint == earlier.fingerprint:
        return True
    if earlier.blame and card.blame:
        return earlier.blame.text == card.blame.text
    return earlier.quote == card.quote
