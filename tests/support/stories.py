"""A skill with one step, its runs, and its mends. Times are seconds before `NOW`."""

import time

from tests.support.home import write

NOW = int(time.time())
STEP = (
    "# Deploy\n\nRun `./scripts/deploy.sh --env <name>`.\n\nIf it fails, `./ops/undo.sh --all`.\n"
)
MENDED = STEP.replace("./scripts/", "./ops/")
MISSING = "bash: ./scripts/deploy.sh: No such file or directory"


def loading(home, session, ago, text=STEP, folder=None):
    folder = folder or home.path / "proj/.claude/skills/deploy"
    return home.script(session, NOW - ago).user("deploy it").skill(folder, text)


def stale(home, session, ago, fix="./ops/deploy.sh --env qa", **options):
    """It fails on the old line and, given a `fix`, finds its way."""
    script = loading(home, session, ago, **options).bash(
        "./scripts/deploy.sh --env qa", MISSING, 127
    )
    return script.bash(fix, "Deployed.") if fix else script


def mended(home, session, ago, error="", **options):
    script = loading(home, session, ago, MENDED, **options)
    return script.bash("./ops/deploy.sh --env qa", error or "Deployed.", 2 if error else 0)


def marketplace(home, name="market", origin="git@git.example:j0ruge/market.git"):
    """The author's clone, which offers the plugin `ops`. Returns its skill's file."""
    repo = home.repo(name, origin)
    offered = '{"name": "chewiesoft-marketplace", "plugins": [{"name": "ops", "source": "./ops"}]}'
    write(repo / ".claude-plugin/marketplace.json", offered)
    return write(repo / "ops/skills/deploy/SKILL.md", STEP)
