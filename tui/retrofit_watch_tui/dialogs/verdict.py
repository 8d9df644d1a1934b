"""The question after a retro. `claude`'s exit status cannot answer it."""

from collections.abc import Callable, Sequence

from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.dialogs.question import Question
from retrofit_watch_tui.render.text import MUTED, WARNING, Block, line

_PARTS = ("prevents", "fix", "evidence", "destination")


def verdict(
    subject: str, status: int, result: Sequence[Lesson] | str, then: Callable[[str], object]
) -> Question:
    """`result` is the retro's lessons, or why there are none to show."""
    blocks = [[line(subject, MUTED)]]
    if status:
        ended = "was killed by signal" if status < 0 else "exited with status"
        blocks.append([line(f"claude {ended} {abs(status)}.", WARNING)])
    if isinstance(result, str):
        blocks.append([line(f"{result} Give the verdict yourself.")])
    else:
        blocks += list(map(_lesson, result)) or [[line("The retro found no new lessons.")]]
    has_lessons = bool(result) and not isinstance(result, str)
    answers = {
        "l": "Keep these" if has_lessons else "Lessons",
        **({"p": "Keep, and mend"} if has_lessons else {}),
        "x": "No new lessons",
        "escape": "Later",
    }
    return Question("How did the retro go?", blocks, answers, then)


def _lesson(lesson: Lesson) -> Block:
    parts = ((name, getattr(lesson, name)) for name in _PARTS)
    heading = " · ".join(filter(None, (lesson.skill, lesson.kind))) or "Lesson"
    return [
        line(heading, "bold"),
        *(line(text, lead=f"{name.capitalize():13}") for name, text in parts if text),
    ]
