"""A tool, an agent type or a skill that the skill names is not there, or turned the call down."""

from __future__ import annotations

from retrofit_watch.rules.blame import parameter
from retrofit_watch.rules.failures.complaint import Complaint
from retrofit_watch.runs import matching
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.matching import Match
from retrofit_watch.transcript.failures import Cause


def find(complaint: Complaint) -> Match | None:
    call = complaint.call
    name = call.agent_type or call.skill or call.tool
    is_special = name != call.tool or name.startswith("mcp__")
    is_missing = complaint.cause is Cause.NOT_FOUND and complaint.mentions(name)
    is_refused = is_special and (complaint.was_turned_down or complaint.cause is Cause.USAGE)
    if call.command or not (is_missing or is_refused) or parameter.refused_in(complaint):
        return None
    scene = complaint.moment.scene
    match = matching.of_name(scene.pages, name)
    # The client spells a plugin's agents and skills `plugin:name`, so this was one of its own.
    if is_missing and scene.skill.plugin and name.startswith(f"{scene.skill.plugin[1]}:"):
        return match or next((Match(Reason.NAME, page) for page in scene.own_pages), None)
    return match
