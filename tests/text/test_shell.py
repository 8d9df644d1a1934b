import random
import shlex

from retrofit_watch.text import shell, shell_words
from tests.support.fuzzing import SCALE


def test_the_shell_scanner_recovers_quoted_words_and_survives_anything():
    pieces = [*"ab ;&|<>()$`'\"\\#\n=", "<<", "$(", "é"]
    for seed in range(500 * SCALE):
        rng = random.Random(seed)
        words = ["run", *("".join(rng.choices(pieces, k=rng.randint(0, 8))) for _ in range(4))]
        line = f"{shlex.join(words)} 2>&1 && {shlex.join(words)}"
        assert [segment.words for segment in shell.segments(line)] == [words, words]
        assert all(segment.words for segment in shell.segments("".join(words)))


def test_a_message_from_a_here_document_is_dropped_whole_whatever_it_quotes():
    command = """git commit -m "$(cat <<'EOF'\nDrop the "skip" rule\nEOF\n)" && git push"""
    assert shell_words.without_messages(command) == 'git commit -m "…" && git push'
