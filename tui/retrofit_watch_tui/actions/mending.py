"""`p` and `F`: from a card to a mend or a filed finding, by way of its diff."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.model.reply import ModelReply
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import one_line, safe_line
from retrofit_watch.text.plurals import entries
from retrofit_watch.triage import running_sessions
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.edits import commit_checks, targets
from retrofit_watch.triage.edits.committing import CommitResult
from retrofit_watch.triage.edits.editable_files import CODEC
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.mending import EditRequest, Mender
from retrofit_watch.triage.reports import edit_words
from retrofit_watch_tui.actions import editing, lookups
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs import consent
from retrofit_watch_tui.dialogs.chooser import Chooser
from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.dialogs.diff import Diff
from retrofit_watch_tui.dialogs.prompt import Prompt
from retrofit_watch_tui.dialogs.question import Question
from retrofit_watch_tui.render.text import WARNING, line
from retrofit_watch_tui.tabs.tab import Aim, Tab
from retrofit_watch_tui.widgets.field import Field

DRAFTING, COMMITTING = "drafting", "committing"


def refuse_while_committing(desk: Desk) -> None:
    if desk.jobs.is_running(COMMITTING):
        raise UserError("git is still committing the last edit.")


async def begin(desk: Desk, aim: Aim, tab: Tab, as_finding: bool | None = None) -> None:
    """On a pattern; where there is none, on a lesson of a retro."""
    if as_finding and aim.skill and not aim.skill.owning_kit:
        raise UserError(f"{aim.skill.label} is not part of a kit. p mends it.")
    if aim.pattern:
        await _Mender(desk, tab, aim.pattern.id, aim, as_finding).begin()
    else:
        await of_lessons(desk, tab, tab.topic(keys) if (keys := tab.chosen()) else RetroTopic())


async def of_lessons(desk: Desk, tab: Tab, topic: RetroTopic) -> None:
    found = targets.of_lessons(desk.triage.refresh(), topic)
    by_words = {one_line(each.summary): each for each in found}

    async def chosen(words: str) -> None:
        target = by_words[words]
        aim, is_a_kits = Aim(target.skill, target.pattern), bool(target.skill.owning_kit)
        await _Mender(desk, tab, target.id, aim, as_finding=is_a_kits).begin()

    if not found:
        raise UserError("There is no lesson here to mend.")
    if len(by_words) == 1:
        return await chosen(*by_words)
    choices = {words: each.skill.name for words, each in by_words.items()}
    return await desk.open(Chooser("Which lesson?", choices, desk.afterwards(chosen)))


class _Mender:
    def __init__(self, desk: Desk, tab: Tab, id_: str, aim: Aim, as_finding: bool | None) -> None:
        self._desk, self._tab, self._aim = desk, tab, aim
        self._mending = Mender(desk.triage, id_, as_finding)

    async def begin(self) -> None:
        refuse_while_committing(self._desk)
        skill = self._mending.target.skill
        if editing.has_a_clone(self._desk, skill):
            await editing.with_source(self._desk, Aim(skill), lambda _: self._offer())
        else:
            await self._offer()

    async def _offer(self) -> None:
        try:
            proposal = self._mending.proposal()
        except UserError as problem:
            applied = self._mending.target.standing_edit
            await (self._offer_to_undo(applied.why) if applied else self._ask("", str(problem)))
        else:
            await self._show(proposal)

    async def _offer_to_undo(self, why: str) -> None:
        async def answered(key: str) -> None:
            if key == "u":
                self._desk.status.say(self._tab.undo_edit(self._mending.id))
            elif key == "a":
                await self._ask("")

        heading, again = "This is mended already", "Ask for another edit"
        if self._mending.is_a_finding:
            heading, again = "This is filed already", "Have claude note that it recurred"
        answers = {"u": "Take it back", "a": again, "escape": "Back"}
        then = self._desk.afterwards(answered)
        await self._desk.open(Question(heading, [[line(why)]], answers, then))

    # The diff.

    async def _show(self, proposal: Proposal, message: str = "") -> None:
        desk, path = self._desk, proposal.revisions[0].file.path
        message = message or self._mending.message(proposal)
        now = desk.triage.clock()
        busy = edit_words.running_phases(proposal, desk.triage.board, now)
        if not busy and path and running_sessions.is_running_in(git.root(path) or path, now):
            busy = "A session seems to be running in this checkout."

        def obstacle(with_copies: bool) -> str:
            return commit_checks.obstacle(
                [each.file.path for each in proposal.changes(with_copies)]
            )

        async def answered(answer: tuple[str, bool]) -> None:
            key, with_copies = answer
            if key in ("enter", "c"):
                self._apply(proposal, with_copies, message if key == "c" else "")
            elif key == "m":
                await self._show(proposal, editing.reworded(desk, message))
            elif key == "w":
                await editing.choose_checkout(desk, proposal.target.skill, self._move_to)
            elif key == "a" and proposal.edit.is_a_plain_item:  # there is nothing to turn down
                await self._ask("")
            elif key == "p":
                await _Mender(desk, self._tab, self._mending.id, self._aim, False).begin()
            elif key == "a":
                heading, question = "Ask claude for another edit", "What should be different?"
                await desk.open(Prompt(heading, question, desk.afterwards(self._ask), True))
            elif key == "e":
                await self._rework(proposal, [each.after for each in proposal.revisions])
            elif key == "x":
                self._tab.did(self._tab.cursor or "", self._mending.reject(proposal))
                again = "F" if proposal.edit.is_a_finding else "p"
                desk.status.say(
                    f"Rejected. {again} asks claude for another; u brings this one back."
                )
            elif key == "Y":
                lookups.copy_report(desk, self._mending.id)

        await desk.open(Diff(proposal, message, busy, obstacle, desk.afterwards(answered)))

    async def _move_to(self, checkout: str) -> None:
        self._mending.choose(checkout)
        await self._offer()

    def _apply(self, proposal: Proposal, with_copies: bool, message: str) -> None:
        """With a message, commit it too."""
        desk, mending, to_commit = self._desk, self._mending, bool(message)
        finished = mending.apply(proposal, with_copies, to_commit).finished
        self._tab.applied(mending.id)
        name = safe_line(paths.base_name(proposal.revisions[0].file.path))
        verb = "Filed in" if mending.is_a_finding else "Mended"
        done = f"{verb} {name}:{proposal.revisions[0].first_line}"
        if finished:
            done += f"; {entries(len(finished))} done"

        def commit(_pause: Pause) -> CommitResult | UserError:
            try:
                return mending.commit(proposal, with_copies, message, lends_terminal=False)
            except UserError as problem:
                return problem

        def tell(made: CommitResult | UserError) -> None:
            desk.on_change()
            is_busy = isinstance(desk.app.screen, Dialog) or isinstance(desk.app.focused, Field)
            if isinstance(made, UserError) and is_busy:
                desk.status.say(safe_line(str(made), 500), warn=True, stays=True)
            elif isinstance(made, UserError):
                desk.status.say(f"{done}. It is not committed.", warn=True)
                blocks = [[line(str(made), WARNING)]]
                desk.app.push_screen(
                    Question("The commit failed", blocks, {"escape": "Back"}, bool)
                )
            else:
                said = f"{done}. Committed as {made.commit}"
                desk.status.say(f"{made.notice} {said}".strip(), warn=bool(made.notice))

        if to_commit:
            desk.jobs.run(COMMITTING, commit, tell)
        desk.status.say(
            f"{done}. " + ("Committing…" if to_commit else "Not committed; u undoes it.")
        )

    async def _rework(self, proposal: Proposal, texts: list[str]) -> None:
        """In the editor, on copies. Nothing of the skill is written until the diff is accepted."""
        desk, edited = self._desk, []
        with tempfile.TemporaryDirectory(prefix="retrofit-watch-edit-") as folder:
            for revision, text in zip(proposal.revisions, texts, strict=True):
                copy = Path(folder, paths.base_name(revision.file.name))
                copy.write_bytes(text.encode(*CODEC))
                editing.in_editor(desk, str(copy), revision.first_line)
                edited.append(copy.read_bytes().decode(*CODEC))
        try:
            is_same = edited == [each.after for each in proposal.revisions]
            await self._show(proposal if is_same else self._mending.rework(proposal, edited))
        except UserError as problem:
            blocks, answers = [[line(str(problem))]], {"e": "Go on editing", "escape": "Discard it"}
            then = desk.afterwards(
                lambda key: self._rework(proposal, edited) if key == "e" else self._show(proposal)
            )
            await desk.open(Question("That edit is refused", blocks, answers, then))

    # The model.

    async def _ask(self, remark: str, why_none: str = "") -> None:
        desk = self._desk
        if desk.jobs.is_running(DRAFTING):
            raise UserError("claude is still drafting an edit.")
        asked, skill = self._mending.question(remark), self._mending.target.skill
        sentences = [safe_line(why_none, 600)] * bool(why_none) + desk.model.caveats(
            asked.sentences
        )
        acts: dict[str, Callable[[], object]] = {
            "enter": lambda: self._send(asked),
            "e": lambda: editing.edit(desk, self._aim),
            "w": lambda: editing.choose_checkout(desk, skill, self._move_to),
        }
        then = desk.afterwards(lambda key: acts.get(str(key), bool)())
        heading, others = "Have claude draft the edit", {"e": "Edit it yourself"}
        if self._mending.is_a_finding:
            heading, others = "Have claude write the finding", {}
        elif desk.triage.checkouts(skill)[1:]:
            others["w"] = "Checkout"
        await desk.open(consent.dialog(heading, sentences, asked.request, then, others))

    async def _send(self, asked: EditRequest) -> None:
        desk, client = self._desk, self._desk.model.client()

        def draft(pause: Pause) -> tuple[Proposal | UserError, float]:
            reply = ModelReply()
            try:
                reply = client.ask(asked.request, asked.recipient, pause)
                return self._mending.take(asked, reply), reply.cost
            except UserError as problem:
                return problem, reply.cost

        def tell(result: tuple[Proposal | UserError, float]) -> None:
            drafted, cost = result
            # A diff that opened by itself could take a key that was meant for the list.
            is_awaited = waiting.action_close()
            if isinstance(drafted, UserError):
                desk.status.say(f"{drafted} (${cost:.2f})", warn=True, stays=True)
            elif is_awaited or drafted.not_kept_for:
                desk.status.say(f"That cost ${cost:.2f}.")
                desk.app.call_next(self._show, drafted)
            else:
                what, key = ("finding", "F") if drafted.edit.is_a_finding else ("edit", "p")
                news = f"The {what} for {drafted.target.skill.name} is drafted."
                desk.status.say(f"{news} {key} on its card shows it.", stays=True)

        waiting = Question(
            "Drafting",
            [[line("claude is drafting the edit. This can take a minute.")]],
            {"escape": "Go on working meanwhile", "x": "Cancel it"},
            lambda key: desk.jobs.cancel(DRAFTING) if key == "x" else None,
        )
        await desk.open(waiting)
        desk.jobs.run(DRAFTING, draft, tell)
