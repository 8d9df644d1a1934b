"""A repo whose `CLAUDE.md` names a folder that has moved, and sessions that run in it."""

from tests.support.home import commit, write
from tests.support.stories import NOW

TEXT = "# Shop\n\n<!-- not loaded -->\n\nThe handlers are in `api/handlers/`.\n"
LOADED = TEXT.replace("<!-- not loaded -->\n\n", "")
NO_FORCE = "PreToolUse:Bash hook error: [.claude/hooks/guard.sh]: Force pushes are not allowed"


def shop(home, text=TEXT):
    """With `text` None, the repo has no instructions."""
    repo = home.repo()
    home.set_git_author()
    write(repo / "api/routes/cart.py", "")
    if text is not None:
        write(repo / "CLAUDE.md", text)
    commit(repo, "Begin", NOW - 90 * 86400)
    return repo


def session(home, name, ago=9000, text=LOADED):
    script = home.script(name, NOW - ago).user("fix the cart")
    return script.project_files({"CLAUDE.md": text}) if text else script


def misled(home, name, ago=9000):
    """It reads a file in the folder that is gone, and then finds it."""
    script = session(home, name, ago)
    script.tool(
        "Read", error="File does not exist.", file_path=f"{script.cwd}/api/handlers/cart.py"
    )
    return script.tool("Read", "", file_path=f"{script.cwd}/api/routes/cart.py")


def guessing(script, is_fixed=True):
    """It guesses a simulator that does not exist. A pipe hides the exit status."""
    script.bash("simbuild --device iPhone16 | tail", "simbuild: error: no such device")
    return script.bash("simbuild --device iPhone17 | tail", "Built.") if is_fixed else script


def save_three(home, make):
    for name in "abc":
        home.save(make(name))
