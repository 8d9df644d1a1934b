"""A real failure, decided in each of the three ways."""

import shutil

from tests.client.the_skill import run


def test_the_tui_the_command_and_the_skill_leave_the_same_state(client, home, checkout):
    client.headless("deploy it [[fail]]")
    [entry] = home.queued()
    queued = shutil.copytree(home.data, home.path / "as queued")
    [found] = home.json("patterns", "--json")

    def in_the_tui():
        with client.tui() as terminal:
            terminal.expect("Patterns 1")
            terminal.send("2l")
            terminal.expect("1 entry done")

    def by_command():
        home.run("patterns", "--done", found["id"], "--outcome", "lessons")

    def through_the_skill():
        steps = [run("patterns"), run("evidence", entry=entry["id"])]
        client.api.scripts[""] = [*steps, run("patterns --done", pattern=found["id"]), "Decided."]
        done = client.headless(
            "/retrofit-watch:retrofit-watch pending", plugin=checkout, tools=None
        )
        assert done.stdout == "Decided.\n"
        assert found["id"] in client.api.last_seen()

    states = []
    for way in (in_the_tui, by_command, through_the_skill):
        shutil.rmtree(home.store.parent)
        shutil.rmtree(home.data)
        shutil.copytree(queued, home.data)
        way()
        history = [{**each, "done_ts": 0} for each in home.json("history", "--json")]
        states.append((home.json("queue"), history, home.json("patterns", "--all", "--json")))
    assert states[0] == states[1] == states[2]
    assert states[0] == (
        [],
        [{**entry, "done_ts": 0, "outcome": "lessons", "lessons": []}],
        [{**found, "status": "decided", "pending": []}],
    )
