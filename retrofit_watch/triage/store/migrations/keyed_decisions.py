"""Format 1 named a decision's pattern by a key, and format 2 kept those keys. Today, by records."""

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
    decision: Json
    key: str
    session: str | None = None  # if it was on one entry only
    skill: str = ""  # a mute has this name, and the title
    title: str = ""


def entries(data_dirs: list[str] | None) -> list[Entry]:
    return queue.read(paths.data_dirs(data_dirs)).entries


def attach(
    keyed: list[KeyedDecision], listed: list[Entry], documents: dict[str, dict[str, Json]]
) -> None:
    by_key: dict[str, list[Json]] = {}
    for card in (card for each in documents["sessions"].values() for card in each["cards"]):
        by_key.setdefault(card.pop("key", ""), []).append(card)
    pending = {each.session for each in listed if not each.done_ts}
    for each in keyed:
        decision = documents["decisions"][each.decision["id"]] = each.decision
        found = [(card["session"], card["record"]) for card in by_key.get(each.key, ())]
        found += [(record["session"], record["id"]) for record in decision["records"]]
        records = {record for record in found if record[0] and each.session in (None, record[0])}
        if each.session is None and decision["role"] != "mute":  # a lesson decided no other entry
            records = {record for record in records if record[0] not in pending}
        if each.session is None and not records:
            cards = list(_stand_ins(each, listed, documents["sources"]))
            nameless = {"id": "", "transcript": "", "cards": []}
            documents["sessions"].setdefault("", nameless)["cards"] += cards
            documents["sessions"][""]["rules"] = 0
            records = {("", card["record"]) for card in cards}
        decision["records"] = [{"session": session, "id": id_} for session, id_ in sorted(records)]


def _stand_ins(
    keyed: KeyedDecision, listed: list[Entry], sources: dict[str, Json]
) -> Iterator[Json]:
    """A card of no session, in place of those that were pruned. Later ones join its pattern.

    An unblamed pattern's key is its cards' fingerprint, and a blamed one's is made from its line.
    """
    decision, identifier = keyed.decision, SkillIdentifier()
    if keyed.skill:
        known = [Source.from_key(e) for e, skill in sources.items() if skill["name"] == keyed.skill]
        found = known + [e for entry in listed for e in _sources(entry) if e.name == keyed.skill]
    else:  # only the entry that a lesson finished says whose it was
        taught = [each for each in listed if each.outcome is Outcome.LESSONS] or listed
        nearest = sorted(taught, key=lambda each: abs(each.done_ts - decision["at"]))[:1]
        found = [source for entry in nearest for source in _sources(entry)]
    skills = {}
    for source in found or [Source.of_skill(keyed.skill or "skill")]:
        skill = sources.setdefault(source.key, vars(identifier.identify(source)))
        skills[skill["id"]] = source, skill
    for number, (source, skill) in enumerate(skills.values()):
        yield {
            **dict.fromkeys(("session", "file", "version", "text"), ""),
            **dict.fromkeys(("owner", "source"), source.key),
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
            "blame": next(_blames(keyed.key, source), None),
        }


def _sources(entry: Entry) -> Iterator[Source]:
    for watch in entry.watches:
        name = watch.label.partition(" (")[2].removesuffix(")") or watch.arg
        typed = f"{watch.arg}:{name}" if watch.mode == "full" else name
        candidates = location.candidates(typed, watch.repo or entry.cwd)
        found = next(filter(files.is_there, candidates), Source.of_skill(name))
        yield Source.of_kit(watch.arg) if watch.mode == "kit" else found


def _blames(key: str, source: Source) -> Iterator[Json]:
    path = source.entry_path
    for index, line in enumerate(files.body_of(path).split("\n")):
        traits = f"{source.name}\nblamed\n{' '.join(line.split())}".encode("utf-8", "replace")
        if hashlib.sha256(traits).hexdigest().startswith(key):
            yield {
                "file": source.entry,
                "path": path,
                "text": line.strip(),
                "version": "",
                "index": index,
            }
