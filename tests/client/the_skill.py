"""Steps for the mock that do what the plugin's skill says, word for word."""

import re

from tests.client.mock_api import call


def read_criteria(request):
    return call("Read", file_path=re.search("read `(.*?)`", _text(request))[1])


def run(verb, **values):
    """The skill's first command of that verb, with its placeholders filled in."""

    def step(request):
        command = re.search(f'python3 ".*" {verb} .*', _text(request))[0]
        return call("Bash", command=re.sub(r"<(\w+)>", lambda name: values[name[1]], command))

    return step


def _text(request):
    blocks = (b for m in request["messages"] for b in m["content"] if isinstance(b, dict))
    return next(b["text"] for b in blocks if "Base directory" in b.get("text", ""))
