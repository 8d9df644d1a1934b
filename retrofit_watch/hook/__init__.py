"""The verbs that Claude Code runs. Whatever goes wrong is logged, and the session goes on."""

from __future__ import annotations

import os
import sys
import time

from retrofit_watch import UserError
from retrofit_watch.hook import verbs
from retrofit_watch.system import jsonl, paths


def run(verb: str) -> None:
    """Read the payload from stdin, and print the reply if there is one."""
    if os.environ.get("RETROFIT_WATCH") == "off":
        return
    data_dir = paths.hook_data_dir()
    try:
        payload = jsonl.parse(sys.stdin.buffer.read())
        if payload is None:
            raise UserError("the payload on stdin is not a JSON object")
        reply = getattr(verbs, verb)(payload, data_dir, time.time())
        if reply:
            os.write(1, jsonl.dump(reply) + b"\n")  # unbuffered: a closed pipe fails here
    except (Exception, KeyboardInterrupt) as error:
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, verb, error)
