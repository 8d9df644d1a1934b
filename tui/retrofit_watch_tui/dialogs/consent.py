"""The question before anything is sent to a model."""

from collections.abc import Callable, Sequence

from retrofit_watch.review.request import Request
from retrofit_watch_tui.dialogs.question import Question
from retrofit_watch_tui.dialogs.reading import Reading
from retrofit_watch_tui.render.text import MUTED, line


def dialog(
    heading: str, sentences: Sequence[str], first: Request, send: Callable[[], object]
) -> Question:
    """`first` is the request that would go first."""

    def show() -> None:
        blocks = [list(map(line, first.digest.split("\n"))), [line(first.prompt, MUTED)]]
        question.app.push_screen(Reading("The first request: its text, then its prompt", blocks))

    question = Question(
        heading,
        [[line(each)] for each in sentences],
        {"enter": "Send", "s": "Show what is sent", "escape": "Cancel"},
        lambda key: key == "enter" and send(),
        asides={"s": show},
    )
    return question
