"""Short ways to ask a board about its patterns."""

from retrofit_watch_tui.demo.sessions import UNREAD

MISSING = "bash: ./scripts/deploy.sh: No such file or directory"


def pattern(board, words):
    """The one whose summary has these words."""
    [found] = [each for each in board.patterns.values() if words in each.example.summary]
    return found


def status(triage, words="deploy.sh"):
    return pattern(triage.update(), words).status.value


def decide(triage, words, outcome=None, note=""):
    return triage.decide([pattern(triage.update(), words).id], outcome, note)


def queue_three(home):
    """One pattern in three entries. `noisy` has noise too, and `more` another pattern."""
    home.queue(home.failing("plain"))
    home.queue(home.failing("noisy").tool("Edit", error=UNREAD, file_path="/a"))
    home.queue(home.failing("more").bash("lint", "error: tabs", 1))


def failing_with(home, session, text, started=None, folder=None):
    """A run of `deploy` that loaded this text, and failed on its script."""
    script = home.script(session, started).user("go").skill(folder or home.skill(), text)
    return script.bash("./scripts/deploy.sh", MISSING, 127)


def stored_bytes(home):
    return b"".join(
        path.read_bytes() for path in sorted(home.store.parent.rglob("*")) if path.is_file()
    )
