"""What moves between machines, and its file: one JSON document, so that a cut cannot go unseen."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from retrofit_watch import Problem
from retrofit_watch.evidence import keeping, serial
from retrofit_watch.evidence.model import Trace
from retrofit_watch.queue.entry import Entry, tally_of
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.transcript.job import Ending, Job
from retrofit_watch.triage.model import Passage, Reading, Run, Sighting

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

FORMAT = "retrofit-watch export"
VERSION = 1
MAX_BYTES = 100 << 20


@dataclass
class Parcel:
    """Its readings' versions are keys of `texts`, and mean nothing in a store."""

    readings: list[Reading] = field(default_factory=list)
    texts: dict[int, Trace] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)


def dump(parcel: Parcel) -> bytes:
    skills = {each.skill: None for reading in parcel.readings for each in reading.runs}
    skills.update({each.skill: None for reading in parcel.readings for each in reading.sightings})
    document = {
        "format": FORMAT,
        "version": VERSION,
        "skills": list(map(vars, skills)),
        "texts": [
            {"id": number, "file": each.file, "is_whole": each.is_whole, **vars(each.wording)}
            for number, each in parcel.texts.items()
        ],
        "sessions": list(map(_session_to_json, parcel.readings)),
        "entries": [each.record for each in parcel.entries],
    }
    return json.dumps(document).encode() + b"\n"


def is_one(start: bytes) -> bool:
    """A tool such as `jq -S` may have moved the key. In a transcript's text it would be escaped."""
    return re.search(rb'"format":\s*"%s"' % FORMAT.encode(), start.replace(b"\0", b"")) is not None


def load(content: bytes) -> Parcel:
    """Only the structure is checked here. `cleaning` checks each value, whatever its source."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise Problem("the export is cut short or damaged") from None
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > VERSION:
        raise Problem(
            f"a newer retrofit-watch wrote this export (format {version}); upgrade to import it"
        )
    if version != VERSION:
        raise ValueError("no version")
    skills = {
        each["id"]: Skill(each["id"], each["name"], each["home"]) for each in document["skills"]
    }
    return Parcel(
        [_reading(each, skills) for each in document["sessions"]],
        {
            each["id"]: Trace(
                each["file"], Wording(each["text"], tuple(each["values"])), each["is_whole"]
            )
            for each in document["texts"]
        },
        [Entry({**each}) for each in document["entries"]],
    )


def _session_to_json(reading: Reading) -> Json:
    """Without the job's name, which is the start of a prompt."""
    job = reading.job
    return {
        **{name: getattr(reading, name) for name in ("session", "origin", "written", "rules")},
        **{name: getattr(reading, name) for name in ("transcript", "cwd", "branch", "taught")},
        "ending": job.ending and job.ending.value,
        "was_attended": job.was_attended,
        "tallies": [each.as_json() for each in reading.tallies],
        "runs": [{**run._asdict(), "skill": run.skill.id} for run in reading.runs],
        "cards": [
            {
                "skill": each.skill.id,
                "version": each.version,
                "spot": each.spot,
                "point": serial.to_json(keeping.without_prose(each.point), private=True),
            }
            for each in reading.sightings
        ],
    }


def _reading(saved: Json, skills: dict[str, Skill]) -> Reading:
    session, stamps = saved["session"], {"": (0, int(saved["written"] * 1e9))}
    return Reading(
        *(session, saved["transcript"], stamps, saved["rules"], [], [], saved["branch"]),
        job=Job(
            "",
            Ending(saved["ending"]) if saved["ending"] else None,
            True,
            saved["was_attended"] is True,
        ),
        cwd=saved["cwd"],
        origin=saved["origin"],
        taught=list(saved["taught"]),
        tallies=list(map(tally_of, saved["tallies"])),
        runs=[
            Run(
                *(session, skills[each["skill"]], Source(each["source"]), each["version"]),
                *(each["at"], each["record"], each["is_failing"] is True),
                tuple(Passage(*passage) for passage in each["passages"]),
            )
            for each in saved["runs"]
        ],
        sightings=[
            Sighting(
                *(session, skills[each["skill"]], each["version"], ""),
                serial.from_json(each["point"]),
                spot=each["spot"],
            )
            for each in saved["cards"]
        ],
    )
