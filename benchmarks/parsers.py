"""A search for input that crashes one of our parsers, or takes it more than linear time."""

import itertools
import os
import random
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import report
from retrofit_watch import UserError
from retrofit_watch.skills import rewording, steps
from retrofit_watch.system.config import Config
from retrofit_watch.text import masking, shell_words
from retrofit_watch.text.secrets import by_place, names
from retrofit_watch.triage.transfer import import_files
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder

SECONDS = float(os.environ.get("FUZZ_SECONDS", "20"))  # for each parser
SMALL, TIMES = 4000, 8
PIECES = [
    *"a A 1 - -- _ . / : = @ ' \" ` ( ) [ ] { } < > $ $( ${ | && ; # \\ * ! , % ✗".split(),  # noqa: SIM905
    *(" ", " ", "\n", "\t", "\\\n", "```", "<<a", "./a", "-p", "-u ", "-m ", "\x1b[", "never "),
]
_FRESH = itertools.count()  # or a second try would be answered from a cache
WORDS = sorted({*names.STEMS, *(word for each in by_place.PLACES for word in each.words.split())})


def run() -> None:
    parsers: dict[str, Callable[[str], object]] = {
        "steps": lambda text: list(steps.Steps(f"{text}\n```\n{text}")),
        "shell words": lambda text: (
            shell_words.commands.__wrapped__(text),
            shell_words.without_messages(text),
        ),
        "masking": lambda text: masking.safe(f"{next(_FRESH)} {text}", 1000),
        "rewording": lambda text: rewording.reword(
            f"`a b {text}`", rewording.Workaround(f"a b {text}", f"a c {text}")
        ),
        "imports": _import,
    }
    for name, parse in parsers.items():
        growths = list(_growths(parse))
        growth, unit = max(growths)
        detail = f"{len(growths)} inputs; the worst repeats {unit!r}"
        report(f"{name}: time at {TIMES} times the input", growth, 2 * TIMES, detail)


def _growths(parse: Callable[[str], object]) -> Iterator[tuple[float, str]]:
    rng, deadline = random.Random(0), time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        start, unit = (
            "".join(
                rng.choice(rng.choice([PIECES, PIECES, WORDS])) for _ in range(rng.randint(1, 4))
            )
            for _ in range(2)
        )
        texts = [start + unit * (size // len(unit)) for size in (SMALL, SMALL * TIMES)]
        small, large = (_seconds(parse, text) for text in texts)
        if large > TIMES * small:  # again, in case the machine was busy
            small, large = (min(_seconds(parse, text) for _ in range(3)) for text in texts)
        yield large / max(small, 0.001), unit


def _seconds(parse: Callable[[str], object], text: str) -> float:
    """Time one parse. `timeit` holds off the garbage collector, whose pauses would count."""

    def parse_once() -> None:
        with suppress(UserError):
            parse(text)

    return timeit.timeit(parse_once, timer=time.process_time, number=1)


def _import(text: str) -> object:
    script = TranscriptBuilder("s", "/a", 1).user(text).skill("/b/c", f"Run `./go.sh -a`.\n{text}")
    script.bash(f"./go.sh -a {text}", f"error: {text}", 1).bash(f"./go.sh {text}", text)
    return import_files.read([str(script.say(text).write(Path.home() / "s.jsonl"))], Config())
