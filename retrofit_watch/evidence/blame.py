"""The step of a skill that a failure came from. A wrong blame is worse than none."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from retrofit_watch.evidence import quotations
from retrofit_watch.evidence.attempts import Attempt, Complaint
from retrofit_watch.evidence.model import MAX_BLAMED_CHARS, Blame, Point, Reason
from retrofit_watch.evidence.playbook import Page, Playbook
from retrofit_watch.skills import files, templates
from retrofit_watch.skills.steps import Command, Step
from retrofit_watch.skills.templates import HOLE, Fit
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.failures import Cause, Failure

_PLAIN_WORDS = frozenset(("make", "just", "task"))
_REMOTES = ("origin", "upstream")  # `origin/main` is no file


@dataclass(frozen=True)
class Tie:
    """What implicates a skill. With no step, it is not known which line."""

    reason: Reason
    page: Page
    step: Step | None = None
    offset: int = 0  # the line within the step
    is_guarded: bool = False

    def bind(self, point: Point) -> None:
        point.reason, point.blame = self.reason, self._blame()
        point.owner, point.load = self.page.load.source, self.page.load
        point.spot = (self.page.trace, self.step.span[self.offset]) if self.step else None
        if point.kind.is_hint:  # a point's `skill` is what was loaded last
            point.skill = safe_line(point.owner.name)

    def _blame(self) -> Blame | None:
        if self.step is None:
            return None
        page, text = self.page, safe(self.step.lines[self.offset], MAX_BLAMED_CHARS)
        values = tuple(value for value in page.loaded.values if value and value in text)
        return Blame(page.path, None, text, self.step.position + self.offset, values, page.name)


def find(playbook: Playbook, attempt: Attempt) -> Tie | None:
    complaint = attempt.complaint
    assert complaint
    if complaint.cause is Cause.TOOL_MECHANICS or not playbook:
        return None
    rules = [_by_name, _by_path]
    if attempt.call.command:  # after a `cd` that failed, nothing ran
        rules = [_by_path] if complaint.is_of_cd else [_by_command, _by_script, _by_flag, _by_path]
    ties = (rule(playbook, attempt, complaint) for rule in (*rules, _by_quotation))
    return next(filter(None, ties), None) or _by_hook(playbook, complaint)


def in_hindsight(point: Point, attempt: Attempt) -> None:
    """An everyday command is the skill's fault if it ran as written, and other flags mended it."""
    fixed = shell_words.core(point.fix.input) if point.fix else []
    for match in attempt.matches:
        for number, (command, fit) in match.fits.items():
            words = attempt.segments[number].words
            alike = [each.words for each in fixed if each.words[:2] == words[:2]]
            is_mended = alike and all(_flags(each) != _flags(words) for each in alike)
            is_as_written = fit.is_faithful and len(fit.added) <= fit.holes
            if is_mended and is_as_written and attempt.suspects == [number]:
                Tie(Reason.STEP, match.page, match.step, command.offset).bind(point)
                return


def _flags(words: list[str]) -> set[str]:
    return {word for word in words if word.startswith("-")}


def _by_command(playbook: Playbook, attempt: Attempt, complaint: Complaint) -> Tie | None:
    segments = attempt.segments
    if attempt.was_turned_down:
        if complaint.cause is Cause.REFUSED and all(map(shell_words.only_looks, segments)):
            return None  # the user wanted a word, and this call was in the way
        suspects, is_named = list(range(len(segments))), True
    else:
        suspects = [_outer(segments, number, complaint) for number in attempt.suspects]
        is_named = any(complaint.mentions(paths.base_name(e.program)) for e in attempt.suspected)
    ties, covered = [], set()
    for match in attempt.matches:
        for number in filter(match.fits.__contains__, suspects):
            command, fit = match.fits[number]
            if _may_be_the_agents_doing(fit, complaint, match.step, segments[number]):
                continue
            covered.add(number)
            if match.is_distinctive or _is_itself_wrong(fit, attempt, segments[number]):
                line = _line_in(match.step, command, fit, complaint)
                ties.append(Tie(Reason.STEP, match.page, match.step, line, command.is_guarded))
    if not ties or is_named:
        return next(iter(ties), None)
    # Any of the suspects may have failed, so all must be the skill's; and which is not known.
    if len(covered) < len(suspects):
        return None
    return ties[0] if len({tie.step for tie in ties}) == 1 else replace(ties[0], step=None)


