"""Blames a skill that names a tool, an agent type or a skill which is missing or refused."""

from __future__ import annotations

from retrofit_watch.rules.blame import parameter
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import step_matching
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.failures import Cause


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Find the step that names the tool, agent type or skill that was missing or turned down."""
    call = diagnosis.call
    name = call.agent_type or call.skill or call.tool
    is_built_in_tool = name == call.tool and not call.is_mcp
    is_missing = diagnosis.cause is Cause.NOT_FOUND and diagnosis.mentions(name)
    is_refused = not is_built_in_tool and (
        diagnosis.was_turned_down or diagnosis.cause is Cause.USAGE
    )
    if call.command or not (is_missing or is_refused):
        return None
    if parameter.find_rejected_parameter(diagnosis):
        return None
    context = diagnosis.run_event.context
    if match := step_matching.match_name(context.loaded_files, name):
        return match
    # Claude Code spells a plugin's agents and skills `plugin:name`.
    plugin = context.skill.plugin
    if is_missing and plugin and name.startswith(f"{plugin[1]}:") and context.own_files:
        return StepMatch(Reason.NAME, context.own_files[0])
    return None
