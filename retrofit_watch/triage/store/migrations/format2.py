"""Reads format 2, of release 1.1: `triage.db` with a table for each type, and export version 1."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from retrofit_watch.runs.session import Version
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system.jsonl import Json
from retrofit_watch.triage.store import codec, database
from retrofit_watch.triage.store.migrations.keyed_decisions import KeyedDecision

_DECISION_COLUMNS = ("id", "act", "at", "last_seen", "records", "outcome", "role", "note")
_FINISHED_COLUMNS = ("entry", "session", "data_dir", "watches", "act", "at", "outcome", "until")
_UNCHANGED_CARD_FIELDS = (
    "file",
    "line",
    "at",
    "record",
    "kind",
    "cause",
    "summary",
    "text",
    "noise",
    "owner",
    "source",
)
_RENAMED_REASONS = {"flag": "step", "departed": "step"}


def read(path: str, documents: dict[str, dict[str, Json]], keyed: list[KeyedDecision]) -> bool:
    """Add the file's content to `documents`, and its decisions from format 1 to `keyed`.

    Return False if the file is damaged, so that only a part of it could be read.
    """
    is_whole = False

    def read_rows(table: str) -> Iterator[list[Any]]:
        """Yield a table's rows, as far as damage allows."""
        nonlocal is_whole
        try:
            with database.opened(path) as db:
                for row in db.execute(f"SELECT * FROM {table} ORDER BY rowid"):
                    yield [
                        cell.decode("utf-8", "surrogatepass") if type(cell) is bytes else cell
                        for cell in row
                    ]
        except database.DamagedStore:
            is_whole = False

    with suppress(database.DamagedStore), database.opened(path) as db:
        is_whole = database.passes_its_check(db)
    for table, add_row in _Format2Reader(documents, keyed).row_handlers.items():
        for row in read_rows(table):
            try:
                add_row(*row)
            except codec.MALFORMED:
                is_whole = False
    return is_whole


class _Format2Reader:
    """Converts the rows of format 2 into documents, with one method for each table."""

    def __init__(self, documents: dict[str, dict[str, Json]], keyed: list[KeyedDecision]) -> None:
        self._documents: dict[str, dict[str, Any]] = documents
        self._keyed = keyed
        self._skills: dict[str, Json] = {}  # each skill's document, by its id
        self._version_ids: dict[int, str] = {}  # each version's new id, by its old number

    @property
    def row_handlers(self) -> dict[str, Callable[..., None]]:
        """The method that takes a row of each table, in the order in which to read the tables."""
        return {
            "skills": self._add_skill,
            "sources": self._add_source,
            "clones": self._add_clone,
            "versions": self._add_version,
            "sessions": self._add_session,
            "runs": self._add_run,
            "sightings": self._add_card,
            "decisions": self._add_decision,
            "finished": self._add_finished_entry,
            "intents": self._add_intent,
            "format1_keys": self._move_to_keyed,
        }

    def _add_skill(self, id_: str, name: str, home: str) -> None:
        self._skills[id_] = {"id": id_, "name": name, "home": home}

    def _add_source(self, source: str, skill: str, *_cached: str) -> None:
        if not source.startswith("name:"):
            self._documents["sources"][source] = self._skills[skill]

    def _add_clone(self, folder: str) -> None:
        self._documents["clones"][folder] = True

    def _add_version(self, number: int, skill: str, file: str, text: str, *rest: Any) -> None:
        values, is_whole, _first_run = rest
        version = Version.from_content(
            skill, file, Wording(text, json.loads(values)), bool(is_whole)
        )
        self._version_ids[number] = version.id
        self._documents["versions"][version.id] = codec.encode(version)

    def _add_session(self, id_: str, _revision: int, text: str) -> None:
        facts = json.loads(text)
        written_ns = max((modified for _, modified in facts["stamps"].values()), default=0)
        self._documents["sessions"][id_] = {
            **facts,
            "id": id_,
            "written": written_ns / 1e9,
            "job": dict(zip(("name", "ending", "has_exited", "was_attended"), facts["job"])),
            "lacks_prose": facts["lacks_words"],
            "runs": [],
            "cards": [],
        }

    def _add_run(self, session: str, skill: str, *rest: Any) -> None:
        run = dict(zip(("source", "version", "at", "record", "is_failing", "passages"), rest))
        run.update(session=session, passages=json.loads(run["passages"]))
        document = _convert_run(run, self._skills[skill], self._version_ids)
        self._documents["sessions"][session]["runs"].append(document)

    def _add_card(self, session: str, skill: str, version: int | None, *rest: Any) -> None:
        _folder, is_orphan, is_outdated, *spot, point = rest
        saved = {"version": version, "spot": spot if spot[0] else None, "point": json.loads(point)}
        document = convert_card(session, self._skills[skill], saved, self._version_ids)
        document.update(is_orphan=bool(is_orphan), is_outdated=bool(is_outdated))
        self._documents["sessions"][session]["cards"].append(document)

    def _add_decision(self, *row: Any) -> None:
        self._documents["decisions"][row[0]] = _convert_decision(row)

    def _add_finished_entry(self, *row: Any) -> None:
        self._documents["finished"][row[0]] = _convert_finished_entry(row)

    def _add_intent(self, _id: int, text: str) -> None:
        add, remove, finish, restore = json.loads(text)
        self._documents["intents"][""] = {
            "add": [_convert_decision(row) for row in add],
            "remove": [_convert_decision(row) for row in remove],
            "finish": [_convert_finished_entry(row) for row in finish],
            "restore": [_convert_finished_entry(row) for row in restore],
        }

    def _move_to_keyed(self, id_: str, key: str, session: str | None, _versions: str) -> None:
        """Move a decision that came from format 1 out of the documents, to the keyed decisions."""
        # A mute with no card left was listed by a made-up card, in a session with no name.
        stand_ins = self._documents["sessions"].get("", {}).get("cards", [])
        stand_in = next((card for card in stand_ins if card["record"] == id_), None)
        if stand_in:
            stand_ins.remove(stand_in)
        if decision := self._documents["decisions"].pop(id_, None):
            name = stand_in["skill"]["name"] if stand_in else ""
            title = stand_in["summary"] if stand_in else ""
            self._keyed.append(KeyedDecision(decision, key, session, name, title))


