"""Asks how a retro went, which `claude`'s exit status cannot tell."""

from collections.abc import Callable, Sequence

from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.dialogs.question import QuestionDialog
from retrofit_watch_tui.render.text import MUTED, WARNING, Block, line

_LESSON_FIELDS = ("prevents", "fix", "evidence", "destination")


def verdict_dialog(
    subject: str, status: int, result: Sequence[Lesson] | str, then: Callable[[str], object]
) -> QuestionDialog:
    """Build the dialog that shows a retro's result, and asks for the user's verdict.

    `status` is `claude`'s exit status. `result` is the retro's lessons, or why there are none to
    show.
    """
    blocks = [[line(subject, MUTED)]]
    if status:
        ended = "was killed by signal" if status < 0 else "exited with status"
        blocks.append([line(f"claude {ended} {abs(status)}.", WARNING)])
    if isinstance(result, str):
        blocks.append([line(f"{result} Give the verdict yourself.")])
    elif result:
        blocks += [_lesson_block(lesson) for lesson in result]
    else:
        blocks.append([line("The retro found no new lessons.")])
    has_lessons = bool(result) and not isinstance(result, str)
    answers = {"l": "Keep these", "p": "Keep, and mend"} if has_lessons else {"l": "Lessons"}
    answers["x"] = "No new lessons"
    answers["escape"] = "Later"
    return QuestionDialog("How did the retro go?", blocks, answers, then)


def _lesson_block(lesson: Lesson) -> Block:
    """Lay out a lesson as a heading, and a line for each field that is filled in."""
    heading = " · ".join(filter(None, (lesson.skill, lesson.kind))) or "Lesson"
    block = [line(heading, "bold")]
    for name in _LESSON_FIELDS:
        if text := getattr(lesson, name):
            block.append(line(text, lead=f"{name.capitalize():13}"))
    return block
