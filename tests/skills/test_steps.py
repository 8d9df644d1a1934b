import random

import pytest

from retrofit_watch.skills import steps, templates
from retrofit_watch.text import shell_words
from tests.support.fuzzing import SCALE


def commands(text):
    return [
        (step.index + 1 + each.offset, " ".join(each.words).replace(templates.HOLE, "_"))
        for step in steps.Steps(text)
        for each in step.commands
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `tool a <name>`, then `tool b {x} $Y`.", [(1, "tool a _"), (1, "tool b _ _")]),
        ("```sh\n# why\n$ tool a \\\n  --b\ntool c\n```", [(3, "tool a --b"), (5, "tool c")]),
        ("- ```bash\n  a &&\n  b\n  ```", [(2, "a"), (3, "b")]),
        ("```\nit's prose\ntool a\n```", [(3, "tool a")]),
        ("| Push | `tool a \\| wc` |", [(1, "tool a"), (1, "wc")]),
        ("Never run `tool a`. Run `tool b`.", [(1, "tool b")]),
        ("```python\nprint(1)\n```", []),
    ],
)
def test_commands(text, expected):
    assert [
        each for each in commands(text) if each[1].startswith(("tool", "a", "b", "wc"))
    ] == expected


def test_any_command_of_a_skill_fits_the_call_that_fills_it_in():
    chance = random.Random(11)
    words = ["--env", "-v", "push", "a/b.txt", "<name>", "{id}", "$BRANCH", "--tag=<tag>"]
    for _ in range(200 * SCALE):
        written = " ".join(["tool", *chance.sample(words, chance.randint(1, 5))])
        frame = chance.choice(
            ["Run `{}`.", "```bash\n{}\n```", "1. Go:\r\n   ```\r\n   {}\r\n   ```"]
        )
        [step] = steps.Steps(frame.format(written))
        call = templates.with_holes(written).replace(templates.HOLE, "x7")
        fit = step.commands[0].template.fit(tuple(shell_words.commands(call)[0].words))
        assert fit.is_faithful, (written, call)


def test_any_text_has_its_steps_on_its_own_lines():
    chance = random.Random(12)
    pieces = ["```", "~~~", "bash", "\n", "\n", "\r\n", "`", "'", '"', "$(", ")", "\\", " ", "    "]
    pieces += ["<<E", "E", "a/b.md", "tool", "&&", "|", "<x>", "--f", "#", "\0", "\x01", "é", "x=1"]
    for _ in range(1500 * SCALE):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 40)))
        lines = text.split("\n")
        for step in steps.Steps(text):
            assert step.lines[0] == lines[step.index].strip(), text
            assert all(each.words and each.offset < len(step.lines) for each in step.commands), text
