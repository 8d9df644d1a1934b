"""Matches each skill text that a session loaded to a stored version, or stores a new version."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from retrofit_watch.runs.card import Blame, Card
from retrofit_watch.runs.session import LineCoverage, Run, Session, Version, merge_runs
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.store.store import Store


class _StoredVersion(NamedTuple):
    """The stored version that a loaded text matched."""

    id: str  # empty if no text was recorded
    moved: dict[int, int] | None = None  # each loaded line's stored index; None if the same

    def map_lines(self, lines: Iterable[int]) -> frozenset[int]:
        """Return the stored indexes of these loaded lines, leaving out the lines that have none."""
        if self.moved is None:
            return frozenset(lines)
        return frozenset(self.moved[line] for line in lines if line in self.moved)


def store_versions(store: Store, reading: SessionReading) -> Session:
    """Store a reading's new versions, and return its session naming stored versions only."""
    matches: dict[tuple[Skill, str], _StoredVersion] = {}

    def find_stored(skill: Skill, version_id: str) -> _StoredVersion:
        if (skill, version_id) not in matches:
            loaded = reading.versions.get(version_id)
            match = _find_or_store(store, skill, loaded) if loaded else _StoredVersion("")
            matches[skill, version_id] = match
        return matches[skill, version_id]

    def convert_coverage(skill: Skill, coverage: LineCoverage) -> LineCoverage:
        stored = find_stored(skill, coverage.version)
        return LineCoverage(
            stored.id,
            reached=stored.map_lines(coverage.reached),
            failed=stored.map_lines(coverage.failed),
            unproven=stored.map_lines(coverage.unproven),
        )

    def convert_run(run: Run) -> Run:
        passages = tuple(convert_coverage(run.skill, coverage) for coverage in run.passages)
        return replace(run, version=find_stored(run.skill, run.version).id, passages=passages)

    def convert_blame(skill: Skill, blame: Blame) -> Blame:
        stored = find_stored(skill, blame.version)
        file = _normalize_file_name(skill, blame.file)
        lines = stored.map_lines([blame.index])
        if not lines:
            return replace(blame, file=file, version="")
        [index] = lines
        return replace(blame, file=file, version=stored.id, index=index)

    def convert_card(card: Card) -> Card:
        blame = convert_blame(card.skill, card.blame) if card.blame else None
        return replace(card, version=find_stored(card.skill, card.version).id, blame=blame)

    session = reading.session
    cards = tuple(map(convert_card, session.cards))
    requests = tuple(map(convert_card, session.requests))
    runs = merge_runs(map(convert_run, session.runs))
    return replace(session, runs=runs, cards=cards, requests=requests)


def _find_or_store(store: Store, skill: Skill, loaded: Version) -> _StoredVersion:
    """Find the stored version that a loaded text is a load of, or store the text as a new one.

    Two loads of one version differ by what the client substituted in each.
    """
    file = _normalize_file_name(skill, loaded.file)
    new = Version.from_content(skill.id, file, loaded.wording, loaded.is_whole)
    if new.id not in store.versions:
        for known in reversed(store.versions.values()):
            if (known.skill, known.file, known.is_whole) == (new.skill, new.file, new.is_whole):
                lines = new.wording.align_lines(known.wording)
                if lines is not None:
                    return _StoredVersion(known.id, lines)
        store.versions.put(new.id, new)
    return _StoredVersion(new.id)


def _normalize_file_name(skill: Skill, name: str) -> str:
    """Return the name under which a skill's file is stored.

    A command's or an agent's file gets a fixed name, as another checkout can call it otherwise.
    """
    return skill.entry if skill.is_one_file else name
