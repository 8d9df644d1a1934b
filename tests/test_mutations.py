import random

import pytest

from retrofit_watch import queue
from retrofit_watch.hook import stop
from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs import conversation
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.index import reading
from retrofit_watch.triage.reports import brief, evidence
from tests.support.fuzzing import SCALE, damaged, random_session, sample_records
from tests.support.home import record, write


@pytest.mark.parametrize("source", ["generated", "samples"])
def test_no_mutation_of_a_record_crashes_a_reader(home, monkeypatch, request, triage, source):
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
        stop.stop({"session_id": "s1", "transcript_path": path}, data_dir, seed)
        entry = Entry(record(f"s{seed}:1", transcript=path))
        queue.append(str(home.data), [entry])
        assert not triage.update([entry]).pending[entry.id].transcript.trouble
        text = evidence.to_markdown(reading.read_file(path))
        if triage.board.pending[entry.id].cards:
            text += brief.write(triage, RetroTopic(entries=[entry.id]), lambda _: [])
        messages = conversation.read_around(path, 10)
        text += "".join(message.heading + message.text for message in messages)
        assert not {"\x1b", "\0", "\r", "\x9b", "\ud800"} & set(text), seed
