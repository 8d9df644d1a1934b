"""Format 2, of release 1.1: `triage.db` with a table for each type, and export version 1."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from retrofit_watch.runs.session import Version
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system.jsonl import Json
from retrofit_watch.triage.store import codec, database
from retrofit_watch.triage.store.migrations.keyed_decisions import KeyedDecision

_DECISION = ("id", "act", "at", "last_seen", "records", "outcome", "role", "note")
_FINISHED = ("entry", "session", "data_dir", "watches", "act", "at", "outcome", "until")
_SAME_IN_A_CARD = ("file", "line", "at", "record", "kind", "cause", "summary", "text", "noise")
_REASONS = {"flag": "step", "departed": "step"}


def read(path: str, documents: dict[str, dict[str, Json]], keyed: list[KeyedDecision]) -> bool:
    """Add its documents. False if it is damaged, and only a part could be read."""
    is_whole = False

    def rows(table: str) -> Iterator[list[Any]]:
        nonlocal is_whole
        try:
            with database.opened(path) as db:
                for row in db.execute(f"SELECT * FROM {table} ORDER BY rowid"):
                    yield [
                        e.decode("utf-8", "surrogatepass") if type(e) is bytes else e for e in row
                    ]
        except database.DamagedStore:
            is_whole = False

    with suppress(database.DamagedStore), database.opened(path) as db:
        is_whole = database.passes_its_check(db)
    store = _Format2Reader(documents, keyed)
    for table in _Format2Reader.TABLES:
        for row in rows(table):
            try:
                getattr(store, table)(*row)
            except codec.MALFORMED:
                is_whole = False
    return is_whole


class _Format2Reader:
    """A method for each table, which takes one row."""

    TABLES = (
        *("skills", "sources", "clones", "versions", "sessions", "runs", "sightings"),
        *("decisions", "finished", "intents", "format1_keys"),
    )

    def __init__(self, documents: dict[str, dict[str, Json]], keyed: list[KeyedDecision]) -> None:
        self._documents: dict[str, dict[str, Any]] = documents
        self._keyed = keyed
        self._skills: dict[str, Json] = {}
        self._versions: dict[int, str] = {}

    def skills(self, id_: str, name: str, home: str) -> None:
        self._skills[id_] = {"id": id_, "name": name, "home": home}

    def sources(self, source: str, skill: str, *_cached: str) -> None:
        if not source.startswith("name:"):
            self._documents["sources"][source] = self._skills[skill]

    def clones(self, folder: str) -> None:
        self._documents["clones"][folder] = True

    def versions(self, number: int, skill: str, file: str, text: str, *rest: Any) -> None:
        values, is_whole, _first_run = rest
        version = Version.of(skill, file, Wording(text, json.loads(values)), bool(is_whole))
        self._versions[number] = version.id
        self._documents["versions"][version.id] = codec.encode(version)

    def sessions(self, id_: str, _revision: int, text: str) -> None:
        facts = json.loads(text)
        written = max((each for _, each in facts["stamps"].values()), default=0) / 1e9
        job = dict(zip(("name", "ending", "has_exited", "was_attended"), facts["job"]))
        own = {"id": id_, "written": written, "job": job, "lacks_prose": facts["lacks_words"]}
        self._documents["sessions"][id_] = {**facts, **own, "runs": [], "cards": []}

    def runs(self, session: str, skill: str, *rest: Any) -> None:
        run = dict(zip(("source", "version", "at", "record", "is_failing", "passages"), rest))
        run.update(session=session, passages=json.loads(run["passages"]))
        document = _run(run, self._skills[skill], self._versions)
        self._documents["sessions"][session]["runs"].append(document)

    def sightings(self, session: str, skill: str, version: int | None, *rest: Any) -> None:
        _folder, is_orphan, is_outdated, *spot, point = rest
        saved = {"version": version, "spot": spot[0] and spot, "point": json.loads(point)}
        document = card(session, self._skills[skill], saved, self._versions)
        document.update(is_orphan=bool(is_orphan), is_outdated=bool(is_outdated))
        self._documents["sessions"][session]["cards"].append(document)

    def decisions(self, *row: Any) -> None:
        self._documents["decisions"][row[0]] = _decision(row)

    def finished(self, *row: Any) -> None:
        self._documents["finished"][row[0]] = _finished(row)

    def intents(self, _id: int, text: str) -> None:
        add, remove, finish, restore = json.loads(text)
        self._documents["intents"][""] = {
            "add": list(map(_decision, add)),
            "remove": list(map(_decision, remove)),
            "finish": list(map(_finished, finish)),
            "restore": list(map(_finished, restore)),
        }

    def format1_keys(self, id_: str, key: str, session: str | None, _versions: str) -> None:
        """A mute with no card left was listed by a made-up one, in a session with no name."""
        listed = self._documents["sessions"].get("", {}).get("cards", [])
        own = next((each for each in listed if each["record"] == id_), None)
        if own:
            listed.remove(own)
        if decision := self._documents["decisions"].pop(id_, None):
            name, title = (own["skill"]["name"], own["summary"]) if own else ("", "")
            self._keyed.append(KeyedDecision(decision, key, session, name, title))


def export(document: Json) -> Json:
    """Version 1, as version 2."""
    skills = {each["id"]: each for each in document["skills"]}
    versions = {each["id"]: str(each["id"]) for each in document["texts"]}
    sessions = [
        {
            **each,
            "id": each["session"],
            "job": {"ending": each["ending"], "was_attended": each["was_attended"]},
            "runs": [_run(run, skills[run["skill"]], versions) for run in each["runs"]],
            "cards": [
                card(each["session"], skills[e["skill"]], e, versions) for e in each["cards"]
            ],
        }
        for each in document["sessions"]
    ]
    texts = [{**e, "id": str(e["id"]), "skill": "", "wording": e} for e in document["texts"]]
    return {**document, "sessions": sessions, "versions": texts, "decisions": [], "finished": []}


def card(session: str, skill: Json, saved: Json, versions: Mapping[int, str]) -> Json:
    point, spot = saved["point"], saved["spot"]
    fix, blame = point["passed_later"] or point["probable_fix"], point["blame"]
    if blame:
        version, index = (
            (versions.get(spot[0], ""), spot[1]) if spot else ("", blame["position"] - 1)
        )
        blame = {**blame, "version": version, "index": index, "line": None}
    return {
        **{name: point[name] for name in (*_SAME_IN_A_CARD, "owner", "source")},
        "session": session,
        "skill": skill,
        "version": versions.get(saved["version"], ""),
        "finder": "rules",
        "reason": _REASONS.get(point["reason"], point["reason"]),
        "fingerprint": point["symptom"],
        "tool": point["tool"] or "",
        "input": point["input"] or "",
        "quote": point["phrase"],
        "blame": blame,
        "fix": fix and {**fix, "is_probable": not point["passed_later"]},
        "is_copy": point["copied"],
    }


def _run(run: Json, skill: Json, versions: Mapping[int, str]) -> Json:
    passages = [
        {"version": versions.get(version, ""), "reached": reached, "failed": failed}
        for version, reached, failed in run["passages"]
    ]
    own = {"version": versions.get(run["version"], ""), "is_failing": bool(run["is_failing"])}
    return {**run, **own, "skill": skill, "passages": passages}


def _decision(row: Any) -> Json:
    records, lessons, retro = map(json.loads, (row[4], row[9], row[10]))
    return {
        **dict(zip(_DECISION, row)),
        "records": [{"session": session, "id": id_} for session, id_ in records],
        "lessons": lessons,
        "retro": retro and {"session": retro[0], "folder": retro[1]},
    }


def _finished(row: Any) -> Json:
    return {**dict(zip(_FINISHED, row)), "watches": json.loads(row[3])}
