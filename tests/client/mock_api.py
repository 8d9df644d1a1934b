"""A scripted stand-in for the Messages API, on loopback.

`[[name]]` in a prompt chooses a script, and the number of assistant messages since then chooses
its step. A step is text, a tool call, or a function from the request to either.
"""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def call(tool, **arguments):
    return {"name": tool, "input": arguments}


class MockApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"

    def last_seen(self):
        """The whole conversation as the model last saw it."""
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def next_step(self, request):
        if not request.get("tools"):
            return "side call"
        self.requests.append(request)
        name, taken = "", 0
        for message in request["messages"]:
            if message["role"] == "assistant":
                taken += 1
            elif chosen := re.findall(r"\[\[(\w+)\]\]", _typed(message)):
                name, taken = chosen[-1], 0
        steps = self.scripts.get(name, [])
        step = steps[taken] if taken < len(steps) else "Off script."
        return step(request) if callable(step) else step


def _typed(message):
    """Not a tool's result, which may quote a prompt."""
    content = message["content"]
    return content if isinstance(content, str) else " ".join(b.get("text", "") for b in content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            kind, body = "application/json", '{"input_tokens": 100}'
        else:
            events = _events(self.server.next_step(request), request.get("model"))
            lines = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
            kind, body = "text/event-stream", "".join(lines)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _events(step, model):
    unique = uuid.uuid4().hex[:20]
    if isinstance(step, str):
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{unique}", "name": step["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
        reason = "tool_use"
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{unique}", "type": "message", "role": "assistant", "model": model}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
