"""Seeded property tests. `make soak` runs them at a hundred times this size."""

import json
import random
import shlex

import pytest

from retrofit_watch import Problem, queue
from retrofit_watch.evidence import collect, conversation
from retrofit_watch.hook import state, verbs
from retrofit_watch.hook.session import Session
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals.tally import Ledger
from retrofit_watch.skills.source import Source
from retrofit_watch.system import config
from retrofit_watch.text import shell
from retrofit_watch.triage import brief, scan
from tests.support.fuzzing import SCALE, damaged, mutated, random_session, sample_records
from tests.support.home import record, write


def counts(session):
    tallies = [tally.as_json() for tally in session.ledger.tallies.values()]
    return tallies, session.ledger.retrofitted, session.tracker.current


def read_whole(path):
    session = Session(config.Config())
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
            patch.setattr(Ledger, "could_matter", lambda *_: True)  # the filter changes nothing
            whole = counts(read_whole(path))
        state.save(saved, Session(config.Config()))
        for cut in [*sorted(rng.sample(range(len(content)), rng.randint(0, 30))), len(content)]:
            path.write_bytes(content[:cut])
            session = state.load(saved, config.Config())
            session.catch_up(str(path), 60)
            state.save(saved, session)
        assert counts(session) == whole, seed
        with_friction += any(tally["friction"] for tally in whole[0])
    assert with_friction > 30 * SCALE


def test_the_hook_and_evidence_agree_on_damaged_sessions(home):
    home.kit()
    compared = 0
    for seed in range(60 * SCALE):
        rng = random.Random(seed)
        script = random_session(rng, home)
        path = write(home.transcript(script), damaged(rng, script.records, 0.1))
        ledger = read_whole(path).ledger
        tallies = list(ledger.tallies.values())
        ignored = [Source(source) for source, watch in ledger.verdicts.items() if not watch]
        if any(each.watch.covers(source, source.ref) for source in ignored for each in tallies):
            continue  # the damage made a namesake, and an entry knows its skills by name alone
        skills = [tally.as_json() for tally in tallies]
        entry = Entry(record("s1:1", transcript=str(path), skills=skills))
        counted = sum(tally.friction for tally in tallies)
        assert len(collect.of_entry(entry).points) == counted, seed
        compared += counted
    assert compared > 100 * SCALE


@pytest.mark.parametrize("source", ["generated", "samples"])
def test_no_mutation_of_a_record_crashes_a_reader(home, monkeypatch, request, source):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    home.configure(include=["deploy"])
    if source == "samples":
        sessions = sample_records(request.getfixturevalue("samples"))
    else:
        sessions = [random_session(random.Random(seed), home).records for seed in range(10)]
    for seed in range(100 * SCALE):
        rng = random.Random(seed)
        path = str(write(home.path / "t.jsonl", damaged(rng, rng.choice(sessions))))
        data_dir = str(home.path / f"data{seed}")
        verbs.stop({"session_id": "s1", "transcript_path": path}, data_dir, seed)
        scan.Scanner(config.load(), attended_too=True).examine(path)
        evidence = collect.of_transcript(path, collect.Options(nearby_calls=True))
        text = brief.render([brief.Case(Entry(record("a:1")), evidence)])
        messages = conversation.around(path, 10, collect.Options())
        text += "".join(message.heading + message.text for message in messages)
        assert not {"\x1b", "\0", "\r", "\x9b", "\ud800"} & set(text), seed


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
        verbs.stop(payload, str(home.data), seed)
        for verb in (verbs.stop, verbs.baseline, verbs.pending):
            try:
                verb(mutated(rng, payload), str(home.path / "scratch"), seed)
            except Problem as problem:
                assert "session_id" in str(problem)
    assert len(home.queued()) == 1


def test_no_sequence_of_append_done_and_undo_loses_an_entry(home):
    for seed in range(10 * SCALE):
        rng = random.Random(seed)
        folder = home.path / f"data{seed}"
        dirs, pending, done = [str(folder)], {}, {}
        for step in range(40):
            some = [f"e:{rng.randint(0, step)}" for _ in range(3)]
            move = rng.choice(["append", "append", "done", "undo", "tear"])
            if move == "append":
                new = pending[f"e:{step}"] = record(f"e:{step}", cwd="ç\u2028", extra=[step])
                queue.append(dirs[0], [Entry(new)])
            elif move == "done":
                assert queue.finish(dirs, dict.fromkeys(some), 1) == pending.keys() & some
                done.update({key: pending.pop(key) for key in set(some) if key in pending})
            elif move == "undo":
                assert queue.restore(dirs, some) == done.keys() & some
                pending.update({key: done.pop(key) for key in set(some) if key in done})
            elif folder.exists():
                with open(folder / rng.choice([queue.QUEUE, queue.DONE]), "ab") as file:
                    file.write(b'{"id": "torn')
            listing = queue.read(dirs)
            assert {entry.id: entry.record for entry in listing.pending} == pending
            assert {entry.id for entry in listing.finished} == done.keys()


def test_any_config_gives_settings_or_a_problem_that_names_the_file(home):
    good = {**config.Config().as_json(), "include": ["a"]}
    for seed in range(300 * SCALE):
        path = write(home.cfg / "retrofit-watch.json", damaged(random.Random(seed), [good], 1))
        try:
            settings = config.load().as_json()
        except Problem as problem:
            assert str(problem).startswith(f"{path}:")
        else:
            assert settings.pop("unattended") == "queue"
            assert all(isinstance(name, str) for names in settings.values() for name in names)


def test_the_shell_scanner_recovers_quoted_words_and_survives_anything():
    pieces = [*"ab ;&|<>()$`'\"\\#\n=", "<<", "$(", "é"]
    for seed in range(500 * SCALE):
        rng = random.Random(seed)
        words = ["run", *("".join(rng.choices(pieces, k=rng.randint(0, 8))) for _ in range(4))]
        line = f"{shlex.join(words)} 2>&1 && {shlex.join(words)}"
        assert [segment.words for segment in shell.segments(line)] == [words, words]
        assert all(segment.words for segment in shell.segments("".join(words)))
