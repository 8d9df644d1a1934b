"""The config and the queue, as people and their editors save them."""

import json

import pytest

from retrofit_watch import Problem
from retrofit_watch.system import config
from tests.support.home import record, write

SETTINGS = (
    json.dumps({"owners": ["Ação"], "unattended": "off"}, indent=2, ensure_ascii=False) + "\n"
)
FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


def load(home, content):
    write(home.cfg / "retrofit-watch.json", content)
    return config.load()


@pytest.mark.parametrize(
    "content",
    [
        *(form(SETTINGS) for form in FORMS.values()),
        *(SETTINGS.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be")),
        '{"owners": " Ação ", "unattended": "OFF"}',
    ],
)
def test_the_same_config(home, content):
    settings = load(home, content)
    assert (settings.owners, settings.unattended, settings.kits) == (["Ação"], "off", ["sdd"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"owners": ["a"]\n"kits": []}', ":3: not valid JSON"),
        ('{\n"owners": "a, b"}', ':2: "owners" is one string with a comma'),
        ('{"kits": [],\n"kits": ["a"]}', ':2: "kits" is given twice'),
        ('{"exclude": null}', ':1: "exclude" must be a list of strings'),
        ('{"include": {"a": "b"}}', ':1: "include" must be a list of strings'),
        ('{"unattended": false}', ':1: "unattended" must be "queue" or "off"'),
        ("[]", ":1: must be one JSON object"),
        (SETTINGS.encode("cp1252"), ":3: not UTF-8"),
        pytest.param("[" * 200_000, ":1: not valid JSON", id="deep"),
        pytest.param(" " * (1 << 20) + "{}", ": larger than the limit of 1 MiB", id="large"),
    ],
)
def test_an_ambiguous_config_is_named_with_its_line_and_cause(home, content, message):
    with pytest.raises(Problem) as caught:
        load(home, content)
    assert f"retrofit-watch.json{message}" in str(caught.value)


def test_an_unknown_key_is_logged_and_the_rest_holds(home):
    home.configure(ownrs=["a"])
    home.stop(home.failing())
    assert '"ownrs" is an unknown key' in home.errors()
    assert len(home.queued()) == 1


@pytest.mark.parametrize("form", FORMS)
def test_the_same_queue(home, form):
    entries = [record("a:1", cwd="/ação"), record("b:1")]
    text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    write(home.data / "queue.jsonl", FORMS[form](text))
    home.enqueue(record("c:1"))
    home.run("queue", "--done", "a:1", "b:1")
    home.run("queue", "--undo", "a:1", "b:1")
    done = home.run("queue")
    expected = [{**entry, "transcript_exists": False} for entry in (record("c:1"), *entries)]
    assert (json.loads(done.stdout), done.stderr) == (expected, b"")
