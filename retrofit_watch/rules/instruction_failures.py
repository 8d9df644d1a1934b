"""Finds a failure that the repo's instructions gave, or that a line in them could have prevented.

Each is a candidate, shown only once enough sessions have met it; see `patterns.of_instructions`.
"""

from __future__ import annotations

import os
import posixpath
from dataclasses import replace

from retrofit_watch.rules.blame import instruction_path, relevance
from retrofit_watch.rules.failures import expected, fixes
from retrofit_watch.rules.failures.diagnosis import Diagnosis, diagnose_error, diagnose_output
from retrofit_watch.runs import skill_task
from retrofit_watch.runs.card import NO_MESSAGE, CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft, FixDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import plugins
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.events import ToolResult
from retrofit_watch.transcript.failures import Cause

# No line of instructions prevents these. Whether a call is allowed is for the settings to say.
_NOT_FOR_A_LINE = (Cause.TOOL_MECHANICS, Cause.TEST_FAILURE, Cause.REFUSED, Cause.BLOCKED)


def find(run_event: RunEvent, of_a_skill: CardDraft | None) -> CardDraft | None:
    """Draft the repo's card for a failed call. `of_a_skill` is what the other rules made of it."""
    if run_event.instructions is None or run_event.is_copy:
        return None
    if of_a_skill and (of_a_skill.is_tied or of_a_skill.reason is Reason.EXPECTED):
        return None
    diagnosis = _diagnose(run_event)
    if diagnosis is None or diagnosis.cause in _NOT_FOR_A_LINE:
        return None
    if diagnosis.was_turned_down and diagnosis.cause is Cause.PERMISSION_DENIED:
        return None
    # The same rules now judge the call with the instructions in the place of a skill.
    in_repo = replace(
        run_event,
        context=run_event.instructions,
        matches=run_event.instruction_matches,
        distance=skill_task.MAX_CALLS,
        kit=None,
    )
    diagnosis = replace(diagnosis, run_event=in_repo)
    fix = fixes.find(diagnosis)
    missing = _missing_path(diagnosis)
    if missing and fix and _leaves_the_repo(missing, fix, diagnosis):
        fix = None  # a path of one machine has no place in a file that the whole team shares
    verdict = _judge_path(diagnosis, missing, run_event) if missing else _judge(diagnosis, fix)
    if verdict is None:
        return None
    why, subject = verdict
    kind = CardKind.TOOL_ERROR if run_event.signal else CardKind.HIDDEN_FAILURE
    text, summary = run_event.text, diagnosis.summary
    return CardDraft(
        in_repo,
        kind,
        diagnosis.cause,
        text,
        why,
        summary,
        fix,
        quote=subject,
        failed_part=diagnosis.failed_part,
    )


def _diagnose(run_event: RunEvent) -> Diagnosis | None:
    """Diagnose a call that failed, whether or not it said so. Return None if it passed."""
    result = run_event.event
    if type(result) is not ToolResult or run_event.is_in_background:
        return None
    if result.failed:
        return diagnose_error(run_event)
    if run_event.call.searches_files and result.found_no_files:
        summary = f"no file is at {run_event.call.searched_place}"
        return Diagnosis(run_event, Cause.NOT_FOUND, summary, result.text)
    return diagnose_output(run_event)


def _missing_path(diagnosis: Diagnosis) -> str:
    """Return the path that the call did not find, relative to the repo; empty if outside it."""
    call = diagnosis.call
    if diagnosis.cause is not Cause.NOT_FOUND or diagnosis.is_missing_program_error:
        return ""
    path = call.searched_place or call.path
    for segment in diagnosis.suspects.values():
        for word in segment.words:
            if shell_words.is_path(word) and diagnosis.mentions(word):
                path = path or word
    if not path or path.startswith(("~", "$")):
        return ""
    absolute = paths.resolve_links(os.path.join(call.cwd, path)) or ""
    return "/".join(plugins.parts_below(absolute, diagnosis.run_event.context.source.path) or ())


def _leaves_the_repo(missing: str, fix: FixDraft, diagnosis: Diagnosis) -> bool:
    """Tell whether a fix found the missing file outside the repo."""
    repo = diagnosis.run_event.context.source.path
    words = [word for each in shell_words.commands(fix.call.command) for word in each.words]
    return any(
        paths.base_name(word) == paths.base_name(missing)
        and (word.startswith("~") or os.path.isabs(word))
        and plugins.parts_below(paths.resolve_links(word) or "", repo) is None
        for word in [fix.call.path, *words]
    )


def _judge_path(
    diagnosis: Diagnosis, missing: str, with_skills: RunEvent
) -> tuple[StepMatch | Reason, str] | None:
    """Return the line that names a missing path, or else that none does, and that path."""
    context = diagnosis.run_event.context
    repo = context.source.path
    if instruction_path.find(missing, with_skills.context.loaded_files, repo):
        return None  # a skill that is loaded gives it
    if stale := instruction_path.find(missing, context.loaded_files, repo):
        is_optional = expected.allows_absence(stale.match) or expected.is_probe(diagnosis)
        return None if is_optional else (stale.match, stale.written)
    # A search that finds nothing is how the agent looks around.
    if diagnosis.call.searches_files or expected.is_probe(diagnosis):
        return None
    folder = posixpath.dirname(missing)
    is_folder_missing = "/" in folder and not os.path.lexists(os.path.join(repo, folder))
    return Reason.MISSING_LINE, folder if is_folder_missing else missing


def _judge(diagnosis: Diagnosis, fix: FixDraft | None) -> tuple[StepMatch | Reason, str] | None:
    """Return the line that gave a failed command, or else that none did, and the failed program."""
    if diagnosis.call.searches_files:
        return None
    why = relevance.judge(diagnosis, fix)
    programs = {paths.base_name(segment.program) for segment in diagnosis.suspects.values()}
    if isinstance(why, StepMatch):
        return (why, "") if why.step else None
    if why is not Reason.OWN_TASK or diagnosis.summary.endswith(NO_MESSAGE):
        return None
    if diagnosis.cause is Cause.BLOCKED_BY_HOOK:  # it is the hook that complains
        return Reason.MISSING_LINE, ""
    if not diagnosis.call.command:
        return Reason.MISSING_LINE, diagnosis.call.tool
    return Reason.MISSING_LINE, min(programs) if len(programs) == 1 else ""
