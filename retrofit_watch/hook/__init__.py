"""Runs the hook verbs for Claude Code, logging any failure so that the session goes on."""

from __future__ import annotations

import os
import sys
import time

from retrofit_watch import UserError
from retrofit_watch.hook import stop
from retrofit_watch.system import jsonl, paths


def run(verb: str) -> None:
    """Run a hook verb on the payload from stdin, and print its reply if there is one."""
    if os.environ.get("RETROFIT_WATCH") == "off":
        return
    data_dir = paths.hook_data_dir()
    try:
        payload = jsonl.parse(sys.stdin.buffer.read())
        if payload is None:
            raise UserError("the payload on stdin is not a JSON object")
        if verb == "stop":
            reply = stop.stop(payload, data_dir, time.time())
        else:
            from retrofit_watch.hook import session_start

            reply = getattr(session_start, verb)(payload, data_dir, time.time())
        if reply:
            # The write is unbuffered, so that a closed pipe fails here and is logged.
            os.write(1, jsonl.dump(reply) + b"\n")
    except (Exception, KeyboardInterrupt) as error:
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, verb, error)
