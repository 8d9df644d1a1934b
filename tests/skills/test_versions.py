import random

import pytest

from retrofit_watch.skills.loaded_text import LoadedText
from retrofit_watch.skills.source import Source
from tests.support.fuzzing import SCALE
from tests.support.home import write

TEMPLATE = """\
Deploy $ARGUMENTS: staging comes before prod.
Run `${CLAUDE_SKILL_DIR}/go.sh v$0 $1`, with ${CLAUDE_PLUGIN_ROOT}/lib and ${CLAUDE_PLUGIN_DATA}/db.
Log to ${CLAUDE_PROJECT_DIR}/${CLAUDE_SESSION_ID}.log
"""


def load(template, args="", root="/p/1.0", session="s-1", data="/h/plugins/data/p-m"):
    """As the client fills a skill in."""
    folder, project = f"{root}/skills/deploy", f"/work{root}"
    values = {"SKILL_DIR": folder, "PLUGIN_ROOT": root, "PLUGIN_DATA": data}
    text = template.replace("$ARGUMENTS", args)
    for index, word in enumerate(args.split()[:2]):
        text = text.replace(f"${index}", word)
    for name, value in {**values, "SESSION_ID": session, "PROJECT_DIR": project}.items():
        text = text.replace(f"${{CLAUDE_{name}}}", value)
    return LoadedText(Source.for_skill(folder), text, args, [session, project]).wording


@pytest.mark.parametrize(
    "other",
    [
        {"args": "prod"},
        {"args": "prod now please"},
        {"args": ""},
        {"args": "two\nlines"},
        {"args": "staging", "root": "/elsewhere/2.0"},
        {"args": "staging", "session": "s-2"},
        {"args": "staging", "data": "/ci/plugins/data/p-inline"},
    ],
)
def test_what_the_client_substituted_makes_no_version(other):
    assert load(TEMPLATE, "staging").matches(load(TEMPLATE, **other))


def test_arguments_at_the_end_and_line_ends_make_none():
    assert load("A\nB\n\nARGUMENTS: x", "x").matches(load("A\r\nB\r\n", "y"))


@pytest.mark.parametrize(
    ("old", "new"), [("go.sh", "run.sh"), ("before", "after"), (".log", ".log\nX")]
)
def test_an_edit_makes_one(old, new):
    assert not load(TEMPLATE, "staging").matches(load(TEMPLATE.replace(old, new), "prod"))


def test_the_output_of_a_load_time_command_makes_none(home):
    source = "Branch: !`git branch`\n\nAt ${CLAUDE_EFFORT} effort, fix $ARGUMENTS:\n!`git status`\n"
    folder = write(home.path / "s/SKILL.md", f"---\nname: s\n---\n{source}").parent

    def loaded(branch, effort, args, status, word="fix"):
        text = f"Branch: {branch}\n\nAt {effort} effort, {word} {args}:\n{status}\n"
        return LoadedText(Source.for_skill(str(folder)), text, args, []).wording

    first = loaded("main", "low", "one", "M a\nM b")
    assert first.matches(loaded("topic", "high", "two", ""))
    assert not first.matches(loaded("main", "low", "one", "M a\nM b", word="mend"))


def test_any_arguments_give_one_version_and_any_new_line_another():
    words = ["staging", "prod", "go", "1", "the", "--fast", "a/b.py", "Run", "log", "é"]
    for seed in range(300 * SCALE):
        rng = random.Random(seed)
        first, second = (" ".join(rng.choices(words, k=rng.randint(0, 4))) for _ in range(2))
        assert load(TEMPLATE, first).matches(load(TEMPLATE, second, "/q", "s-2")), seed
        assert not load(TEMPLATE, first).matches(load(TEMPLATE + "Then check.", second)), seed
