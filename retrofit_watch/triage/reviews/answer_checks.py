"""A model's answer to cards. Nothing of it is taken unless the digest bears it out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count

from retrofit_watch import UserError
from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import Card, CardKind, CardOrigin, Fix, FixKind, Reason
from retrofit_watch.runs.run_events import SkillContext
from retrofit_watch.runs.session import Run
from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.masking import line_from_session
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.reviews import quoted_line
from retrofit_watch.triage.reviews.digest import Digest, KnownPattern
from retrofit_watch.triage.reviews.digest_items import DigestItem

MAX_FINDINGS = 25
MAX_ALSO = 20
MAX_ADVICE = 600


@dataclass
class CheckedAnswer:
    findings: list[Card] = field(default_factory=list)
    dropped: int = 0
    passed: list[Card] = field(default_factory=list)  # an example of each mended pattern that did
    spared: list[str] = field(default_factory=list)  # the cards on a dropped finding's event


def check(
    answer: Json, digest: Digest, known: Sequence[KnownPattern], cards: Sequence[Card], now: float
) -> CheckedAnswer:
    """`cards` are those that the session has so far."""
    given = answer.get("findings")
    if not isinstance(given, list):
        raise UserError('the answer has no list of "findings"')
    checker = _AnswerChecker(digest, {each.id: each for each in digest.offered(known)}, cards, now)
    checked = CheckedAnswer()
    for finding in (each for each in given[:MAX_FINDINGS] if isinstance(each, dict)):
        if card := checker.finding(finding):
            checked.findings.append(card)
        else:
            places = {
                (e.run_event.context.file, e.run_event.line) for e in checker.events_of(finding)
            }
            checked.spared += (each.record for each in cards if (each.file, each.line) in places)
    checked.dropped = len(given) - len(checked.findings)
    mends = (each for each in jsonl.sequence(answer, "mends") if isinstance(each, dict))
    for id_, mend in {jsonl.text(each, "pattern"): each for each in mends}.items():
        pattern, shown = checker.offered.get(id_), checker.events_of(mend)
        if not (pattern and pattern.is_mended):
            continue
        if any(each.same_as == pattern.example.record for each in checked.findings):
            continue
        # That trouble did not happen may show in no event.
        if mend.get("went") == "passed" and (shown or mend.get("event") is None):
            checked.passed.append(pattern.example)
        elif mend.get("went") == "failed" and shown:
            checked.findings.append(checker.relapse(pattern.example, shown[0]))
    return checked


@dataclass(frozen=True)
class _AnswerChecker:
    digest: Digest
    offered: dict[str, KnownPattern]
    cards: Sequence[Card]
    now: float
    records: set[str] = field(default_factory=set)  # of the findings so far

    def finding(self, given: Json) -> Card | None:
        name, runs = jsonl.text(given, "skill").strip(), self.digest.runs
        run = runs.get(name) or runs.get(name.lstrip("/").rpartition(":")[2])
        quote = quoted_line.flat(jsonl.text(given, "quote"))
        shown = (each for each in self.events_of(given) if quote in quoted_line.flat(each.words))
        if not (run and quote and (item := next(shown, None))):
            return None
        known = self.offered.get(jsonl.text(given, "same_as"))
        same = known.example if known and known.example.skill == run.skill else None
        return self._card(item, run, {**given, "quote": quote}, same)

    def events_of(self, given: Json) -> list[DigestItem]:
        return self._at(given.get("event"))

    def relapse(self, example: Card, item: DigestItem) -> Card:
        """The mend did not hold, says the answer, but it has no finding for that."""
        run = next(each for each in self.digest.runs.values() if each.skill == example.skill)
        given = {"summary": example.summary, "advice": example.advice, "sure": example.is_tied}
        return self._card(item, run, given, example)

    def _card(self, item: DigestItem, run: Run, given: Json, same: Card | None) -> Card:
        quote, in_sight = jsonl.text(given, "quote"), item.run_event.context.files_in_context
        files_in_context = sorted(
            self.digest.pages_of(run.skill), key=lambda each: each not in in_sight
        )
        run = files_in_context[0].run if files_in_context else run
        was = item.run_event.context
        context = SkillContext(
            was.session, was.file, run.source, run.skill, tuple(files_in_context)
        )
        run_event = replace(item.run_event, context=context)
        reason = Reason.SURE if given.get("sure") is True else Reason.UNSURE
        card = run_event.card(
            CardKind.REVIEW,
            Cause.REVIEW,
            quote if item.is_prose else run_event.text,
            quoted_line.find(jsonl.text(given, "blame"), files_in_context, run_event, reason)
            or reason,
            jsonl.text(given, "summary").strip() or quote,
            fix=self._fix(item, given.get("fix_event")),
            quote=quote,
            finder=CardOrigin.REVIEW,
        )
        also = (e for id_ in jsonl.sequence(given, "also")[:MAX_ALSO] for e in self._at(id_))
        lines = {each.run_event.line for each in also if each.run_event.context.file == card.file}
        card = replace(
            card,
            advice=line_from_session(jsonl.text(given, "advice"), MAX_ADVICE),
            also=tuple(sorted(lines - {card.line})),
            same_as=same.record if same else "",
            fingerprint=(same or card).fingerprint,
            found_at=self.now,
        )
        return replace(card, record=self._record(card))

    def _record(self, card: Card) -> str:
        """That of a rule's card on the same event, so that the two are one; never twice.

        An earlier finding's is taken over, with its decisions, unless this is another lesson.
        """
        event = card.file, card.line, card.tool, card.skill
        ruled = (each for each in self.cards if not each.is_finding)
        twins = (e.record for e in ruled if (e.file, e.line, e.tool, e.skill) == event)
        first = next(twins, f"{card.record} in {card.skill.name}")
        others = (e for e in self.cards if e.is_finding and not _is_told_again(e, card))
        taken = self.records.union(each.record for each in others)
        record = next(
            e for e in chain([first], (f"{first} {n}" for n in count(2))) if e not in taken
        )
        self.records.add(record)
        return record

    def _fix(self, failed: DigestItem, event: object) -> Fix | None:
        before = failed.run_event
        for item in self._at(event):
            later = item.run_event
            is_later = later.context.file == before.context.file and later.line > before.line
            if is_later and later.call.tool and not later.signal:
                is_same = call_inputs.raw(later.call) == call_inputs.raw(before.call)
                return before.fixed_by(later, FixKind.ON_RETRY if is_same else FixKind.CHANGED)
        return None

    def _at(self, event: object) -> list[DigestItem]:
        return self.digest.at(str(event).strip()) if isinstance(event, (str, int)) else []


def _is_told_again(earlier: Card, card: Card) -> bool:
    if card.same_as == earlier.record or card.fingerprint == earlier.fingerprint:
        return True
    if earlier.blame and card.blame:
        return earlier.blame.text == card.blame.text
    return earlier.quote == card.quote
