"""The command that failed is one that the skill gives."""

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

_PLAIN_WORDS = frozenset(("make", "just", "task"))


def find(complaint: Diagnosis) -> StepMatch | None:
    suspects = complaint.suspects
    is_named = any(complaint.mentions(base_name(each.program)) for each in suspects.values())
    if complaint.is_of_cd:
        return None
    if complaint.was_turned_down:
        suspects, is_named = dict(enumerate(complaint.run_event.segments)), True
        if complaint.cause is Cause.REFUSED and all(map(shell_words.only_looks, suspects.values())):
            return None  # the user wanted a word, and this call was in the way
    found, covered = [], set()
    for match in complaint.run_event.matches:
        assert match.step
        for number in filter(match.fits.__contains__, suspects):
            command, fit = match.fits[number]
            if _may_be_the_agents_doing(fit, complaint, match.step, suspects[number]):
                continue
            covered.add(number)
            if match.is_distinctive or _is_itself_wrong(fit, complaint, suspects[number]):
                offset = _refused_line(match.step, fit, complaint) or command.offset
                step, fits = None if match.has_a_twin else match.step, {number: (command, fit)}
                found.append(replace(match, step=step, offset=offset, fits=fits))
    if not found or is_named:
        return next(iter(found), None)
    # Any of the suspects may have failed, so all must be the skill's; and which is not known.
    if len(covered) < len(suspects):
        return None
    return found[0] if len({each.step for each in found}) == 1 else replace(found[0], step=None)


def _missing_runners(segment: Segment, complaint: Diagnosis) -> list[str]:
    """Such as `python` or `uv`: without it the step fails, whatever its arguments."""
    named = filter(complaint.mentions, segment.prefix)
    return list(named) if complaint.is_of_a_missing_program else []


def _may_be_the_agents_doing(
    fit: TemplateFit, complaint: Diagnosis, step: Step, segment: Segment
) -> bool:
    if runners := _missing_runners(segment, complaint):
        return set(runners).isdisjoint(" ".join(step.lines).replace("`", " ").split())
    if any(word.startswith("-") and complaint.mentions(word) for word in fit.added):
        return True
    if fit.dropped and (complaint.cause is Cause.USAGE or len(fit.kept) <= 2 * len(fit.dropped)):
        return not any(map(complaint.mentions, fit.kept[1:]))
    # The skill cannot know that the ticket which the agent put in its placeholder is not there.
    is_its_choice = not fit.is_only_filled or complaint.cause is Cause.NOT_FOUND
    return is_its_choice and any(map(complaint.mentions, fit.added))


def _is_itself_wrong(fit: TemplateFit, complaint: Diagnosis, segment: Segment) -> bool:
    """`npm run build` is generic, unless there is no `npm`, no "build", or it asks for `yarn`."""
    if complaint.was_turned_down:  # for something that the skill chose, such as `--force`
        is_all_named = complaint.mentions(fit.kept[0]) and not (fit.added and len(fit.kept) == 1)
        return fit.is_faithful and (fit.rarity > 0 or is_all_named)
    if complaint.is_of_a_missing_program:
        return complaint.mentions(fit.kept[0]) or bool(_missing_runners(segment, complaint))
    if any(map(complaint.mentions, shell_words.rivals_of(fit.kept[0]) - _PLAIN_WORDS)):
        return True
    if complaint.cause is Cause.USAGE:
        return any(map(complaint.mentions, fit.kept[1:]))
    quoted = (f"{quote}{word}{quote}" for word in fit.kept[1:] for quote in "'\"")
    return complaint.cause is Cause.NOT_FOUND and any(each in complaint.summary for each in quoted)


def _refused_line(step: Step, fit: TemplateFit, complaint: Diagnosis) -> int:
    """In a step of several lines, that of the flag which the complaint names."""
    flags = [w.rstrip(HOLE) for w in fit.kept if w.startswith("--") and complaint.mentions(w)]
    return next((n for n, line in enumerate(step.lines) if any(e in line for e in flags)), 0)