def upgrade_export(document: Json) -> Json:
    """Convert an export of version 1 to version 2."""
    skills = {skill["id"]: skill for skill in document["skills"]}
    version_ids = {text["id"]: str(text["id"]) for text in document["texts"]}
    sessions = []
    for session in document["sessions"]:
        id_ = session["session"]
        job = {"ending": session["ending"], "was_attended": session["was_attended"]}
        runs = [_convert_run(run, skills[run["skill"]], version_ids) for run in session["runs"]]
        cards = [
            convert_card(id_, skills[card["skill"]], card, version_ids) for card in session["cards"]
        ]
        sessions.append({**session, "id": id_, "job": job, "runs": runs, "cards": cards})
    texts = [
        {**text, "id": str(text["id"]), "skill": "", "wording": text} for text in document["texts"]
    ]
    return {**document, "sessions": sessions, "versions": texts, "decisions": [], "finished": []}


def convert_card(session: str, skill: Json, saved: Json, version_ids: Mapping[int, str]) -> Json:
    """Convert a card of format 2, which is a `point` with its `version` and its blamed `spot`."""
    point = saved["point"]
    spot = saved["spot"]
    fix = point["passed_later"] or point["probable_fix"]
    if fix:
        fix = {**fix, "is_probable": not point["passed_later"]}
    blame = point["blame"]
    if blame:
        version = version_ids.get(spot[0], "") if spot else ""
        index = spot[1] if spot else blame["position"] - 1
        blame = {**blame, "version": version, "index": index, "line": None}
    return {
        **{name: point[name] for name in _UNCHANGED_CARD_FIELDS},
        "session": session,
        "skill": skill,
        "version": version_ids.get(saved["version"], ""),
        "finder": "rules",
        "reason": _RENAMED_REASONS.get(point["reason"], point["reason"]),
        "fingerprint": point["symptom"],
        "tool": point["tool"] or "",
        "input": point["input"] or "",
        "quote": point["phrase"],
        "blame": blame,
        "fix": fix,
        "is_copy": point["copied"],
    }


def _convert_run(run: Json, skill: Json, version_ids: Mapping[int, str]) -> Json:
    """Convert a run of format 2, which knows its versions by their numbers."""
    passages = [
        {"version": version_ids.get(version, ""), "reached": reached, "failed": failed}
        for version, reached, failed in run["passages"]
    ]
    return {
        **run,
        "version": version_ids.get(run["version"], ""),
        "is_failing": bool(run["is_failing"]),
        "skill": skill,
        "passages": passages,
    }


def _convert_decision(row: Any) -> Json:
    """Convert a row of the `decisions` table to a decision's document."""
    records = json.loads(row[4])
    lessons = json.loads(row[9])
    retro = json.loads(row[10])
    if retro:
        retro = {"session": retro[0], "folder": retro[1]}
    return {
        **dict(zip(_DECISION_COLUMNS, row)),
        "records": [{"session": session, "id": id_} for session, id_ in records],
        "lessons": lessons,
        "retro": retro,
    }


def _convert_finished_entry(row: Any) -> Json:
    """Convert a row of the `finished` table to a finished entry's document."""
    return {**dict(zip(_FINISHED_COLUMNS, row)), "watches": json.loads(row[3])}
