"""Seeded property tests. `make soak` runs them at a hundred times this size."""

import json
import random

from retrofit_watch import UserError
from retrofit_watch.hook import session_start, state, stop
from retrofit_watch.hook.session import HookSession
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals.session_tallies import SessionTallies
from retrofit_watch.system import config
from tests.support.fuzzing import SCALE, damaged, mutated, random_session
from tests.support.home import write


def counts(session):
    tallies = [tally.as_json() for tally in session.ledger.tallies.values()]
    return tallies, session.ledger.retrofitted, session.tracker.current


def read_whole(path):
    session = HookSession(config.Config())
    session.catch_up(str(path), 60)
    return session


def test_any_cut_into_stops_gives_the_same_signals(home, monkeypatch):
    home.kit()
    saved, with_friction = str(home.data / "state.json"), 0
    for seed in range(60 * SCALE):
        rng = random.Random(seed)
        script = random_session(rng, home)
        if seed % 4 == 0:
            script = script.fork("s2", script.now).user("go").bash("x", status=1)
        path = home.save(script)
        content = path.read_bytes()
        with monkeypatch.context() as patch:
            patch.setattr(
                SessionTallies, "could_matter", lambda *_: True
            )  # the filters change nothing
            patch.setattr("retrofit_watch.hook.session.is_uneventful", lambda *_: False)
            whole = counts(read_whole(path))
        state.save(saved, HookSession(config.Config()))
        for cut in [*sorted(rng.sample(range(len(content)), rng.randint(0, 30))), len(content)]:
            path.write_bytes(content[:cut])
            session = state.load(saved, config.Config())
            session.catch_up(str(path), 60)
            state.save(saved, session)
        assert counts(session) == whole, seed
        with_friction += any(tally["friction"] for tally in whole[0])
    assert with_friction > 30 * SCALE


def test_the_hook_and_evidence_agree_on_damaged_sessions(home, triage):
    home.kit()
    compared = 0
    for seed in range(60 * SCALE):
        rng = random.Random(seed)
        script = random_session(rng, home)
        path = write(home.transcript(script), damaged(rng, script.records, 0.1))
        ledger = read_whole(path).ledger
        tallies = list(ledger.tallies.values())
        ignored = [source for source, watch in ledger.verdicts.items() if not watch]
        if any(each.watch.covers(source, source.path) for source in ignored for each in tallies):
            continue  # the damage made a namesake, and an entry knows its skills by name alone
        counted = sum(tally.friction for tally in tallies)
        entry = Entry.create(
            session=f"s{seed}", transcript=str(path), cwd="", phase=None, tallies=tallies, now=1
        )
        home.enqueue(entry.record)
        # A point under another skill is shown too, where it is tied to one of the entry's.
        points = [
            e for e in triage.evidence(entry).cards if not (e.kind.is_hint or e.source in ignored)
        ]
        assert len(points) == counted, seed
        compared += counted
    assert compared > 100 * SCALE


def test_no_mutation_of_the_payload_or_the_state_repeats_an_entry(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    script = home.failing()
    home.stop(script)
    payload = {"session_id": "s1", "transcript_path": str(home.transcript(script)), "cwd": "/"}
    path = home.data / "sessions/s1.json"
    saved = json.loads(path.read_text())
    for seed in range(300 * SCALE):
        rng = random.Random(seed)
        write(path, damaged(rng, [saved], 1))
        stop.stop(payload, str(home.data), seed)
        for verb in (stop.stop, session_start.baseline, session_start.pending):
            try:
                verb(mutated(rng, payload), str(home.path / "scratch"), seed)
            except UserError as problem:
                assert "session_id" in str(problem)
    assert len(home.queued()) == 1
