"""However the index comes to be built, it says the same."""

import itertools
import random
import shutil

from retrofit_watch.triage.index import parallel
from retrofit_watch.triage.views import skill_list
from tests.support.fuzzing import SCALE
from tests.support.home import write
from tests.support.stories import MENDED, STEP, loading, mended, stale


class Stopped(BaseException):
    pass


def history(home, rng):
    scripts = []
    for number in range(8):
        name, ago = f"s{number}", 9000 - 500 * number
        script = rng.choice([stale, mended, loading])(home, name, ago)
        if rng.random() < 0.4:
            script.skill(home.path / "theirs", f"Run `lint {name}`.").typed("theirs", name)
        if rng.random() < 0.4:
            agent = script.subagent("a1", "go").skill(
                home.skill(text=STEP), rng.choice([STEP, MENDED])
            )
            agent.bash("./ops/undo.sh --all", "error: unknown flag: --all", 2)
        scripts.append(script.bash("lint", "error: tabs", rng.randint(0, 1)))
    return scripts


def said(triage):
    board = triage.update()
    patterns = [
        (p.id, p.status, len(p.cards), p.before_mend, p.since_mend) for p in board.ranked_patterns
    ]
    sheets = [triage.detail(each.skill) for each in skill_list.summarise_skills(board)]
    releases = [[(r.id, r.first_run, r.count) for r in each.releases] for each in sheets]
    steps = [[(s.line, s.count) for page in each.pages for s in page.steps] for each in sheets]
    return patterns, [(e.summary.skill, e.summary.count) for e in sheets], releases, steps


def test_any_interruptions_and_growth_give_the_index_built_at_once(home, start):
    home.skill(text=STEP)
    for seed in range(5 * SCALE):
        rng = random.Random(seed)
        shutil.rmtree(home.cfg, ignore_errors=True)
        for script in history(home, rng):
            home.save(script)
        whole = {
            path: path.read_bytes() for path in sorted((home.cfg / "projects").rglob("*.jsonl"))
        }
        at_once = said(start())
        shutil.rmtree(home.cfg)
        for share in (0.3, 0.6, 0.9, 1, 1):
            for path, content in whole.items():  # cut anywhere, also within a line
                write(path, content[: int(len(content) * min(1, share * rng.uniform(1, 1.2)))])
            calls, limit = itertools.count(), rng.randrange(120)

            def pause(calls=calls, limit=limit):
                if next(calls) == limit:
                    raise Stopped

            try:
                start().update(pause=pause)
            except Stopped:
                continue
        assert said(start()) == at_once, seed
        assert at_once[0]


def test_several_processes_give_what_one_does(home, start, monkeypatch):
    home.skill(text=STEP)
    for script in history(home, random.Random(1)):
        home.save(script)
    alone = said(start())
    shutil.rmtree(home.store.parent)
    monkeypatch.setattr(parallel, "PARALLEL_BYTES", 0)
    monkeypatch.setattr(parallel, "BATCH_BYTES", 1)
    assert said(start()) == alone
