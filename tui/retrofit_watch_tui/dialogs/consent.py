"""Asks for consent before anything is sent to a model."""

from collections.abc import Callable, Mapping, Sequence

from retrofit_watch.model.request import ModelRequest
from retrofit_watch_tui.dialogs.question import QuestionDialog
from retrofit_watch_tui.dialogs.text_view import TextViewDialog
from retrofit_watch_tui.render.text import MUTED, line


def consent_dialog(
    heading: str,
    sentences: Sequence[str],
    first_request: ModelRequest,
    then: Callable[[str], object],
    other_answers: Mapping[str, str] | None = None,
) -> QuestionDialog:
    """Build the dialog that says what would be sent, and can show the first request in full.

    `then` gets the key that was pressed, which is `enter` for a yes.
    """

    def show_request() -> None:
        blocks = [
            list(map(line, first_request.digest.split("\n"))),
            [line(first_request.prompt, MUTED)],
        ]
        question.app.push_screen(TextViewDialog("What is sent first, and then its prompt", blocks))

    question = QuestionDialog(
        heading,
        [[line(sentence)] for sentence in sentences],
        {"enter": "Send", "s": "Show what is sent", **(other_answers or {}), "escape": "Cancel"},
        then,
        asides={"s": show_request},
    )
    return question
