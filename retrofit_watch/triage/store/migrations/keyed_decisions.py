"""Ties old decisions to records, by which a decision finds its pattern today.

Format 1 named a decision's pattern by a key, and format 2 kept those keys.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from retrofit_watch import queue
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.skills import files, location
from retrofit_watch.skills.identity import SkillIdentifier
from retrofit_watch.skills.source import Source
from retrofit_watch.system import paths
from retrofit_watch.system.jsonl import Json


class KeyedDecision(NamedTuple):
    """A decision from format 1, which names its pattern by a key."""

    decision: Json
    key: str
    session: str | None = None  # the entry's session, if the decision was on one entry only
    skill: str = ""  # the skill's name, for a mute
    title: str = ""  # the pattern's title, for a mute


def read_entries(data_dirs: list[str] | None) -> list[Entry]:
    """Read all the pending and finished entries of the data directories."""
    return queue.read(paths.data_dirs(data_dirs)).entries


def attach(
    keyed_decisions: list[KeyedDecision],
    entries: list[Entry],
    documents: dict[str, dict[str, Json]],
) -> None:
    """Add each keyed decision to `documents`, tied to the records of the cards with its key."""
    cards_by_key: dict[str, list[Json]] = {}
    for session in documents["sessions"].values():
        for card in session["cards"]:
            cards_by_key.setdefault(card.pop("key", ""), []).append(card)
    pending_sessions = {entry.session for entry in entries if not entry.done_ts}

    for keyed in keyed_decisions:
        decision = keyed.decision
        documents["decisions"][decision["id"]] = decision
        candidates = [(card["session"], card["record"]) for card in cards_by_key.get(keyed.key, ())]
        candidates += [(record["session"], record["id"]) for record in decision["records"]]
        records = {
            (session_id, record_id)
            for session_id, record_id in candidates
            if session_id and keyed.session in (None, session_id)
        }
        if keyed.session is None and decision["role"] != "mute":
            # A lesson did not decide the entries that are still pending.
            records = {
                (session_id, record_id)
                for session_id, record_id in records
                if session_id not in pending_sessions
            }
        if keyed.session is None and not records:
            stand_ins = list(_make_stand_in_cards(keyed, entries, documents["sources"]))
            nameless_session = documents["sessions"].setdefault(
                "", {"id": "", "transcript": "", "cards": []}
            )
            nameless_session["cards"] += stand_ins
            nameless_session["rules"] = 0
            records = {("", card["record"]) for card in stand_ins}
        decision["records"] = [
            {"session": session_id, "id": record_id} for session_id, record_id in sorted(records)
        ]


def _make_stand_in_cards(
    keyed: KeyedDecision, entries: list[Entry], skills_by_source: dict[str, Json]
) -> Iterator[Json]:
    """Yield a card of no session for each skill that a decision with no cards left may be about.

    It takes the place of the cards that were pruned, and later cards join its pattern. An unblamed
    pattern's key is its cards' fingerprint, and a blamed pattern's key is made from its line.
    """
    decision = keyed.decision
    identifier = SkillIdentifier()
    sources = _guess_decision_sources(keyed, entries, skills_by_source)
    if not sources:
        sources = [Source.for_skill(keyed.skill or "skill")]
    skills = {}
    for source in sources:
        skill = skills_by_source.setdefault(source.key, vars(identifier.identify(source)))
        skills[skill["id"]] = source, skill
    for number, (source, skill) in enumerate(skills.values()):
        yield {
            "session": "",
            "file": "",
            "version": "",
            "text": "",
            "owner": source.key,
            "source": source.key,
            "record": f"{decision['id']} {number}",
            "line": 0,
            "at": decision["last_seen"] or decision["at"],
            "skill": skill,
            "finder": "rules",
            "kind": "tool_error",
            "cause": "other",
            "reason": "own_task",
            "summary": keyed.title or "a lesson whose evidence is gone",
            "fingerprint": keyed.key,
            "blame": _find_blame(keyed.key, source),
        }


def _guess_decision_sources(
    keyed: KeyedDecision, entries: list[Entry], skills_by_source: dict[str, Json]
) -> list[Source]:
    """List the sources of the skills that a keyed decision may be about."""
    if keyed.skill:
        sources = [
            Source.from_key(source_key)
            for source_key, skill in skills_by_source.items()
            if skill["name"] == keyed.skill
        ]
        for entry in entries:
            sources += [source for source in _find_sources(entry) if source.name == keyed.skill]
        return sources
    if not entries:
        return []
    # A lesson names no skill, so only the entry that it finished says whose it was.
    taught = [entry for entry in entries if entry.outcome is Outcome.LESSONS]
    nearest = min(taught or entries, key=lambda entry: abs(entry.done_ts - keyed.decision["at"]))
    return list(_find_sources(nearest))


def _find_sources(entry: Entry) -> Iterator[Source]:
    """Yield the source of each skill that an entry names: on disk, or else by its name alone."""
    for watch in entry.watches:
        if watch.mode == "kit":
            yield Source.for_kit(watch.arg)
            continue
        name = watch.label.partition(" (")[2].removesuffix(")") or watch.arg
        typed_name = f"{watch.arg}:{name}" if watch.mode == "full" else name
        candidates = location.candidate_sources(typed_name, watch.repo or entry.cwd)
        existing = (source for source in candidates if files.source_exists(source))
        yield next(existing, Source.for_skill(name))


def _find_blame(key: str, source: Source) -> Json | None:
    """Find the line of today's entry file that an old key was made from, and return its blame."""
    path = source.entry_path
    for index, line in enumerate(files.read_body(path).split("\n")):
        traits = f"{source.name}\nblamed\n{' '.join(line.split())}".encode("utf-8", "replace")
        if hashlib.sha256(traits).hexdigest().startswith(key):
            return {
                "file": source.entry,
                "path": path,
                "text": line.strip(),
                "version": "",
                "index": index,
            }
    return None
