"""The question before anything is sent to a model."""

from collections.abc import Callable, Mapping, Sequence

from retrofit_watch.model.request import ModelRequest
from retrofit_watch_tui.dialogs.question import Question
from retrofit_watch_tui.dialogs.reading import Reading
from retrofit_watch_tui.render.text import MUTED, line


def dialog(
    heading: str,
    sentences: Sequence[str],
    first: ModelRequest,
    then: Callable[[str], object],
    others: Mapping[str, str] | None = None,
) -> Question:
    """`first` is the request that would go first. `then` gets `enter` for a yes."""

    def show() -> None:
        blocks = [list(map(line, first.digest.split("\n"))), [line(first.prompt, MUTED)]]
        question.app.push_screen(Reading("What is sent first, and then its prompt", blocks))

    question = Question(
        heading,
        [[line(each)] for each in sentences],
        {"enter": "Send", "s": "Show what is sent", **(others or {}), "escape": "Cancel"},
        then,
        asides={"s": show},
    )
    return question