def _outer(segments: list[Segment], number: int, complaint: Complaint) -> int:
    """A word in backticks that ran as a program is the fault of the command around it."""
    inner = segments[number]
    if inner.is_nested and len(inner.words) == 1 and complaint.is_of_a_missing_program:
        later = enumerate(segments[number:], number)
        return next(
            (n for n, e in later if not e.is_nested and e.statement == inner.statement), number
        )
    return number


def _missing_runners(segment: Segment, complaint: Complaint) -> list[str]:
    """Such as `python` or `uv`: without it the step fails, whatever its arguments."""
    named = filter(complaint.mentions, segment.prefix)
    return list(named) if complaint.is_of_a_missing_program else []


def _may_be_the_agents_doing(fit: Fit, complaint: Complaint, step: Step, segment: Segment) -> bool:
    if runners := _missing_runners(segment, complaint):
        return set(runners).isdisjoint(" ".join(step.lines).replace("`", " ").split())
    if any(word.startswith("-") and complaint.mentions(word) for word in fit.added):
        return True
    if fit.dropped and (complaint.cause is Cause.USAGE or len(fit.kept) < 2 * len(fit.dropped) + 1):
        return not any(map(complaint.mentions, fit.kept[1:]))
    # The skill cannot know that the ticket which the agent put in its placeholder is not there.
    is_its_choice = len(fit.added) > fit.holes or complaint.cause is Cause.NOT_FOUND
    return is_its_choice and any(map(complaint.mentions, fit.added))


def _is_itself_wrong(fit: Fit, attempt: Attempt, segment: Segment) -> bool:
    """`npm run build` is generic, unless there is no `npm`, no "build", or it asks for `yarn`."""
    complaint = attempt.complaint
    assert complaint
    if attempt.was_turned_down:  # for something that the skill chose, such as `--force`
        return fit.is_faithful and (fit.rarity > 0 or complaint.mentions(fit.kept[0]))
    if complaint.is_of_a_missing_program:
        return complaint.mentions(fit.kept[0]) or bool(_missing_runners(segment, complaint))
    if any(map(complaint.mentions, shell_words.rivals_of(fit.kept[0]) - _PLAIN_WORDS)):
        return True
    if complaint.cause is Cause.USAGE:
        return any(map(complaint.mentions, fit.kept[1:]))
    quoted = (f"{quote}{word}{quote}" for word in fit.kept[1:] for quote in "'\"")
    return complaint.cause is Cause.NOT_FOUND and any(each in complaint.summary for each in quoted)


def _line_in(step: Step, command: Command, fit: Fit, complaint: Complaint) -> int:
    """In a step of several lines, that of the refused flag, or else that of the command."""
    flags = [w.rstrip(HOLE) for w in fit.kept if w.startswith("--") and complaint.mentions(w)]
    lines = enumerate(step.lines)
    return next((n for n, line in lines if any(flag in line for flag in flags)), command.offset)


def _by_script(playbook: Playbook, attempt: Attempt, complaint: Complaint) -> Tie | None:
    """A failure inside a bundled script is that of the step which ran it."""
    for segment in attempt.suspected:
        script, *arguments = segment.words
        owner = playbook.owner_of(script, attempt.call.cwd) if shell_words.is_path(script) else None
        if owner and not (
            complaint.cause is Cause.USAGE and any(map(complaint.mentions, arguments))
        ):
            if complaint.cause is Cause.NOT_FOUND and complaint.mentions(script):
                continue  # it never ran, and the skill did not give that path
            return _step_that_runs(segment, playbook.pages_of(owner[0].load.source))
    return None


def _step_that_runs(segment: Segment, pages: list[Page]) -> Tie:
    """The one with the script's name, or else with its arguments, as in `/skill --flag x`."""
    best, most = Tie(Reason.SCRIPT, pages[-1]), 1
    for page in pages:
        for step in page.steps:
            for command in step.commands:
                is_it = paths.base_name(command.words[0]) == paths.base_name(segment.program)
                shared = len(set(command.words[1:]) & set(segment.words[1:])) + 100 * is_it
                if shared > most:
                    best, most = Tie(Reason.SCRIPT, page, step, command.offset), shared
    return best


