import random

import pytest

from retrofit_watch import UserError
from retrofit_watch.skills.rewording import Workaround, reword
from retrofit_watch.text import shell
from tests.support.fuzzing import SCALE

HERE = {"cwd": "/home/kim/shop", "folder": "/home/kim/.claude/skills/x", "own": ["fix-login"]}

# The step, the call that failed, the call that passed, and the step afterwards.
MENDS = [
    (
        "2. Run `./a/go.sh --env <name>`.",
        "./a/go.sh --env qa",
        "./b/go.sh --env qa",
        "2. Run `./b/go.sh --env <name>`.",
    ),
    ("Run ./scripts/go.sh.\r", "./scripts/go.sh", "./ops/go.sh", "Run ./ops/go.sh.\r"),
    ("`go.sh --env <name>`", "go.sh --env qa", "go.sh --to live", "`go.sh --to <name>`"),
    ("`go.sh --env=$1`", "go.sh --env=qa", "go.sh --to=qa", "`go.sh --to=$1`"),
    ("`go.sh --env <name>`", "go.sh --env qa", "go.sh --target=qa", "`go.sh --target=<name>`"),
    ("`ship <name> --now`", "ship qa --now", "ship --env qa --now", "`ship --env <name> --now`"),
    (
        "    db upgrade head",
        "db upgrade head",
        "db -c etc/db.ini upgrade head",
        "    db -c etc/db.ini upgrade head",
    ),
    ("`tool sync --auto`, then rest", "tool sync --auto", "tool sync", "`tool sync`, then rest"),
    (
        "`tool sync --auto`",
        "cd /a && tool sync --auto -v 2>&1 | tail",
        "tool sync --yes -v",
        "`tool sync --yes`",
    ),
    ("`npm run build`", "npm run build", "pnpm run build", "`pnpm run build`"),
    (
        "`tool go --max 5`",
        "tool go --max 5",
        "tool go --max 5 --retries 3",
        "`tool go --max 5 --retries 3`",
    ),
    (
        "tool go \\\r\n  --old \\\r\n  -v\r",
        "tool go --old -v",
        "tool go -v",
        "tool go \\\r\n  -v\r",
    ),
    ("`./a/go.sh`", "./a/go.sh", "/home/kim/shop/b/go.sh", "`./b/go.sh`"),
    (
        "Read `docs/A.md` first.",
        "/home/kim/shop/docs/A.md",
        "/home/kim/shop/docs/b/A.md",
        "Read `docs/b/A.md` first.",
    ),
    (
        "Read `src/x/form.md`.",
        "/home/kim/shop/src/x/form.md",
        "/home/kim/.claude/skills/x/form.md",
        "Read `${CLAUDE_SKILL_DIR}/form.md`.",
    ),
    (
        "`api /v1/items/{id}/old`",
        "api /v1/items/77/old",
        "api /v1/items/77/new",
        "`api /v1/items/{id}/new`",
    ),
    (
        '`mk --label a --title "<title>"`',
        'mk --label a --title "It is"',
        'mk --label b --title "It was"',
        '`mk --label b --title "<title>"`',
    ),
]


@pytest.mark.parametrize(("step", "failed", "passed", "expected"), MENDS)
def test_only_the_changed_words_are_carried(step, failed, passed, expected):
    assert reword(step, Workaround(failed, passed, **HERE)) == expected


@pytest.mark.parametrize(
    "added",
    [
        "--config /home/kim/a.toml",
        "--config ~/a.toml",
        r"--config C:\Users\kim\a.toml",
        "--token [masked]",
        "--at 3f9c2ab",
        "--pr 4312",
        "--ref=pull/141",
        "--branch fix-login",
        "--for $someone",
        '--why "it was down"',
        "src/one_file.py",
    ],
)
def test_nothing_of_one_session_is_carried(added):
    with pytest.raises(UserError, match="of that one"):
        reword(
            "`tool sync all now`",
            Workaround("tool sync all now", f"tool sync all now {added}", **HERE),
        )


@pytest.mark.parametrize(
    ("step", "failed", "passed"),
    [
        ("`tool show <id>`", "tool show 1", "tool show 2"),
        ("`tool sync`", "tool sync", "tool login && tool sync"),
        ("`tool list | grep -E x{`", "tool list | grep -E x{", "tool list --all"),
        (
            "`jq '.a | .b | .c | .d' f`",
            "jq '.a | .b | .c | .d | .e' f",
            "jq '.a | .x | .c | .d | .e' f",
        ),
    ],
)
def test_a_fix_that_is_not_of_the_steps_words_is_not_offered(step, failed, passed):
    with pytest.raises(UserError):
        reword(step, Workaround(failed, passed))


def test_any_fix_leaves_the_prose_and_the_quoting_whole():
    words = [
        "--a",
        "--b=c",
        "x",
        "'y z'",
        "<n>",
        "p/q.sh",
        "|",
        "&&",
        "'",
        '"',
        "$(",
        ")",
        "`",
        "\\\n",
    ]
    mended = 0
    for seed in range(1500 * SCALE):
        rng = random.Random(seed)
        own = ["tool", "go", *rng.sample(words[:6], 3)]
        fixed = list(own)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(fixed))
            fixed[at : at + rng.randint(0, 1)] = rng.sample(words, rng.randint(0, 2))
        failed, passed = (" ".join(each).replace("<n>", "qa") for each in (own, fixed))
        try:
            result = reword(f"First, `{' '.join(own)}` and wait.", Workaround(failed, passed))
        except UserError:
            continue
        before, command, after = result.split("`")
        assert (before, after, shell.scan(command)[1]) == ("First, ", " and wait.", True), seed
        assert command.strip() and not ("<n>" in own and "qa" in command), seed
        mended += 1
    assert mended > 200


def test_a_reworded_program_is_not_carried_when_other_words_go_with_it():
    program = ".items[] | select(.open) | {id, name, owner}"
    failed = f"jq --arg me \"$ME\" '{program} | select(.owner == $me)' all.json"
    passed = f"jq '{program} | select(.owner == \"sam\")' all.json"
    with pytest.raises(UserError, match="quoted program"):
        reword(f"jq '{program}' all.json", Workaround(failed, passed))


def test_nothing_is_carried_where_the_fix_may_lie_in_the_agents_own_words():
    run = Workaround("gh api repos/x/nodes/A/replies", "gh api repos/x/nodes/B/replies --jq .id")
    with pytest.raises(UserError, match="words of its own"):
        reword("Reply with `gh api`.", run)
