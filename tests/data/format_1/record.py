"""Has commit 75320ea write `home/`: its hook, its TUI and its command line, on made-up sessions.

Run it with that commit's checkout first on the path, in a container whose `/home/dev` is free:

    PYTHONPATH=OLD:OLD/tui OLD/.venv/bin/python tests/data/format_1/record.py
"""

import os
import shutil
from pathlib import Path

from tests.support.home import Home
from tests.tui.driving import opened

HOME = Path("/home/dev")
THEN = 1_790_000_000
UNREAD = "<tool_use_error>File has not been read yet.</tool_use_error>"


def queue(home, script):
    """As the hook does, at the time of the session."""
    home.stop(script)
    entries = home.queued()
    (home.data / "queue.jsonl").unlink()
    home.enqueue(*entries[:-1], {**entries[-1], "id": f"{script.session}:1", "ts": int(script.now)})


def decide(words, key, days=1):
    with opened(clock=lambda: THEN + days * 86400) as user:
        user.press("2", "slash", *words, "enter", key)


def main():
    home = Home(HOME)
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "XDG_"))]:
        del os.environ[name]
    os.environ["HOME"] = str(HOME)

    def session(name, days=0):
        return home.script(name, THEN + days * 86400).user("go").skill(home.skill(), "Deploy.")

    # A mute and a lesson so old that their cards have been pruned: only the keys are left.
    queue(home, session("forgotten", -60).bash("ping db", "error: host 7 is down", 1))
    decide("down", "m", -59)
    queue(home, session("ancient", -60).bash("sync", "step 1\nerror: stale index\nbye", 1))
    decide("stale", "l", -59)
    home.run("queue", "--done", "forgotten:1")
    done = home.data / "done.jsonl"
    done.write_text(done.read_text().splitlines()[0] + "\n")
    for transcript in (home.cfg / "projects/-proj").iterdir():
        transcript.unlink()
    for cards in (HOME / ".local/share/retrofit-watch/evidence").iterdir():
        os.utime(cards, (THEN - 60 * 86400,) * 2)

    queue(home, home.failing("taught", started=THEN))
    decide("deploy.sh", "l")
    mixed = home.script("mixed", THEN).user("go").skill(home.skill(), "Run `tool publish`.")
    mixed.bash("tool publish", "error: no channel", 1).bash("tool publish --channel beta")
    mixed.bash("lint", "error: tabs", 1).bash("fmt", "error: wide line", 1)
    mixed.bash("docker login -u ci -p opensesame", "error: denied", 1)
    queue(home, mixed.say("The folder does not exist.").tool("Edit", error=UNREAD, file_path="/a"))
    decide("tabs", "m")
    decide("wide", "x")
    with opened(clock=lambda: THEN + 86400) as user:
        user.press("o")
        user.app.theme = "nord"
        user.settle()

    target = Path(__file__).with_name("home")
    shutil.rmtree(target, ignore_errors=True)
    for folder, name in (
        (HOME / ".local/share/retrofit-watch", "tui"),
        (home.data, "data"),
        (home.cfg / "projects/-proj", "transcripts"),
    ):
        shutil.copytree(folder, target / name, ignore=shutil.ignore_patterns("sessions"))
    shutil.rmtree(HOME)


if __name__ == "__main__":
    main()
