"""Text from a transcript or a queue stays text."""

import random

import pytest

from retrofit_watch_tui.widgets.pane import Pane
from tests.support import planting
from tests.support.fuzzing import (
    HOSTILE_TEXT,
    SCALE,
    damaged,
    mutated,
    random_session,
    sample_records,
)
from tests.support.home import git, record, write
from tests.support.terminal import Terminal
from tests.tui.driving import opened
from tests.tui.test_terminal import TUI

MARKUP = " ".join(HOSTILE_TEXT[:6])


def queue_with(home, text):
    """Queue an entry with the text in every field that reaches the screen."""
    script = home.script(gitBranch=text).user(text).skill("/skills/deploy", f"Run ./go.sh {text}")
    script.bash(f"./go.sh {text}", f"./go.sh: not found {text}", 1).tool(text, error=text, a=text)
    skills = [{"label": text, "arg": "deploy", "mode": "lean", "friction": 2}]
    fields = {"phase": f"sdd:{text}:1a2b3c4d", "repo": str(home.repo()), "skills": skills}
    git(home.repo(), "commit", "--allow-empty", "-m", text, GIT_REFLOG_ACTION=fields["phase"])
    home.enqueue(record("s1:1", transcript=str(home.save(script)), **fields))


def test_markup_is_shown_as_typed(home):
    queue_with(home, MARKUP)
    with opened((400, 50)) as user:
        assert user.detail.count(MARKUP) >= 7
        assert MARKUP.replace(" ", "&#160;") in user.app.export_screenshot(simplify=True)
        user.press("enter")
        assert user.dialog.count(MARKUP) >= 5
        user.press("escape", "2", "m", "1", "d", "3")
        assert MARKUP in user.main.cards_pane.details.title


def test_escape_sequences_never_reach_the_terminal(home):
    queue_with(home, "a\x1b]0;EVIL\x07b\x1b[38;5;201mc\rd\x1b]52;c;EVIL\x07")
    with Terminal(TUI, size=(100, 50)) as terminal:
        terminal.expect("proj on abc")
        terminal.send("\r")
        terminal.expect("Conversation")
        terminal.send("q2f")
        terminal.expect("1 session")
    assert b"EVIL" not in terminal.raw
    assert b"38;5;201mc" not in terminal.raw


@pytest.mark.parametrize("source", ["generated", "samples"])
def test_no_mutation_of_a_record_or_an_entry_crashes_the_tui(home, request, source):
    rng = random.Random(1)
    if source == "samples":
        sessions = sample_records(request.getfixturevalue("samples"))
    else:
        sessions = [random_session(rng, home).records for _ in range(10)]
    skills = [{"label": "deploy", "arg": "deploy"}, {"label": "a", "mode": "full", "repo": "/"}]
    entries = []
    for number in range(40 * SCALE):
        path = write(home.path / f"t{number}.jsonl", damaged(rng, rng.choice(sessions)))
        entry = record(f"s{number}:1", transcript=str(path), phase="sdd:A:1a2b3c4d", skills=skills)
        entries.append(mutated(rng, {**entry, "repo": str(home.repo())}))
    write(home.data / "queue.jsonl", damaged(rng, entries))
    with opened() as user:
        items = list(user.main.triage.board.pending.values())
        assert [item.transcript.trouble for item in items if item.transcript.trouble] == []
        assert sum(bool(item.cards) for item in items) > 15
        for tab in "12":
            user.press(tab, "g")
            user.press(*"fj" * min(len(user.keys), 5 * SCALE))
        user.press("1", "a", "y", "l", "3")
        assert len(user.keys) == len(items)


def test_a_branch_or_phase_cannot_become_a_flag_of_git(home):
    home.skill()
    queue_with(home, "--output=written")
    with opened() as user:
        assert "proj on --output=written" in user.detail
    assert not list(home.path.rglob("*written*"))


def test_no_planted_secret_reaches_the_screen(home):
    values, shown = [], []
    for seed in range(4):
        script, own = planting.session(home, random.Random(seed), f"s{seed}")
        home.queue(script)
        values += own
    with opened(size=(200, 150)) as user:
        for key in [*["f", "enter", "escape", "j"] * 4, "2", "4"]:
            user.press(key)
            shown += (each.text for each in user.app.screen.query(Pane))
    said = "\n".join(shown)
    assert "error: bad [masked], [masked]" in said and "cat .env" in said
    assert [value for value in values if any(e in said for e in planting.ends(value))] == []
