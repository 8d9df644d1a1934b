"""Blames the step of a skill that gives the command which failed."""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills.steps import Step
from retrofit_watch.skills.templates import HOLE, TemplateFit
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.failures import Cause

# These programs are also English words, so an error that has one need not mean the program.
_PLAIN_WORDS = frozenset(("make", "just", "task"))


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Find the step that gives the failed command, unless the agent's own changes may be at fault.

    The match has no step if the skill is to blame but the line is not known.
    """
    if diagnosis.is_cd_error:
        return None
    if diagnosis.was_turned_down:
        suspects = dict(enumerate(diagnosis.run_event.segments))
        is_read_only = all(map(shell_words.changes_nothing, suspects.values()))
        if diagnosis.cause is Cause.REFUSED and is_read_only:
            return None  # The user wanted to say something, and this call was in the way.
        is_any_suspect_enough = True
    else:
        suspects = diagnosis.suspects
        is_any_suspect_enough = any(
            diagnosis.mentions(base_name(segment.program)) for segment in suspects.values()
        )
    blamed = []
    from_skill = set()  # the indexes of the suspects that the agent took from the skill
    for match in diagnosis.run_event.matches:
        assert match.step
        for index, segment in suspects.items():
            if index not in match.fits:
                continue
            command, fit = match.fits[index]
            if _may_be_agents_fault(fit, diagnosis, match.step, segment):
                continue
            from_skill.add(index)
            if match.is_distinctive or _is_step_itself_wrong(fit, diagnosis, segment):
                offset = _find_rejected_flag_line(match.step, fit, diagnosis) or command.offset
                step = None if match.has_a_twin else match.step
                fits = {index: (command, fit)}
                blamed.append(replace(match, step=step, offset=offset, fits=fits))
    if not blamed:
        return None
    if is_any_suspect_enough:
        return blamed[0]
    # Any of the suspects may have failed, so all of them must come from the skill.
    if len(from_skill) < len(suspects):
        return None
    if len({match.step for match in blamed}) == 1:
        return blamed[0]
    return replace(blamed[0], step=None)


def _find_missing_runners(segment: Segment, diagnosis: Diagnosis) -> list[str]:
    """Return the segment's launchers, such as `python` or `uv`, that the error says are missing.

    Without its launcher a step fails, whatever its arguments are.
    """
    if not diagnosis.is_missing_program_error:
        return []
    return [word for word in segment.prefix if diagnosis.mentions(word)]


def _may_be_agents_fault(
    fit: TemplateFit, diagnosis: Diagnosis, step: Step, segment: Segment
) -> bool:
    """Tell whether the failure may come from words that the agent added to the step or dropped."""
    if runners := _find_missing_runners(segment, diagnosis):
        step_words = " ".join(step.lines).replace("`", " ").split()
        return set(runners).isdisjoint(step_words)
    if any(word.startswith("-") and diagnosis.mentions(word) for word in fit.added):
        return True
    if fit.dropped and (diagnosis.cause is Cause.USAGE or len(fit.kept) <= 2 * len(fit.dropped)):
        return not any(map(diagnosis.mentions, fit.kept[1:]))
    # The skill cannot know that a ticket which the agent put in its placeholder does not exist.
    is_agents_choice = not fit.is_only_filled or diagnosis.cause is Cause.NOT_FOUND
    return is_agents_choice and any(map(diagnosis.mentions, fit.added))


def _is_step_itself_wrong(fit: TemplateFit, diagnosis: Diagnosis, segment: Segment) -> bool:
    """Tell whether the error points at the step's own words, even though the command is generic.

    `npm run build` is to blame only if `npm` or "build" is missing, or the error asks for `yarn`.
    """
    program = fit.kept[0]
    arguments = fit.kept[1:]
    if diagnosis.was_turned_down:
        # The call must have been turned down for something that the skill chose, such as `--force`.
        agent_chose_all_arguments = fit.added and not arguments
        is_named = diagnosis.mentions(program) and not agent_chose_all_arguments
        return fit.is_faithful and (fit.rarity > 0 or is_named)
    if diagnosis.is_missing_program_error:
        return diagnosis.mentions(program) or bool(_find_missing_runners(segment, diagnosis))
    if any(map(diagnosis.mentions, shell_words.rivals_of(program) - _PLAIN_WORDS)):
        return True
    if diagnosis.cause is Cause.USAGE:
        return any(map(diagnosis.mentions, arguments))
    if diagnosis.cause is Cause.NOT_FOUND:
        summary = diagnosis.summary
        return any(f"'{word}'" in summary or f'"{word}"' in summary for word in arguments)
    return False


def _find_rejected_flag_line(step: Step, fit: TemplateFit, diagnosis: Diagnosis) -> int:
    """Return the offset of the step's first line with a flag that the error names, or else 0."""
    flags = [
        word.rstrip(HOLE) for word in fit.kept if word.startswith("--") and diagnosis.mentions(word)
    ]
    for offset, line in enumerate(step.lines):
        if any(flag in line for flag in flags):
            return offset
    return 0
