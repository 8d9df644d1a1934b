"""Mends a skill (`p`) or files a finding (`F`), after showing the diff."""

import tempfile
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.model.reply import ModelReply
from retrofit_watch.system import git, paths
from retrofit_watch.system.pausing import Pause
from retrofit_watch.text.masking import one_line, safe_line
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage import running_sessions
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.edits import targets
from retrofit_watch.triage.edits.committing import CommitResult
from retrofit_watch.triage.edits.editable_files import CODEC
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch.triage.mending import EditRequest, Mender
from retrofit_watch.triage.reports import edit_words
from retrofit_watch_tui.actions import copying, editing
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs import consent
from retrofit_watch_tui.dialogs.choice import ChoiceDialog
from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.dialogs.diff import DiffAnswer, DiffDialog
from retrofit_watch_tui.dialogs.question import QuestionDialog
from retrofit_watch_tui.dialogs.text_input import TextInputDialog
from retrofit_watch_tui.render.text import WARNING, line
from retrofit_watch_tui.tabs.tab import CursorTarget, Tab
from retrofit_watch_tui.widgets.text_field import TextField

DRAFTING = "drafting"
COMMITTING = "committing"


def refuse_while_committing(context: ActionContext) -> None:
    if context.jobs.is_running(COMMITTING):
        raise UserError("git is still committing the last edit.")


async def begin(
    context: ActionContext, target: CursorTarget, tab: Tab, as_finding: bool | None = None
) -> None:
    """Start to mend the pattern under the cursor or, if there is none, a lesson of a retro."""
    if as_finding and target.skill and not target.skill.owning_kit:
        raise UserError(f"{target.skill.label} is not part of a kit. p mends it.")
    if target.pattern:
        await _MendFlow(context, tab, target.pattern.id, target, as_finding).begin()
    else:
        keys = tab.chosen_rows()
        await mend_a_lesson(context, tab, tab.topic(keys) if keys else RetroTopic())


async def mend_a_lesson(context: ActionContext, tab: Tab, topic: RetroTopic) -> None:
    """Start to mend one of the topic's lessons, asking which if there are several."""
    lessons = targets.find_for_lessons(context.triage.refresh(), topic)
    if not lessons:
        raise UserError("There is no lesson here to mend.")
    by_summary = {one_line(lesson.summary): lesson for lesson in lessons}

    async def mend(summary: str) -> None:
        lesson = by_summary[summary]
        target = CursorTarget(lesson.skill, lesson.pattern)
        as_finding = bool(lesson.skill.owning_kit)
        await _MendFlow(context, tab, lesson.id, target, as_finding).begin()

    if len(by_summary) == 1:
        [only_summary] = by_summary
        await mend(only_summary)
    else:
        choices = {summary: lesson.skill.name for summary, lesson in by_summary.items()}
        await context.open(ChoiceDialog("Which lesson?", choices, context.dialog_callback(mend)))


