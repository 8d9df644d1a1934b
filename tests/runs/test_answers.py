"""What the agent did about a request."""

import pytest

from retrofit_watch.runs import answers
from retrofit_watch.system.pausing import never_pause


@pytest.mark.parametrize(
    ("go_ahead", "error", "files"),
    [
        ("fix them", "", ("cart.py",)),
        ("fix them", "The user doesn't want to proceed with this tool use.", ()),
        ("thanks. now bump the version", "", ()),
    ],
)
def test_only_a_change_that_was_made_and_that_the_reply_led_to_counts(home, go_ahead, error, files):
    script = home.script().user("any gaps?").say("There are two. " * 30).user(go_ahead)
    script.tool("Edit", error=error, file_path="/shop/cart.py")
    assert answers.read(str(home.save(script)), 1, never_pause).files == files
