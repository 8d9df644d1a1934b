"""Asks for a retro in a session where a person is present, and works out how it ended."""

from __future__ import annotations

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.signals import friction
from retrofit_watch.skills import model_prompts
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import describe_counts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.hook.session import HookSession
    from retrofit_watch.signals.due_for_retro import Tally
    from retrofit_watch.system.jsonl import Json

NO_LESSONS = ("no new lessons", "sem licoes novas")


def request_retro(session: HookSession, due: list[Tally]) -> Json:
    """Return the hook reply that asks for a retro on the due skills, and restart their counts."""
    labels = [tally.watch.label for tally in due]
    reply = {
        "systemMessage": f"retrofit-watch: a short retro on {safe_line(', '.join(labels))}",
        "hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": _write_request(due)},
    }
    for tally in due:
        tally.restart()
    session.answering = True
    session.asked_about = labels
    return reply


def classify_answer(answer: str, skill_count: int) -> Outcome:
    """Tell from Claude's answer to a retro whether it found lessons.

    The outcome is `NONE` if the answer says "no new lessons" of every skill, or says nothing else.
    """
    text = friction.to_plain(answer).replace("ç", "c").replace("õ", "o").replace("\u0327", "")
    lines = [line for line in text.split("\n") if line.strip()]
    no_lesson_lines = sum(any(phrase in line for phrase in NO_LESSONS) for line in lines)
    return Outcome.NONE if no_lesson_lines >= min(skill_count, len(lines)) else Outcome.LESSONS


def _write_request(due: list[Tally]) -> str:
    """Write the instructions that ask Claude for a retro on the due skills."""
    skill_lines = [
        f"- {safe_line(tally.watch.label)} ({describe_counts(tally.work, tally.friction)}); "
        f"for a lesson, offer {model_prompts.describe_lesson_action(tally.watch)}"
        for tally in due
    ]
    return "\n".join(
        [
            "retrofit-watch: hold a short retro on the user's own skills that worked here.",
            *skill_lines,
            "If nothing in this session would change one, answer in the user's language with the "
            'single line "retro <skill>: no new lessons" ("retro <skill>: sem lições novas"). '
            f"Otherwise follow {model_prompts.path()}. "
            "Change nothing until the user says yes.",
        ]
    )
