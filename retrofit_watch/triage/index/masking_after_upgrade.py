"""Masks and sums up what an older release stored, under today's rules, with no transcript."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace

from retrofit_watch.rules import RULES
from retrofit_watch.runs.card import Card, fingerprint
from retrofit_watch.runs.session import Session
from retrofit_watch.skills import loaded_text
from retrofit_watch.skills.versions import Wording
from retrofit_watch.text import withholding
from retrofit_watch.text.masking import hide, mask, one_line, secrets_in, shorten_ids
from retrofit_watch.text.secrets import by_call
from retrofit_watch.transcript.failures import FailedResult
from retrofit_watch.triage.index import stored_cards
from retrofit_watch.triage.store import codec
from retrofit_watch.triage.store.documents import Edit, Lesson
from retrofit_watch.triage.store.store import Store


def is_outdated(session: Session) -> bool:
    """Tell whether today's rules have neither read a session nor redone its cards."""
    return max(session.rules, session.redone_by) < RULES


def redo_session(session: Session) -> Session:
    """Return the session masked and summed up under today's rules, without its transcript."""
    secrets = set(secrets_in(session.job.name))
    withheld_cards = []
    for card in session.cards:
        for text in _texts_of(card):
            secrets.update(secrets_in(text))
        withheld_card, values = _withhold_secrets(card)
        withheld_cards.append(withheld_card)
        secrets.update(values)

    def redact(text: str) -> str:
        return hide(mask(text), secrets)

    def redact_json(encoded: str) -> str:
        return json.dumps(codec.map_strings(json.loads(encoded), redact))

    return replace(
        session,
        cards=tuple(_redo_card(card, redact) for card in withheld_cards),
        requests=tuple(_redo_card(card, redact) for card in session.requests),
        job=replace(session.job, name=shorten_ids(redact(session.job.name))),
        unknown_cards=tuple(map(redact_json, session.unknown_cards)),
        redone_by=RULES,
    )


def redo_all(store: Store) -> None:
    """Mask the stored sessions, versions and decisions again under today's rules.

    After an upgrade, no text may stay as older rules masked it.
    """
    for session in list(store.sessions.values()):
        if is_outdated(session):
            store.sessions.put(session.id, redo_session(session))
    for version in list(store.versions.values()):
        text = loaded_text.mask_skill_text(version.wording.text)
        if text != version.wording.text:
            wording = Wording.from_candidates(text, version.wording.values)
            store.versions.put(version.id, replace(version, wording=wording))
    for decision in list(store.decisions.values()):
        lessons = tuple(_mask_lesson(lesson) for lesson in decision.lessons)
        masked = replace(decision, note=mask(decision.note), lessons=lessons)
        if decision.edit:
            masked = replace(masked, edit=_mask_edit(decision.edit))
        if masked != decision:
            store.decisions.put(decision.id, masked)


def _mask_lesson(lesson: Lesson) -> Lesson:
    """Mask every field of a lesson."""
    return Lesson(**{name: mask(text) for name, text in vars(lesson).items()})


def _mask_edit(edit: Edit) -> Edit:
    """Mask an edit's texts. An edit that turns out to hold a secret can no longer be taken back."""
    encoded = codec.map_strings(codec.encode(replace(edit, written=())), mask)
    masked = codec.decode(Edit, encoded)
    if masked.replacements == edit.replacements:
        return replace(masked, written=edit.written)
    return masked


def _texts_of(card: Card) -> list[str]:
    """List a card's input, its text, and the commands of its fix."""
    return [card.input, card.text, *([card.fix.input, card.fix.remedy] if card.fix else [])]


def _withhold_secrets(card: Card) -> tuple[Card, list[str]]:
    """Return the card without the secret values that its call read or wrote, and those values."""
    text = card.text
    printed: list[str] = []
    if by_call.deals_in_secrets(card.input, card.is_of_a_command):
        text, printed = withholding.withhold_output(card.text, card.input)
    command, written = withholding.withhold_in_command(card.input)
    summary = hide(card.summary, printed)
    quote = hide(card.quote, printed)
    return replace(card, input=command, text=text, summary=summary, quote=quote), printed + written


def _redo_card(stored: Card, mask: Callable[[str], str]) -> Card:
    """Mask a stored card again, and redo its summary and fingerprint if enough text was kept."""
    from retrofit_watch.rules.failures import causes

    def redact(text: str) -> str:
        return shorten_ids(mask(text))

    card = stored_cards.replace_texts(stored, redact, redact(stored.text), redact(stored.summary))
    blame = card.blame
    if blame:
        text = mask(blame.text)
        values = tuple(value for value in blame.values if value in text)
        blame = replace(blame, text=text, values=values)
    card = replace(
        card,
        blame=blame,
        quote=redact(card.quote),
        advice=redact(card.advice),
        failed_part=redact(card.failed_part),
    )
    if card.is_finding:
        return card
    card = replace(card, is_outdated=True)
    if card.text == card.quote:  # too little was kept to diagnose it again
        return card
    cause, summary = card.cause, card.summary
    failure = FailedResult(card.text)
    # Only a command's output is kept whole, and a silent command is named by its input.
    if card.is_of_a_command and failure.status is not None and failure.output.strip():
        cause, summary = causes.diagnose(failure, f"`{one_line(card.input, 80)}`")
        summary = one_line(summary)
    new_fingerprint = fingerprint(card.skill, cause, summary, card.tool, card.input)
    return replace(card, cause=cause, summary=summary, fingerprint=new_fingerprint)
