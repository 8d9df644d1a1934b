import random
import shlex

from retrofit_watch.text import shell
from tests.support.fuzzing import SCALE


def test_the_shell_scanner_recovers_quoted_words_and_survives_anything():
    pieces = [*"ab ;&|<>()$`'\"\\#\n=", "<<", "$(", "é"]
    for seed in range(500 * SCALE):
        rng = random.Random(seed)
        words = ["run", *("".join(rng.choices(pieces, k=rng.randint(0, 8))) for _ in range(4))]
        line = f"{shlex.join(words)} 2>&1 && {shlex.join(words)}"
        assert [segment.words for segment in shell.segments(line)] == [words, words]
        assert all(segment.words for segment in shell.segments("".join(words)))
