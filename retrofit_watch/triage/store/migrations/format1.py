"""Format 1, of release 1.0: the TUI's `decisions.json`, and a file of cards for each entry."""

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
    """Add its documents. Returns the files that can go, and a message for each that must stay."""
    decisions, evidence = (os.path.join(folder, name) for name in ("decisions.json", "evidence"))
    by_file = {os.path.join(evidence, _file_of(each)): each for each in entries}
    spent, faults, identifier = [], [], SkillIdentifier()
    for path in filter(os.path.exists, (decisions, *paths.children(evidence))):
        try:
            saved = jsonl.parse(disk.read_bytes(path)) or {}
            if path.endswith(".tmp"):  # a write that was never finished
                pass
            elif saved["format"] != 1:
                raise ValueError(saved["format"])
            elif path == decisions:
                found = list(_decisions(saved, disk.modified(path)))
                keyed[:0] = [e for e in found if e.decision["id"] not in documents["decisions"]]
            else:
                _add_cards(saved, by_file.get(path), disk.modified(path), identifier, documents)
            spent.append(path)
        except OSError as error:
            faults.append(disk.explain(error))
        except codec.MALFORMED:
            faults.append(f"{path}: damaged, or not in format 1")
    return [*spent, evidence, decisions + ".lock", os.path.join(folder, "scanned.json")], faults


def _file_of(entry: Entry) -> str:
    return hashlib.sha256(entry.id.encode("utf-8", "surrogatepass")).hexdigest()[:32] + ".json"


def _decisions(saved: Json, written: float) -> Iterator[KeyedDecision]:
    def made(name: str, at: float, **fields: object) -> Json:
        id_ = f"format 1 {name}"
        document = {"id": id_, "act": id_, "at": at, "last_seen": 0, "records": [], **fields}
        return dict(codec.encode(codec.decode(Decision, document)))

    for key, mute in saved["muted"].items():
        decision = made(f"mute {key}", written, role="mute")
        yield KeyedDecision(decision, key, None, str(mute["skill"]), str(mute["title"]))
    for key, lesson in saved["lessons"].items():
        fields = {"last_seen": lesson["last_seen"], "outcome": "lessons"}
        yield KeyedDecision(made(f"lesson {key}", lesson["ts"], **fields), key)
    for entry, outcomes in saved["decided"].items():
        for key, outcome in outcomes.items():
            at = saved["lessons"].get(key, {}).get("ts", written)
            yield KeyedDecision(
                made(f"{entry} {key}", at, outcome=outcome), key, entry.rpartition(":")[0]
            )


def _add_cards(
    saved: Json,
    entry: Entry | None,
    written: float,
    identifier: SkillIdentifier,
    documents: dict[str, dict[str, Json]],
) -> None:
    """Each keeps its old `key` for the decisions to find it by."""
    id_ = entry.session if entry else files.session_of(saved["transcript"])
    at, cards = (entry and entry.ts) or written, []
    for point in saved["points"]:
        source = _source_of(point)
        skill = documents["sources"].setdefault(source.key, vars(identifier.identify(source)))
        place = f"{id_}/{files.name_of(point['file'], saved['transcript'])}:{point['line']}"
        blame = point["blame"] and {**point["blame"], "file": SKILL_FILE}
        point.update(
            record=point["identity"] or place,
            at=at,
            symptom=point["pattern"],
            owner=source.key,
            source=source.key,
            reason="step" if blame else "noise" if point["noise"] else "own_task",
            blame=blame,
            probable_fix=None,
        )
        cards.append(format2.card(id_, skill, {"point": point, "version": None, "spot": None}, {}))
        cards[-1].update(is_orphan=True, key=point["pattern"])
        codec.decode(Card, cards[-1])
    fresh = {name: saved[name] for name in ("transcript", "branch", "skipped_lines")}
    fresh.update(id=id_, data_dirs=[saved["data_dir"]], cards=[])
    session = documents["sessions"].setdefault(id_, fresh)
    known = {each["record"]: each for each in session["cards"]}
    for card in cards:
        known.setdefault(card["record"], card)["key"] = card["key"]
    session.update(cards=list(known.values()), rules=0)


def _source_of(point: Json) -> Source:
    name = point["skill"] or ""
    if point["skill_folder"]:
        return Source.of_skill(point["skill_folder"])
    return Source.of_kit(name[4:]) if name.startswith("kit ") else Source.of_plugin_command(name)