class _MendFlow:
    """The dialogs that lead from one pattern or lesson to an applied edit or a filed finding."""

    def __init__(
        self,
        context: ActionContext,
        tab: Tab,
        id_: str,
        target: CursorTarget,
        as_finding: bool | None,
    ) -> None:
        self._context = context
        self._tab = tab
        self._target = target
        self._mender = Mender(context.triage, id_, as_finding)

    async def begin(self) -> None:
        """Ask for the skill's clone if it is needed and unknown, and then propose an edit."""
        refuse_while_committing(self._context)
        skill = self._mender.target.skill
        if editing.has_a_clone(self._context, skill):
            await editing.with_source(self._context, CursorTarget(skill), lambda _: self._propose())
        else:
            await self._propose()

    async def _propose(self) -> None:
        """Show the proposed edit. If there is none, offer to undo the last or to draft one."""
        try:
            proposal = self._mender.proposal()
        except UserError as problem:
            applied = self._mender.target.standing_edit
            if applied:
                await self._offer_to_undo(applied.why)
            else:
                await self._ask_for_draft("", str(problem))
        else:
            await self._show_diff(proposal)

    async def _offer_to_undo(self, why: str) -> None:
        """Say that an edit is applied already, and offer to take it back or ask for another."""

        async def on_answer(key: str) -> None:
            if key == "u":
                self._context.status.say(self._tab.undo_edit(self._mender.id))
            elif key == "a":
                await self._ask_for_draft("")

        if self._mender.is_a_finding:
            heading = "This is filed already"
            again = "Have claude note that it recurred"
        else:
            heading = "This is mended already"
            again = "Ask for another edit"
        answers = {"u": "Take it back", "a": again, "escape": "Back"}
        then = self._context.dialog_callback(on_answer)
        await self._context.open(QuestionDialog(heading, [[line(why)]], answers, then))

    # The diff.

    async def _show_diff(self, proposal: Proposal, message: str = "") -> None:
        """Open the diff, and act on the user's answer. `message` replaces the commit message."""
        context = self._context
        path = proposal.revisions[0].file.path
        message = message or self._mender.commit_message(proposal)
        now = context.triage.clock()
        busy = edit_words.warn_of_running_phases(proposal, context.triage.board, now)
        if not busy and path and running_sessions.is_running_in(git.root(path) or path, now):
            busy = "A session seems to be running in this checkout."

        async def on_answer(answer: DiffAnswer) -> None:
            key, proposal, with_copies = answer
            if key in ("enter", "c"):
                self._apply(proposal, with_copies, message if key == "c" else "")
            elif key == "m":
                await self._show_diff(proposal, editing.edit_commit_message(context, message))
            elif key == "w":
                await editing.choose_checkout(context, proposal.target.skill, self._use_checkout)
            elif key == "a" and proposal.edit.is_a_plain_item:  # there is nothing to turn down
                await self._ask_for_draft("")
            elif key == "p":
                await _MendFlow(context, self._tab, self._mender.id, self._target, False).begin()
            elif key == "a":
                dialog = TextInputDialog(
                    "Ask claude for another edit",
                    "What should be different?",
                    context.dialog_callback(self._ask_for_draft),
                    may_be_empty=True,
                )
                await context.open(dialog)
            elif key == "e":
                await self._edit_by_hand(
                    proposal, [revision.after for revision in proposal.revisions]
                )
            elif key == "x":
                self._tab.record_decision(self._tab.cursor or "", self._mender.reject(proposal))
                again = "F" if proposal.edit.is_a_finding else "p"
                context.status.say(
                    f"Rejected. {again} asks claude for another; u brings this one back."
                )
            elif key == "Y":
                copying.copy_report(context, self._mender.id)

        await context.open(DiffDialog(proposal, message, busy, context.dialog_callback(on_answer)))

    async def _use_checkout(self, checkout: str) -> None:
        """Propose the edit again, in another checkout."""
        self._mender.choose_checkout(checkout)
        await self._propose()

    def _apply(self, proposal: Proposal, with_copies: bool, message: str) -> None:
        """Write the edit, and commit it in the background if there is a commit message."""
        should_commit = bool(message)
        finished = self._mender.apply(proposal, with_copies, should_commit).finished
        self._tab.record_edit(self._mender.id)
        name = safe_line(paths.base_name(proposal.revisions[0].file.path))
        verb = "Filed in" if self._mender.is_a_finding else "Mended"
        summary = f"{verb} {name}:{proposal.revisions[0].first_line}"
        if other_lines := len(proposal.line_edits) - len(proposal.left_out) if with_copies else 0:
            summary += f" and {count(other_lines, 'other line')}"
        if finished:
            summary += f"; {entries(len(finished))} done"

        def commit(_pause: Pause) -> CommitResult | UserError:
            try:
                return self._mender.commit(proposal, with_copies, message, lends_terminal=False)
            except UserError as problem:
                return problem

        if should_commit:
            self._context.jobs.run(
                COMMITTING, commit, lambda result: self._report_commit(result, summary)
            )
            self._context.status.say(f"{summary}. Committing…")
        else:
            self._context.status.say(f"{summary}. Not committed; u undoes it.")

    def _report_commit(self, result: CommitResult | UserError, summary: str) -> None:
        """Say how the commit went. A failure opens a dialog, unless that would take typed keys."""
        context = self._context
        context.on_change()
        if not isinstance(result, UserError):
            report = f"{summary}. Committed as {result.commit}"
            context.status.say(f"{result.notice} {report}".strip(), warn=bool(result.notice))
        elif isinstance(context.app.screen, Dialog) or isinstance(context.app.focused, TextField):
            context.status.say(safe_line(str(result), 500), warn=True, stays=True)
        else:
            context.status.say(f"{summary}. It is not committed.", warn=True)
            blocks = [[line(str(result), WARNING)]]
            context.app.push_screen(QuestionDialog("The commit failed", blocks, {"escape": "Back"}))

    async def _edit_by_hand(self, proposal: Proposal, texts: list[str]) -> None:
        """Open `texts` in the editor as temporary files, and show the diff that results.

        Nothing of the skill is written until the diff is accepted.
        """
        context = self._context
        edited = []
        with tempfile.TemporaryDirectory(prefix="retrofit-watch-edit-") as folder:
            for revision, text in zip(proposal.revisions, texts, strict=True):
                copy = Path(folder, paths.base_name(revision.file.name))
                copy.write_bytes(text.encode(*CODEC))
                editing.open_in_editor(context, str(copy), revision.first_line)
                edited.append(copy.read_bytes().decode(*CODEC))
        try:
            is_same = edited == [revision.after for revision in proposal.revisions]
            await self._show_diff(proposal if is_same else self._mender.rework(proposal, edited))
        except UserError as problem:
            blocks = [[line(str(problem))]]
            answers = {"e": "Go on editing", "escape": "Discard it"}
            then = context.dialog_callback(
                lambda key: (
                    self._edit_by_hand(proposal, edited)
                    if key == "e"
                    else self._show_diff(proposal)
                )
            )
            await context.open(QuestionDialog("That edit is refused", blocks, answers, then))

    # The model.

    async def _ask_for_draft(self, remark: str, why_no_proposal: str = "") -> None:
        """Ask for consent to have the model draft an edit, passing on the user's `remark`."""
        context = self._context
        if context.jobs.is_running(DRAFTING):
            raise UserError("claude is still drafting an edit.")
        edit_request = self._mender.build_request(remark)
        skill = self._mender.target.skill
        sentences = context.model.with_demo_notice(edit_request.sentences)
        if why_no_proposal:
            sentences = [safe_line(why_no_proposal, 600), *sentences]

        async def on_answer(key: str) -> None:
            if key == "enter":
                await self._send_request(edit_request)
            elif key == "e":
                await editing.edit(context, self._target)
            elif key == "w":
                await editing.choose_checkout(context, skill, self._use_checkout)

        other_answers = {}
        if self._mender.is_a_finding:
            heading = "Have claude write the finding"
        else:
            heading = "Have claude draft the edit"
            other_answers["e"] = "Edit it yourself"
            if len(context.triage.checkouts(skill)) > 1:
                other_answers["w"] = "Checkout"
        then = context.dialog_callback(on_answer)
        await context.open(
            consent.consent_dialog(heading, sentences, edit_request.request, then, other_answers)
        )

    async def _send_request(self, edit_request: EditRequest) -> None:
        """Have the model draft the edit on a thread, and show its diff if the user has waited."""
        context = self._context
        client = context.model.client()

        def draft(pause: Pause) -> tuple[Proposal | UserError, float]:
            reply = ModelReply()
            try:
                reply = client.ask(edit_request.request, edit_request.recipient, pause)
                return self._mender.accept_reply(edit_request, reply), reply.cost
            except UserError as problem:
                return problem, reply.cost

        def tell(result: tuple[Proposal | UserError, float]) -> None:
            drafted, cost = result
            # A diff that opened by itself could take a key that was meant for the list.
            is_awaited = waiting.action_close()
            if isinstance(drafted, UserError):
                context.status.say(f"{drafted} (${cost:.2f})", warn=True, stays=True)
            elif is_awaited or drafted.not_kept_for:
                context.status.say(f"That cost ${cost:.2f}.")
                context.app.call_next(self._show_diff, drafted)
            else:
                what, key = ("finding", "F") if drafted.edit.is_a_finding else ("edit", "p")
                news = f"The {what} for {drafted.target.skill.name} is drafted."
                context.status.say(f"{news} {key} on its card shows it.", stays=True)

        waiting = QuestionDialog(
            "Drafting",
            [[line("claude is drafting the edit. This can take a minute.")]],
            {"escape": "Go on working meanwhile", "x": "Cancel it"},
            lambda key: context.jobs.cancel(DRAFTING) if key == "x" else None,
        )
        await context.open(waiting)
        context.jobs.run(DRAFTING, draft, tell)
