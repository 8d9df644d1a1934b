"""Blames the step of a skill that gives the command which failed."""

from __future__ import annotations

import re
from dataclasses import replace

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import steps
from retrofit_watch.skills.steps import Step
from retrofit_watch.skills.templates import HOLE, TemplateFit
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.failures import Cause

# These programs are also English words, so an error that has one need not mean the program.
_PLAIN_WORDS = frozenset(("make", "just", "task"))
_VARIABLE = re.compile(r"\$\{?(\w+)")
_ASSIGNMENT = re.compile(r"[\s`$]*(?:export )?(\w+)=(\S.*)")


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Find the step that gives the failed command, unless the agent's own changes may be at fault.

    The match has no step if the skill is to blame but the line is not known.
    """
    if diagnosis.is_cd_error:
        return None
    suspects = diagnosis.suspects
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
    if not blamed or not _is_sure_to_be_the_skills(diagnosis, from_skill):
        return None
    # Of several lines that run a missing program, it is the first that failed.
    is_missing = diagnosis.cause is Cause.NOT_FOUND and all(
        diagnosis.summary.endswith(segment.program) or diagnosis.is_missing_program_error
        for segment in suspects.values()
    )
    if not is_missing and len({(match.step, match.offset) for match in blamed}) > 1:
        return replace(blamed[0], step=None)
    return _follow_variable(blamed[0], diagnosis)


def _is_sure_to_be_the_skills(diagnosis: Diagnosis, from_skill: set[int]) -> bool:
    """Tell whether the part that failed is one of those that the agent took from the skill."""
    suspects = diagnosis.suspects
    if from_skill == suspects.keys():
        return True
    # The error names a program, and the agent's other uses of it are like the skill's.
    is_named = any(diagnosis.mentions(base_name(each.program)) for each in suspects.values())
    return is_named and (diagnosis.is_missing_program_error or bool(diagnosis.failed_part))


def _follow_variable(match: StepMatch, diagnosis: Diagnosis) -> StepMatch:
    """Move the blame to the line that sets a variable of the step, if the error has its value."""
    if match.step is None:
        return match
    above = match.loaded_file.text.split("\n")[: match.step.index]
    unset = set(_VARIABLE.findall(" ".join(match.step.lines)))
    for index in reversed(range(len(above) if unset else 0)):
        assignment = _ASSIGNMENT.match(above[index])
        if assignment and assignment[1] in unset:
            unset.remove(assignment[1])
            names = [base_name(path) for path in steps.find_paths(assignment[2])]
            if diagnosis.cause is Cause.NOT_FOUND and any(
                _is_said_to_be_missing(name, diagnosis) for name in names
            ):
                return replace(match, step=Step(index, [above[index].strip()]), offset=0)
    return match


def _is_said_to_be_missing(name: str, diagnosis: Diagnosis) -> bool:
    """Tell whether an error is about a file or a folder, rather than signed by a script in it."""
    missing = (
        rf"""{re.escape(name)}(?:/\S*?)?['"]?(?:: (?:No such|(?:command )?not found|\[Errno)|$)"""
    )
    return re.search(missing, diagnosis.summary) is not None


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
