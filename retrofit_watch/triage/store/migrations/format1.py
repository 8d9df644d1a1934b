"""Reads format 1, of release 1.0: the TUI's `decisions.json`, and a file of cards per entry."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import Card
from retrofit_watch.skills.identity import SkillIdentifier
from retrofit_watch.skills.source import SKILL_FILE, Source
from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.system.jsonl import Json
from retrofit_watch.transcript import files
from retrofit_watch.triage.store import codec
from retrofit_watch.triage.store.documents import Decision
from retrofit_watch.triage.store.migrations import format2
from retrofit_watch.triage.store.migrations.keyed_decisions import KeyedDecision


def read(
    folder: str,
    entries: list[Entry],
    documents: dict[str, dict[str, Json]],
    keyed: list[KeyedDecision],
) -> tuple[list[str], list[str]]:
    """Add the folder's cards to `documents`, and its decisions to `keyed`.

    Return the paths that can be removed, and a message for each file that must stay.
    """
    decisions_path = os.path.join(folder, "decisions.json")
    evidence_dir = os.path.join(folder, "evidence")
    entries_by_path = {
        os.path.join(evidence_dir, _name_card_file(entry)): entry for entry in entries
    }
    identifier = SkillIdentifier()
    removable = []
    faults = []
    for path in [decisions_path, *paths.children(evidence_dir)]:
        if not os.path.exists(path):
            continue
        try:
            saved = jsonl.parse(disk.read_bytes(path)) or {}
            if path.endswith(".tmp"):
                pass  # This write was never finished, so the file is only removed.
            elif saved["format"] != 1:
                raise ValueError(saved["format"])
            elif path == decisions_path:
                new_decisions = [
                    converted
                    for converted in _convert_decisions(saved, disk.modified_time(path))
                    if converted.decision["id"] not in documents["decisions"]
                ]
                keyed[:0] = new_decisions  # They go first, so that those of format 2 win.
            else:
                entry = entries_by_path.get(path)
                _add_cards(saved, entry, disk.modified_time(path), identifier, documents)
            removable.append(path)
        except OSError as error:
            faults.append(disk.explain(error))
        except codec.MALFORMED:
            faults.append(f"{path}: damaged, or not in format 1")
    removable += [evidence_dir, decisions_path + ".lock", os.path.join(folder, "scanned.json")]
    return removable, faults


def _name_card_file(entry: Entry) -> str:
    """Return the name of the file in which format 1 kept an entry's cards."""
    return hashlib.sha256(entry.id.encode("utf-8", "surrogatepass")).hexdigest()[:32] + ".json"


def _convert_decisions(saved: Json, written_at: float) -> Iterator[KeyedDecision]:
    """Yield the mutes, lessons and verdicts of `decisions.json` as today's decisions."""
    for key, mute in saved["muted"].items():
        decision = _make_decision(f"mute {key}", written_at, role="mute")
        yield KeyedDecision(decision, key, None, str(mute["skill"]), str(mute["title"]))
    for key, lesson in saved["lessons"].items():
        decision = _make_decision(
            f"lesson {key}", lesson["ts"], last_seen=lesson["last_seen"], outcome="lessons"
        )
        yield KeyedDecision(decision, key)
    for entry_id, outcomes in saved["decided"].items():
        session_id = entry_id.rpartition(":")[0]
        for key, outcome in outcomes.items():
            at = saved["lessons"].get(key, {}).get("ts", written_at)
            decision = _make_decision(f"{entry_id} {key}", at, outcome=outcome)
            yield KeyedDecision(decision, key, session_id)


def _make_decision(name: str, at: float, **fields: object) -> Json:
    """Make a decision's document with no records yet. Decoding checks it and adds the defaults."""
    id_ = f"format 1 {name}"
    document = {"id": id_, "act": id_, "at": at, "last_seen": 0, "records": [], **fields}
    return dict(codec.encode(codec.decode(Decision, document)))


def _add_cards(
    saved: Json,
    entry: Entry | None,
    written_at: float,
    identifier: SkillIdentifier,
    documents: dict[str, dict[str, Json]],
) -> None:
    """Add the cards of one entry's file to their session in `documents`.

    Each card keeps its old `key`, by which the decisions find it.
    """
    session_id = entry.session if entry else files.session_of(saved["transcript"])
    at = entry.ts if entry and entry.ts else written_at
    cards = []
    for point in saved["points"]:
        source = _find_source(point)
        skill = documents["sources"].setdefault(source.key, vars(identifier.identify(source)))
        file = files.name_in_session(point["file"], saved["transcript"])
        place = f"{session_id}/{file}:{point['line']}"
        blame = point["blame"]
        if blame:
            blame = {**blame, "file": SKILL_FILE}
            reason = "step"
        elif point["noise"]:
            reason = "noise"
        else:
            reason = "own_task"
        point.update(
            record=point["identity"] or place,
            at=at,
            symptom=point["pattern"],
            owner=source.key,
            source=source.key,
            reason=reason,
            blame=blame,
            probable_fix=None,
        )
        sighting = {"point": point, "version": None, "spot": None}
        card = format2.convert_card(session_id, skill, sighting, {})
        card.update(is_orphan=True, key=point["pattern"])
        codec.decode(Card, card)  # This raises an error if the card is malformed.
        cards.append(card)

    new_session = {name: saved[name] for name in ("transcript", "branch", "skipped_lines")}
    new_session.update(id=session_id, data_dirs=[saved["data_dir"]], cards=[])
    session = documents["sessions"].setdefault(session_id, new_session)
    by_record = {card["record"]: card for card in session["cards"]}
    for card in cards:
        kept = by_record.setdefault(card["record"], card)
        kept["key"] = card["key"]
    session.update(cards=list(by_record.values()), rules=0)


def _find_source(point: Json) -> Source:
    """Return the skill, kit or plugin command that a card of format 1 belongs to."""
    name = point["skill"] or ""
    if point["skill_folder"]:
        return Source.for_skill(point["skill_folder"])
    if name.startswith("kit "):
        return Source.for_kit(name.removeprefix("kit "))
    return Source.for_plugin_command(name)
