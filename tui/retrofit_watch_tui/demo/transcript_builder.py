"""Writes a transcript in the client's format, a step at a time.

The tests of the core use it too, so it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any


class TranscriptBuilder:
    """A transcript under construction. Most methods return it, so that calls chain.

    Each record takes `pace` seconds.
    """

    def __init__(self, session: str, cwd: str, started: float, **fields: Any) -> None:
        self.session = session
        self.cwd = cwd
        self.now = started
        self.pace = 1
        self.records: list[dict[str, Any]] = []
        self.usage: dict[str, int] = {}  # the token counts of each request from here on
        self.subagents: dict[str, TranscriptBuilder] = {}
        self._fields = {"entrypoint": "sdk-cli", "gitBranch": "main", **fields}

    def add(self, kind: str, **fields: Any) -> TranscriptBuilder:
        """Add a record of this type, with the fields that every record has."""
        self.now += self.pace
        self.records.append(
            {
                "type": kind,
                "uuid": self._new_id(""),
                "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(self.now)),
                "sessionId": self.session,
                "cwd": self.cwd,
                **self._fields,
                **fields,
            }
        )
        return self

    def user(self, content: Any, **fields: Any) -> TranscriptBuilder:
        """Add a user's message."""
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block: dict[str, Any], message: str = "") -> TranscriptBuilder:
        """Add one block of the assistant's message, whose id is `message` or else a new one."""
        body = {"id": message or self._new_id("msg_"), "role": "assistant", "content": [block]}
        return self.add("assistant", message={**body, "usage": self.usage} if self.usage else body)

    def say(self, prose: str) -> TranscriptBuilder:
        """Add the assistant's words."""
        return self.assistant({"type": "text", "text": prose})

    def request(self, tool: str, arguments: dict[str, Any], message: str = "") -> str:
        """Add a tool call that has no result yet, and return its id."""
        call = self._new_id("toolu_")
        self.assistant({"type": "tool_use", "id": call, "name": tool, "input": arguments}, message)
        return call

    def result(
        self, call: str, output: str = "", failed: bool = False, **fields: Any
    ) -> TranscriptBuilder:
        """Add the result of the tool call whose id is `call`."""
        block = {"tool_use_id": call, "type": "tool_result", "content": output, "is_error": failed}
        return self.user([block], **fields)

    def tool(
        self, name: str, output: str = "", error: str = "", **arguments: Any
    ) -> TranscriptBuilder:
        """Add a tool call and its result, which is a failure if `error` is given."""
        return self.result(self.request(name, arguments), error or output, bool(error))

    def bash(self, command: str, output: str = "", status: int = 0) -> TranscriptBuilder:
        """Add a shell command, with its output and exit status."""
        error = f"Exit code {status}\n{output}".strip() if status else ""
        return self.tool("Bash", output, error, command=command)

    def typed(self, name: str, args: str = "") -> TranscriptBuilder:
        """Add a slash command that the user typed."""
        return self.user(
            f"<command-name>/{name}</command-name>\n<command-args>{args}</command-args>"
        )

    def instructions(self, folder: Path | str, text: str = "", **fields: Any) -> TranscriptBuilder:
        """Add the message in which the client gives a skill's folder and text."""
        body = f"Base directory for this skill: {folder}\n\n{text}"
        return self.user([{"type": "text", "text": body}], isMeta=True, **fields)

    def skill(
        self, folder: Path | str, text: str = "", name: str = "", message: str = ""
    ) -> TranscriptBuilder:
        """Add a call of the Skill tool, and the text that it loads."""
        name = name or Path(folder).name
        call = self.request("Skill", {"skill": name}, message)
        self.result(call, f"Launching skill: {name}")
        return self.instructions(folder, text, sourceToolUseID=call)

    def command(self, name: str, text: str, args: str = "") -> TranscriptBuilder:
        """Add a typed command of `.claude/commands`, and its text."""
        return self.typed(name, args).user([{"type": "text", "text": text}], isMeta=True)

    def agent(self, name: str, prompt: str, text: str = "") -> TranscriptBuilder:
        """Begin a session that is one agent, as `--agent` does. An older client gives no text."""
        self.records.append(
            {"type": "agent-setting", "agentSetting": name, "sessionId": self.session}
        )
        snapshot = {"type": "prompt_snapshot", "systemPrompt": [text.strip()]}
        self.user(prompt)
        return self.add("attachment", attachment=snapshot) if text else self

    def exit(self, over_budget: bool = False) -> TranscriptBuilder:
        """End a headless run, as the client does even when it cuts one off."""
        if over_budget:
            self.add("attachment", attachment={"type": "budget_usd", "total": 2})
        self.records.append({"type": "cost-state", "totalCostUSD": 2.1 if over_budget else 0.4})
        return self

    def offer(self, **descriptions: str) -> TranscriptBuilder:
        """Add the listing of the skills that the model may use."""
        lines = "\n".join(f"- {name}: {words}" for name, words in descriptions.items())
        return self.add("attachment", attachment={"type": "skill_listing", "content": lines})

    def project_files(self, texts: dict[str, str], kind: str = "Project") -> TranscriptBuilder:
        """Add the record of the instruction files that the client loaded, by their names."""
        files = [
            {"path": str(Path(self.cwd, name)), "type": kind, "content": text.strip()}
            for name, text in texts.items()
        ]
        return self.add("attachment", attachment={"type": "instructions", "files": files})

    def wait(self, seconds: float) -> TranscriptBuilder:
        """Move the clock on before the next record."""
        self.now += seconds
        return self

    def subagent(
        self, agent: str, task: str, kind: str = "general-purpose", text: str = ""
    ) -> TranscriptBuilder:
        """Start a subagent, and return its transcript. Only a custom agent has a `text`."""
        call = self.request("Agent", {"subagent_type": kind, "prompt": task})
        script = TranscriptBuilder(f"{self.session}-{agent}", self.cwd, self.now, isSidechain=True)
        script.user(task)
        script.usage = self.usage
        self.subagents[agent] = script
        if text:
            script.add("attachment", attachment={"type": "prompt_snapshot", "systemPrompt": [text]})
        self.result(call, "Done.", toolUseResult={"agentId": agent})
        return script

    def fork(self, session: str, started: float) -> TranscriptBuilder:
        """Return a new session that starts with copies of this one's records, as a fork does."""
        fork = TranscriptBuilder(session, self.cwd, started, **self._fields)
        fork.usage = self.usage
        for record in self.records:
            if record["type"] == "cost-state":
                continue
            origin = record.get("requestSessionId", self.session)
            mark = {"requestSessionId": origin} if record["type"] == "assistant" else {}
            fork.records.append({**record, "sessionId": session, **mark})
        return fork

    def write(self, path: Path) -> Path:
        """Write the transcript and its subagents' transcripts, and return `path`."""
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (
            json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"
            for record in self.records
        )
        path.write_bytes("".join(lines).encode())
        os.utime(path, (self.now, self.now))
        for agent, script in self.subagents.items():
            script.write(path.with_suffix("") / "subagents" / f"agent-{agent}.jsonl")
        return path

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}{self.session}-{len(self.records)}"
