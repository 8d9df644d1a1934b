"""A parcel is foreign: every text is masked again, every number checked, and no path left usable.

A value of the wrong type or range raises `TypeError`, `ValueError` or `KeyError`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from retrofit_watch.evidence import RULES, keeping
from retrofit_watch.evidence.model import Blame, Pass, Point, Trace
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills import loaded
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.triage.model import Passage, Reading, Run, Sighting
from retrofit_watch.triage.transfer.parcel import Parcel

MAX_TEXT = 4000
LAST_MOMENT = 2**32


def cleaned(parcel: Parcel) -> Parcel:
    texts = {_count(number): _trace(each) for number, each in parcel.texts.items()}
    readings = {each.session: _reading(each, texts) for each in parcel.readings}
    entries = [_entry(e, readings[e.session]) for e in parcel.entries if e.session in readings]
    return Parcel(list(readings.values()), texts, entries)


def source_for(skill: Skill) -> Source:
    """Relative, which marks it as no folder of this machine."""
    if skill.id.startswith("kit:"):
        return Source(skill.id)
    return Source(
        f"skill:imported/{_digest(skill.id)}/{paths.base_name(skill.name).rpartition(':')[2]}"
    )


def _reading(given: Reading, texts: Mapping[int, Trace]) -> Reading:
    session = _line(given.session)
    session = session if paths.is_plain_name(session) else _digest(given.session)
    runs = [_run(each, session, texts) for each in given.runs]
    cards = [_sighting(each, session, given, texts) for each in given.sightings]
    # A log's file has the time of its download, so the run's own times count where it has any.
    written = max((*(run.at for run in runs), *(each.point.at for each in cards)), default=0)
    return Reading(
        *(session, "", {"": (0, int(written * 1e9))}, RULES, [], [], _line(given.branch)),
        job=replace(given.job, has_exited=True),
        cwd=_line(given.cwd, 1000),
        origin=_line(given.origin),
        taught=list(map(_line, given.taught)),
        tallies=list(map(_tally, given.tallies)),
        runs=runs,
        sightings=cards,
    )


def _run(run: Run, session: str, texts: Mapping[int, Trace]) -> Run:
    skill = _skill(run.skill)
    passages = tuple(
        Passage(_among(version, texts), tuple(map(_count, reached)), tuple(map(_count, failed)))
        for version, reached, failed in run.passages
    )
    version = None if run.version is None else _among(run.version, texts)
    return Run(
        session,
        skill,
        source_for(skill),
        version,
        _moment(run.at),
        _line(run.record),
        run.is_failing,
        passages,
    )


def _sighting(each: Sighting, session: str, given: Reading, texts: Mapping[int, Trace]) -> Sighting:
    point = _point(each.point, given.transcript)
    is_outdated = _count(given.rules) < RULES
    version = None if each.version is None else _among(each.version, texts)
    spot = None if each.spot is None else (_among(each.spot[0], texts), _count(each.spot[1]))
    point = keeping.without_prose(keeping.redone(point) if is_outdated else point)
    return Sighting(session, _skill(each.skill), version, "", point, False, is_outdated, spot)


def _point(point: Point, transcript: str) -> Point:
    def passed(each: Pass | None) -> Pass | None:
        return each and Pass(_count(each.line), _text(each.input), each.how)

    blame = point.blame
    if blame:
        text, file = _text(blame.text), _name(blame.file)
        values = tuple(value for value in map(_text, blame.values) if value and value in text)
        blame = Blame(file, None, text, _count(blame.position), values, file)
    return replace(
        point,
        file="" if point.file == transcript else paths.base_name(_line(point.file, 1000)),
        line=_count(point.line),
        skill=_line(point.skill or "") or None,
        tool=_line(point.tool or "") or None,
        input=_text(point.input or "") or None,
        text=_text(point.text),
        noise=point.noise is True,
        copied=point.copied is True,
        passed_later=passed(point.passed_later),
        probable_fix=passed(point.probable_fix),
        blame=blame,
        at=_moment(point.at),
        summary=_line(point.summary),
        record=_line(point.record),
        symptom=_line(point.symptom),
        phrase=_line(point.phrase),
    )


def _trace(trace: Trace) -> Trace:
    text = loaded.masked(_string(trace.wording.text))
    wording = Wording.of(text, map(_text, trace.wording.values[:100]))
    return Trace(_name(trace.file), wording, trace.is_whole is True)


def _skill(skill: Skill) -> Skill:
    id_, name = _line(skill.id, 1000), _line(skill.name)
    kind, _, place = id_.partition(":")
    is_plain = paths.is_plain_name(place) if kind == "kit" else ".." not in paths.parts(place)
    if not (kind in ("repo", "plugin", "kit", "path") and is_plain):
        id_ = f"path:{_digest(id_)}"
    return Skill(id_, name or "skill", _line(skill.home))


def _entry(given: Entry, reading: Reading) -> Entry:
    _, _, number = given.id.rpartition(":")
    at = _moment(given.ts)
    entry = Entry.create(
        session=reading.session,
        transcript="",
        cwd="",
        phase=_line(given.phase) or None,
        tallies=list(map(_tally, given.skills)),
        now=at,
    )
    id_ = (
        f"{reading.session}:{number}"
        if number.isascii() and number.isdecimal() and len(number) < 20
        else entry.id
    )
    return Entry({**entry.record, "id": id_, "imported_from": reading.origin})


def _tally(tally: Tally) -> Tally:
    watch = tally.watch
    return Tally(
        Watch(_line(watch.mode), _line(watch.label), _line(watch.arg), None),
        tally.work,
        tally.friction,
    )


def _name(file: object) -> str:
    """A file's, within its skill's folder."""
    name = _line(file, 1000)
    parts = paths.parts(name)
    is_inside = ".." not in parts and not name.startswith(("/", "\\", "~")) and ":" not in name
    return "/".join(parts) if parts and is_inside else f"elsewhere-{_digest(name)}"


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return value


def _text(value: object) -> str:
    return safe(_string(value), MAX_TEXT)


def _line(value: object, limit: int = 200) -> str:
    return safe_line(_string(value), limit)


def _count(value: object) -> int:
    if type(value) is not int or not 0 <= value < 1 << 31:
        raise ValueError("not a count")
    return value


def _among(version: object, texts: Mapping[int, Trace]) -> int:
    if _count(version) not in texts:
        raise KeyError(version)
    return _count(version)


def _moment(value: object) -> float:
    if not (isinstance(value, (int, float)) and 0 <= value < LAST_MOMENT):
        raise ValueError("not a time")
    return float(value)


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:12]
