"""Takes a lesson to a mend: proposes an edit or asks a model, then applies or undoes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from retrofit_watch import UserError
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.reply import ModelReply
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import KIT
from retrofit_watch.system import jsonl
from retrofit_watch.system.lock import LockBusy, retry_while_locked
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.triage import same_words
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import journal, verdicts
from retrofit_watch.triage.decisions.verdicts import MAX_NOTE, UndoReceipt, new_id
from retrofit_watch.triage.edits import (
    checkouts,
    commit_checks,
    committing,
    line_edits,
    revisions,
    swaps,
    targets,
    todo_findings,
    without_a_model,
    writer,
)
from retrofit_watch.triage.edits.editable_files import EditableFiles
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.reports import edit_request, edit_words, finding_item, issue, scrubbing
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.store.documents import (
    Decision,
    DecisionKind,
    Edit,
    EditAuthor,
    EditState,
    Replacement,
    StoreChange,
)

MAX_WHY = 400


@dataclass(frozen=True)
class EditRequest:
    """A request to a model for an edit, before it is sent."""

    request: ModelRequest
    recipient: Recipient
    sentences: list[str]  # the sentences that tell the user what is sent, and to whom
    turned_down: Proposal | None  # the proposal that the new edit will replace
    remark: str  # the user's words on what should be different


class Mender:
    """The steps of mending one pattern or lesson, each of which reads the board afresh."""

    def __init__(self, triage: Triage, id_: str, as_finding: bool | None = None) -> None:
        """Prepare to mend the pattern or lesson with this id.

        With `as_finding`, what is proposed is an item in the kit's `TODO.md`, and not an edit.
        That is the default for a kit's lesson, and for a kit's pattern with no blamed line.
        """
        self.id = id_
        self._triage = triage
        self._as_finding = as_finding
        self._has_user_chosen_checkout = False

    @cached_property
    def is_a_finding(self) -> bool:
        """Whether the mend is an item in the kit's `TODO.md`, and not an edit of the skill."""
        if self._as_finding is not None:
            return self._as_finding
        target = self._find_target()
        is_a_lesson = self.id in self._triage.board.decisions
        return bool(target.skill.owning_kit) and (is_a_lesson or target.calls_for_a_finding)

    @property
    def target(self) -> EditTarget:
        """The pattern or lesson that is being mended, as it is now."""
        return replace(self._find_target(), is_for_a_finding=self.is_a_finding)

    def _find_target(self) -> EditTarget:
        """Find the pattern or lesson on a fresh board, or raise `UserError`."""
        if target := targets.find(self._triage.refresh(), self.id):
            return target
        raise UserError(f"no pattern or lesson has the id {self.id}")

    def proposal(self) -> Proposal:
        """Propose the stored draft, or else the rule's edit. Raise `UserError` with why not."""
        target = self.target
        reasons = []
        draft = target.open_edit
        if draft and draft.edit:
            try:
                return self._make_proposal(target, draft.edit, draft)
            except UserError as problem:
                reasons.append(f"The last draft no longer fits: {problem}")
        earlier = [note.edit for note in target.edits if note.edit]
        if earlier and earlier[-1].fate is EditState.DECLINED:
            reasons.append(f"The model proposed no edit: {earlier[-1].why}")
        try:
            edit = self._draft_without_model(target)
            for old in earlier:
                if old.fate is EditState.REJECTED and old.replacements == edit.replacements:
                    raise UserError("You rejected the one that needs no model.")
            return self._make_proposal(target, edit)
        except UserError as problem:
            raise UserError(" ".join([*reasons, str(problem)])) from None

    def choose_checkout(self, checkout: str) -> None:
        """Edit the skill in this checkout, now and from now on."""
        self._triage.name_clone(self.target.skill, checkout)
        self._has_user_chosen_checkout = True

    def report(self) -> str:
        """Write the pattern up as an issue for the skill's author, with the edit's diff if any.

        For a lesson that has no pattern, return only the diff.
        """
        pattern = self.target.pattern
        proposal = self._propose_if_possible()
        diff = ""
        if proposal and not self.is_a_finding:
            diff = proposal.diff(with_copies=False)
        return issue.render(pattern, self._triage, diff) if pattern else diff

    def build_request(self, remark: str = "", has_seen_it: bool = True) -> EditRequest:
        """Build the request that asks a model for an edit, in place of the current proposal.

        The rule's edit counts as turned down only if the user has seen it (`has_seen_it`).
        """
        target = self.target
        remark = safe(remark, MAX_NOTE).strip()
        turned_down = self._propose_if_possible()
        is_by_rule = turned_down is not None and not turned_down.kept
        # The rule's item for a finding says the same in other words, so it stays on offer.
        if is_by_rule and (self.is_a_finding or not has_seen_it):
            turned_down = None
        replaced = turned_down.kept if turned_down else None
        earlier = [note.edit for note in target.edits if note.edit and note is not replaced]
        if turned_down:
            earlier.append(_turn_down(turned_down.edit, remark))

        recipient = Recipient.for_reviews()
        board = self._triage.board
        target = edit_request.restrict_to_recipient(recipient, target, board)
        examples = [
            self._triage.with_current_line(card) for card in edit_request.choose_examples(target)
        ]
        sources = self._find_editable_files(target)
        plain_item = ""
        if self.is_a_finding:
            circumstances = dict.fromkeys(finding_item.describe_circumstances(examples, board))
            plain_item = "\n".join([finding_item.render(target, self._triage), *circumstances])
        # The remark is sent once: with the edit that it turns down, or else by itself.
        lone_remark = "" if turned_down else remark
        request = edit_request.build(target, examples, sources, earlier, lone_remark, plain_item)
        sentences = [edit_words.describe_request(target, request, recipient.name)]
        return EditRequest(request, recipient, sentences, turned_down, remark)

    def accept_reply(self, question: EditRequest, reply: ModelReply) -> Proposal:
        """Check, store and propose the edit in a model's reply.

        Raise `UserError` if the reply has no edit, or if the edit is refused.
        """
        if reply.answer is None:
            raise UserError(reply.failure)
        items = reply.answer.get("edits")
        if not jsonl.conforms(items, [{"file": str, "old": str, "new": str}]):
            raise UserError(
                "The model's edit is refused. It is not in the form that was asked for."
            )
        replacements = tuple(
            Replacement(item["file"], item["old"], item["new"]) for item in items or ()
        )
        why = safe_line(jsonl.text(reply.answer, "why"), MAX_WHY) or self.target.summary
        fate = EditState.PROPOSED if replacements else EditState.DECLINED
        edit = Edit(EditAuthor.MODEL, replacements, why, fate)
        try:
            edit = self._mark_if_finding(edit)
            retry_while_locked(
                lambda: self._store_draft(edit, question.turned_down, question.remark)
            )
        except (StoreFault, LockBusy, OSError) as fault:
            if replacements:  # The draft was paid for, so it is offered though it is not stored.
                return replace(self._make_proposal(self.target, edit), not_kept_for=str(fault))
        except UserError as problem:
            raise UserError(f"The model's edit is refused. {problem}") from None
        if not replacements:
            raise UserError(f"The model proposed no edit: {why}")
        return self.proposal()

    def rework(self, proposal: Proposal, texts: Sequence[str]) -> Proposal:
        """Replace a proposal with the user's own version, given the new text of each file."""
        replacements = []
        for revision, text in zip(proposal.revisions, texts):
            replacements += revisions.find_replacements(revision.file, text)
        edit = self._mark_if_finding(Edit(EditAuthor.USER, tuple(replacements), proposal.edit.why))
        self._make_proposal(self.target, edit)  # This raises if the edit is refused.
        self._store_draft(edit, proposal, "")
        return self.proposal()

    def reject(self, proposal: Proposal, remark: str = "") -> UndoReceipt:
        """Record that the user rejected a proposal, with their remark."""
        edit = replace(
            proposal.edit, fate=EditState.REJECTED, remark=safe(remark, MAX_NOTE).strip()
        )
        removed = (proposal.kept,) if proposal.kept else ()
        change = StoreChange(add=(self._make_note(edit, proposal.kept),), remove=removed)
        return self._triage.commit(lambda _: UndoReceipt(change))

    def apply(self, proposal: Proposal, with_copies: bool, to_commit: bool = False) -> UndoReceipt:
        """Write the edit, record the lesson, and finish the entries that have nothing else open.

        With `to_commit`, write nothing unless the edit could be committed afterwards.
        """
        triage = self._triage
        changes = proposal.changes(with_copies)
        files = [revision.file.path for revision in changes]
        if proposal.barred_by:
            raise UserError(proposal.barred_by)
        if proposal.branch != commit_checks.branch_of(files[0]):
            raise UserError("Nothing was written: its checkout is on another branch now.")
        if to_commit and (obstacle := commit_checks.find_commit_obstacle(files)):
            raise UserError(f"It cannot be committed, so nothing was written: {obstacle}.")
        with triage.lock, triage.store.exclusive_lock():
            triage.refresh().listing.require_complete()  # This raises if a queue cannot be read.
            edit = replace(
                proposal.edit,
                fate=EditState.BEING_WRITTEN,
                written=writer.prepare(changes),
                applied_at=triage.clock(),
            )
            note = self._make_note(edit, proposal.kept)
            journal.apply(triage.store, StoreChange(add=(note,)))
            try:
                with triage.recovery.writing_files():
                    writer.write(changes)
                    return triage.commit(lambda board: self._plan_verdict(board, note))
            finally:
                triage.refresh()  # If anything failed, this puts the files back.

    def commit_message(self, proposal: Proposal) -> str:
        """Write the commit message for a proposal."""
        cards = proposal.target.pattern.cards if proposal.target.pattern else []
        scrub = partial(scrubbing.scrub_local_details, cards=cards, board=self._triage.board)
        is_conventional = commit_checks.is_conventional(proposal.revisions[0].file.path)
        return edit_words.commit_message(proposal, is_conventional, scrub)

    def commit(
        self, proposal: Proposal, with_copies: bool, message: str, lends_terminal: bool
    ) -> committing.CommitResult:
        """Commit the edit that `apply` wrote."""
        files = [revision.file.path for revision in proposal.changes(with_copies)]
        try:
            return committing.commit_files(files, message, lends_terminal)
        except UserError as problem:
            raise UserError(f"The edit is written, but git did not commit it: {problem}") from None
        finally:
            self._triage.refresh()

    def undo(self) -> UndoReceipt:
        """Take back the latest edit that was applied, and all that applying it did."""

        def restore_files_and_plan(board: Board) -> UndoReceipt:
            """Restore the edit's files, and return the change that takes back its verdict."""
            note = self._find_last_applied()
            edit = note.edit if note else None
            if not (note and edit and edit.written):
                raise UserError("No edit was applied for this on this machine.")
            for file in edit.written:
                commit_checks.refuse_if_in_git(file, edit.applied_at)
            writer.take_back(edit.written)
            act = edit.verdict
            decisions = [decision for decision in board.decisions.values() if decision.act == act]
            entries = [finished for finished in board.finishings.values() if finished.act == act]
            applied_change = StoreChange(add=tuple(decisions), finish=tuple(entries))
            change = verdicts.undo(board, applied_change).change
            undone = replace(note, edit=replace(edit, fate=EditState.UNDONE, written=()))
            return UndoReceipt(replace(change, add=(undone,)))

        return self._triage.commit(restore_files_and_plan)

    def _find_last_applied(self) -> Decision | None:
        """Find the note of the edit or finding applied last, or of the kind that was asked for."""
        notes = self.target.said if self._as_finding is None else self.target.edits
        applied = [note for note in notes if note.edit and note.edit.fate is EditState.APPLIED]
        applied.sort(key=lambda note: note.edit.applied_at if note.edit else 0)
        return applied[-1] if applied else None

    def _draft_without_model(self, target: EditTarget) -> Edit:
        """Draft the rule's edit or the plain item for a finding, or raise `UserError`."""
        sources = self._find_editable_files(target)
        if not self.is_a_finding:
            return without_a_model.propose(target, self._triage.board, sources)
        if todo_findings.is_filed(target, sources):
            raise UserError(f"It is filed already, and its item in {sources.entry} is open.")
        item = Replacement(sources.entry, "", finding_item.render(target, self._triage))
        why = f"Note a problem of {target.skill.label} in {sources.entry}."
        return self._mark_if_finding(Edit(EditAuthor.RULES, (item,), why))

    def _mark_if_finding(self, edit: Edit) -> Edit:
        """Give a finding the mark that identifies its item. Return any other edit unchanged."""
        if not self.is_a_finding:
            return edit
        target = self.target
        mark = todo_findings.next_mark(target)
        if not edit.replacements:
            return replace(edit, mark=mark)
        return todo_findings.add_mark(edit, mark, self._find_editable_files(target))

    def _propose_if_possible(self) -> Proposal | None:
        """Return the current proposal, or None if there is none."""
        try:
            return self.proposal()
        except UserError:
            return None

    def _plan_verdict(self, board: Board, note: Decision) -> UndoReceipt:
        """Plan marking the note's edit as applied, and deciding its pattern as a lesson."""
        assert note.edit
        pattern = board.patterns.get(self.id)
        patterns = [pattern] if pattern else []
        now = self._triage.clock()
        receipt = verdicts.decide(board, patterns, Outcome.LESSONS, note.edit.why, now)
        decisions = receipt.change.add
        act = decisions[0].act if decisions else new_id()
        applied = replace(note, edit=replace(note.edit, fate=EditState.APPLIED, verdict=act))
        return replace(receipt, change=replace(receipt.change, add=(*decisions, applied)))

    def _store_draft(self, edit: Edit, in_place_of: Proposal | None, remark: str) -> None:
        """Check and store an edit. Unless it is empty, it replaces the earlier proposal."""
        notes = []
        if edit.replacements:
            self._make_proposal(self.target, edit)  # This raises if the edit is refused.
            stale = self.target.open_edit
            if in_place_of:
                turned_down = _turn_down(in_place_of.edit, remark)
                notes.append(self._make_note(turned_down, in_place_of.kept))
            if stale and stale.edit and not (in_place_of and in_place_of.kept):
                notes.append(self._make_note(replace(stale.edit, is_replaced=True), stale))
        notes.append(self._make_note(edit))
        self._triage.commit(lambda _: UndoReceipt(StoreChange(add=tuple(notes))))

    def _make_note(self, edit: Edit, stored: Decision | None = None) -> Decision:
        """Return a note that holds the edit: the `stored` note updated, or else a new note."""
        if stored:
            return replace(stored, edit=edit)
        records = self.target.records
        now = self._triage.clock()
        return Decision(new_id(), new_id(), now, 0, records, DecisionKind.NOTE, edit=edit)

    def _find_editable_files(self, target: EditTarget) -> EditableFiles:
        """Find the skill's files or, for a finding, the kit's `TODO.md`, or raise `UserError`."""
        skill = target.skill
        if self.is_a_finding:
            if not skill.owning_kit:
                raise UserError(
                    f"{skill.name} is not part of a kit, and only a kit takes findings."
                )
            if kit := self._triage.locate_kit(skill):
                return EditableFiles(kit, kit.entry)
            raise UserError(
                f"The kit's repo is not known: no `{skill.owning_kit}` on PATH leads to one."
            )
        if skill.kind == KIT:
            raise UserError(
                "No command or agent of the kit gives this call. File a finding instead."
            )
        history = self._triage.line_history(skill)
        location = history.location
        if location and not self._has_user_chosen_checkout:
            list_checkouts = partial(self._triage.checkouts, skill)
            location = checkouts.choose_checkout(target.pattern, location, list_checkouts)
        return EditableFiles(location, history.entry, history.versions.values())

    def _make_proposal(
        self, target: EditTarget, edit: Edit, stored: Decision | None = None
    ) -> Proposal:
        """Place an edit in today's files, or raise `UserError` if it is refused or does not fit."""
        board = self._triage.board
        sources = self._find_editable_files(target)
        changes = revisions.place_replacements(edit.replacements, sources)
        files = [revision.file.path for revision in changes if revision.file.path]
        barred_by = ""
        if any(plugins.is_in_plugin_dirs(file) for file in files):
            barred_by = "Only the plugin's installed copy is here, and an update replaces that."
        elif sources.location is None:
            barred_by = "The skill's source is not on this machine."
        elif target.skill.id not in board.watches:
            barred_by = "The skill is not watched, so it may be someone else's."
        history = self._triage.line_history(target.skill)
        runs = board.runs.get(target.skill, ())
        config = self._triage.skills.owners.config
        proposal = Proposal(target, edit, changes, history, runs, config, barred_by, stored)
        if barred_by or edit.is_a_finding or sources.location is None:
            return proposal
        swapped = swaps.find(edit.replacements, same_words.list_roots(sources.location))
        find_lines = partial(same_words.find, self._triage, sources.location, target.pattern)
        plan = cache(partial(line_edits.plan, swapped, find_lines, changes))
        return replace(proposal, swapped=swapped, plan_line_edits=plan)


def _turn_down(edit: Edit, remark: str) -> Edit:
    """Return the edit as replaced and rejected, with a remark. An undone edit stays undone."""
    fate = edit.fate if edit.fate is EditState.UNDONE else EditState.REJECTED
    return replace(edit, fate=fate, remark=remark, is_replaced=True)
