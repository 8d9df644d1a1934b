from tests.support.home import record, write


def test_a_session_in_the_queue_cannot_name_another_file(home):
    write(home.cfg / "secret.jsonl", "")
    (home.cfg / "projects/p").mkdir(parents=True)
    home.enqueue(record("a:1", session="../../secret"))
    assert home.json("queue")[0]["transcript_exists"] is False
