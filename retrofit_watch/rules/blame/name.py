"""A tool, an agent type or a skill that the skill names is not there, or turned the call down."""

from __future__ import annotations

from retrofit_watch.rules.blame import parameter
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import step_matching
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.failures import Cause


def find(complaint: Diagnosis) -> StepMatch | None:
    call = complaint.call
    name = call.agent_type or call.skill or call.tool
    is_special = name != call.tool or name.startswith("mcp__")
    is_missing = complaint.cause is Cause.NOT_FOUND and complaint.mentions(name)
    is_refused = is_special and (complaint.was_turned_down or complaint.cause is Cause.USAGE)
    if call.command or not (is_missing or is_refused) or parameter.refused_in(complaint):
        return None
    context = complaint.run_event.context
    match = step_matching.of_name(context.files_in_context, name)
    # The client spells a plugin's agents and skills `plugin:name`, so this was one of its own.
    if is_missing and context.skill.plugin and name.startswith(f"{context.skill.plugin[1]}:"):
        return match or next(
            (StepMatch(Reason.NAME, loaded_file) for loaded_file in context.own_files), None
        )
    return match