def _by_quotation(playbook: Playbook, attempt: Attempt, complaint: Complaint) -> Tie | None:
    match = None if attempt.matches else quotations.find(playbook, attempt, complaint)
    call = attempt.call
    reason = Reason.STEP if call.command else Reason.PATH if "url" in call.input else Reason.NAME
    return Tie(reason, match.page, match.step) if match else None


def _by_hook(playbook: Playbook, complaint: Complaint) -> Tie | None:
    """The message does not say which plugin's hook it is, so the skill's own must have the file."""
    file, page = Failure(complaint.output).plugin_hook, next(playbook.pages)
    root = page.loaded.plugin_root
    can_tell = page.loaded.is_local and os.path.isdir(root)
    if file and root and (not can_tell or os.path.exists(files.file_in(root, file))):
        return Tie(Reason.HOOK, page)
    return None


def _by_flag(playbook: Playbook, attempt: Attempt, complaint: Complaint) -> Tie | None:
    """A flag that the skill offers in prose, for one of its own commands."""
    if complaint.cause is not Cause.USAGE:
        return None
    for segment in attempt.suspected:
        flags = {
            w.partition("=")[0]
            for w in segment.words
            if w.startswith("--") and complaint.mentions(w)
        }
        for page in playbook.pages if flags else ():
            programs = (command.words[0] for step in page.steps for command in step.commands)
            if any(templates.is_same_program(each, segment.program) for each in programs):
                for step in page.steps:
                    if not flags.isdisjoint(step.flags):
                        return Tie(Reason.FLAG, page, step)
    return None


def _by_name(playbook: Playbook, attempt: Attempt, complaint: Complaint) -> Tie | None:
    call = attempt.call
    name = call.agent_type or call.skill or call.tool
    is_special = name != call.tool or name.startswith("mcp__")
    is_missing = complaint.cause is Cause.NOT_FOUND and complaint.mentions(name)
    is_refused = is_special and (attempt.was_turned_down or complaint.cause is Cause.USAGE)
    match = playbook.naming(name) if is_missing or is_refused else None
    match = match or (playbook.naming_alike(name) if is_missing else None)
    return Tie(Reason.NAME, match.page, match.step) if match else None


def _by_path(playbook: Playbook, attempt: Attempt, complaint: Complaint) -> Tie | None:
    call = attempt.call
    words = (word for each in attempt.segments for word in each.words + each.outputs)
    given = list(filter(shell_words.is_path, words))
    if complaint.cause is Cause.NOT_FOUND:
        given = list(filter(complaint.mentions, given))
    elif not attempt.was_turned_down or (playbook.owner_of(call.path, call.cwd) and call.writes):
        return None  # a refused edit of the skill itself is work on it, not with it
    for path in [call.sought] if call.sought else given[:10]:
        for page in playbook.pages:
            for step in page.steps:
                if any(_is_that_path(written, path, page, attempt) for written in step.paths):
                    return Tie(Reason.PATH, page, step)
    return None


def _is_that_path(written: str, given: str, page: Page, attempt: Attempt) -> bool:
    steps = templates.steps_of(written)
    if attempt.call.tool == "Glob" and "/" in given:  # it looks for the end of a path
        return templates.is_same_path(given, f"/{written}")
    if sum(HOLE not in step for step in steps) > 1:
        is_its_folder = HOLE in steps[-1] and templates.is_same_path("/".join(steps[:-1]), given)
        return steps[0] not in _REMOTES and (
            is_its_folder or templates.is_same_path(written, given)
        )
    # A bare name proves nothing about a folder that the agent chose itself, or only listed.
    if attempt.was_turned_down or any(each.program == "ls" for each in attempt.suspected):
        return False
    places = [written, *(f"{root}/{written}" for root in (attempt.call.cwd, page.loaded.folder))]
    return templates.steps_of(given) in map(templates.steps_of, places)
