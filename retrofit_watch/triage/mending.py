"""From a lesson to a mend: the proposal, asking a model for one, and what the user does with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from retrofit_watch import UserError
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.reply import ModelReply
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import KIT
from retrofit_watch.system import jsonl
from retrofit_watch.system.lock import LockBusy, patiently
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import journal, verdicts
from retrofit_watch.triage.decisions.verdicts import MAX_NOTE, UndoReceipt, new_id
from retrofit_watch.triage.edits import (
    by_rule,
    checkouts,
    commit_checks,
    committing,
    revisions,
    targets,
    todo_findings,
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
    """A request for an edit, before it is sent."""

    request: ModelRequest
    recipient: Recipient
    sentences: list[str]  # for the user: what is sent, and to whom
    turned_down: Proposal | None  # the one that it is asked in place of, with the user's remark
    remark: str


class Mender:
    """Of one pattern, or one lesson, by its id. Each step goes by the board as it is then."""

    def __init__(self, triage: Triage, id_: str, as_finding: bool | None = None) -> None:
        """With `as_finding`, what is proposed is an item in the kit's `TODO.md`, and not an edit.

        That is the default for a kit's lesson, and for its pattern with no blamed line.
        """
        self._triage, self.id, self._as_finding = triage, id_, as_finding
        self._is_chosen = False  # its checkout, by the user

    @cached_property
    def is_a_finding(self) -> bool:
        if self._as_finding is not None:
            return self._as_finding
        found = self._find()
        is_a_lesson = self.id in self._triage.board.decisions
        return bool(found.skill.owning_kit) and (is_a_lesson or found.calls_for_a_finding)

    @property
    def target(self) -> EditTarget:
        return replace(self._find(), is_for_a_finding=self.is_a_finding)

    def _find(self) -> EditTarget:
        if found := targets.find(self._triage.refresh(), self.id):
            return found
        raise UserError(f"no pattern or lesson has the id {self.id}")

    def proposal(self) -> Proposal:
        """The one that is kept, or else the rule's. A `UserError` says why there is none."""
        target, reasons = self.target, []
        if (kept := target.open_edit) and kept.edit:
            try:
                return self._placed(target, kept.edit, kept)
            except UserError as problem:
                reasons.append(f"The last draft no longer fits: {problem}")
        for last in (each.edit for each in target.edits[-1:]):
            if last and last.fate is EditState.DECLINED:
                reasons.append(f"The model proposed no edit: {last.why}")
        try:
            edit = self._without_a_model(target)
            spent = (e.edit for e in target.edits if e.edit and e.edit.fate is EditState.REJECTED)
            if any(each.replacements == edit.replacements for each in spent):
                raise UserError("You rejected the one that needs no model.")
            return self._placed(target, edit)
        except UserError as problem:
            raise UserError(" ".join([*reasons, str(problem)])) from None

    def choose(self, checkout: str) -> None:
        """Edit the skill in this checkout, now and from now on."""
        self._triage.name_clone(self.target.skill, checkout)
        self._is_chosen = True

    def report(self) -> str:
        """The pattern as an issue for the skill's author, with the edit if there is one."""
        pattern, proposal = self.target.pattern, self._proposal_if_any()
        diff = proposal.diff(with_copies=False) if proposal and not self.is_a_finding else ""
        return issue.render(pattern, self._triage, diff) if pattern else diff

    def question(self, remark: str = "", has_seen_it: bool = True) -> EditRequest:
        """It turns down the edit that there is; the rule's, only if the user has seen it."""
        target, remark = self.target, safe(remark, MAX_NOTE).strip()
        current = self._proposal_if_any()
        if current and not current.kept and (self.is_a_finding or not has_seen_it):
            current = None  # a plain item says the same in other words, and stays on offer
        replaced = current.kept if current else None
        earlier = [each.edit for each in target.edits if each.edit and each is not replaced]
        earlier += [_turned_down(current.edit, remark)] if current else []
        recipient, board = Recipient.of_reviews(), self._triage.board
        target = edit_request.fit_for(recipient, target, board)
        examples = list(map(self._triage.as_of_today, edit_request.examples_of(target)))
        sources = self._sources(target)
        plain = ""
        if self.is_a_finding:
            met = finding_item.circumstances(examples, board)
            plain = "\n".join([finding_item.render(target, self._triage), *dict.fromkeys(met)])
        own_remark = "" if current else remark
        request = edit_request.build(target, examples, sources, earlier, own_remark, plain)
        sentences = [edit_words.to_be_sent(target, request, recipient.name)]
        return EditRequest(request, recipient, sentences, current, remark)

    def take(self, question: EditRequest, reply: ModelReply) -> Proposal:
        """Check the model's answer, and keep it. A `UserError` if there is no edit in it."""
        if reply.answer is None:
            raise UserError(reply.failure)
        given = reply.answer.get("edits")
        parts = ("file", "old", "new")
        if not jsonl.conforms(given, [dict.fromkeys(parts, str)]):
            raise UserError(
                "The model's edit is refused. It is not in the form that was asked for."
            )
        replacements = tuple(Replacement(*(e[part] for part in parts)) for e in given or ())
        why = safe_line(jsonl.text(reply.answer, "why"), MAX_WHY) or self.target.summary
        edit = Edit(
            EditAuthor.MODEL, replacements, why, EditState.PROPOSED if given else EditState.DECLINED
        )
        try:
            edit = self._marked(edit)
            patiently(lambda: self._keep(edit, question.turned_down, question.remark))
        except (StoreFault, LockBusy, OSError) as fault:
            if given:
                return replace(self._placed(self.target, edit), not_kept_for=str(fault))
        except UserError as problem:
            raise UserError(f"The model's edit is refused. {problem}") from None
        if not given:
            raise UserError(f"The model proposed no edit: {why}")
        return self.proposal()

    def rework(self, proposal: Proposal, texts: Sequence[str]) -> Proposal:
        """With each of its files as the user has edited it."""
        pairs = zip(proposal.revisions, texts)
        found = tuple(e for each, text in pairs for e in revisions.between(each.file, text))
        edit = self._marked(Edit(EditAuthor.USER, found, proposal.edit.why))
        self._placed(self.target, edit)
        self._keep(edit, proposal, "")
        return self.proposal()

    def reject(self, proposal: Proposal, remark: str = "") -> UndoReceipt:
        edit = replace(
            proposal.edit, fate=EditState.REJECTED, remark=safe(remark, MAX_NOTE).strip()
        )
        before = (proposal.kept,) if proposal.kept else ()
        change = StoreChange((self._note(edit, proposal.kept),), before)
        return self._triage.commit(lambda _: UndoReceipt(change))

    def apply(self, proposal: Proposal, with_copies: bool, to_commit: bool = False) -> UndoReceipt:
        """Write it, record the lesson, and finish the entries that have nothing else open."""
        triage, changes = self._triage, proposal.changes(with_copies)
        if proposal.barred_by:
            raise UserError(proposal.barred_by)
        if proposal.branch != commit_checks.branch_of(changes[0].file.path):
            raise UserError("Nothing was written: its checkout is on another branch now.")
        if to_commit and (obstacle := commit_checks.obstacle([each.file.path for each in changes])):
            raise UserError(f"It cannot be committed, so nothing was written: {obstacle}.")
        with triage.lock, triage.store.exclusively():
            triage.refresh().listing.complete()
            edit = replace(
                proposal.edit, written=writer.prepare(changes), applied_at=triage.clock()
            )
            note = self._note(replace(edit, fate=EditState.BEING_WRITTEN), proposal.kept)
            journal.apply(triage.store, StoreChange((note,)))
            try:
                with triage.recovery.writing_files():
                    writer.write(changes)
                    return triage.commit(lambda board: self._concluded(board, note))
            finally:
                triage.refresh()  # which puts the files back, unless all went well

    def message(self, proposal: Proposal) -> str:
        """Word its commit's message."""
        cards = proposal.target.pattern.cards if proposal.target.pattern else []
        scrub = partial(scrubbing.scrubbed, cards=cards, board=self._triage.board)
        is_conventional = commit_checks.is_conventional(proposal.revisions[0].file.path)
        return edit_words.commit_message(proposal, is_conventional, scrub)

    def commit(
        self, proposal: Proposal, with_copies: bool, message: str, lends_terminal: bool
    ) -> committing.CommitResult:
        """What `apply` has written."""
        files = [each.file.path for each in proposal.changes(with_copies)]
        try:
            return committing.make(files, message, lends_terminal)
        except UserError as problem:
            raise UserError(f"The edit is written, but git did not commit it: {problem}") from None
        finally:
            self._triage.refresh()

    def undo(self) -> UndoReceipt:
        """Take back the latest edit that was applied, and all that applying it did."""

        def plan(board: Board) -> UndoReceipt:
            said = self.target.said if self._as_finding is None else self.target.edits
            applied = [e for e in said if e.edit and e.edit.fate is EditState.APPLIED]
            applied.sort(key=lambda each: each.edit.applied_at if each.edit else 0)
            if not (applied and (edit := applied[-1].edit) and edit.written):
                raise UserError("No edit was applied for this on this machine.")
            for each in edit.written:
                commit_checks.refuse_if_held(each, edit.applied_at)
            writer.take_back(edit.written)
            decided = tuple(each for each in board.decisions.values() if each.act == edit.verdict)
            done = tuple(each for each in board.finishings.values() if each.act == edit.verdict)
            change = verdicts.undo(board, StoreChange(decided, finish=done)).change
            undone = replace(applied[-1], edit=replace(edit, fate=EditState.UNDONE, written=()))
            return UndoReceipt(replace(change, add=(undone,)))

        return self._triage.commit(plan)

    def _without_a_model(self, target: EditTarget) -> Edit:
        sources = self._sources(target)
        if not self.is_a_finding:
            return by_rule.propose(target, self._triage.board, sources)
        if todo_findings.is_filed(target, sources):
            raise UserError(f"It is filed already, and its item in {sources.entry} is open.")
        item = Replacement(sources.entry, "", finding_item.render(target, self._triage))
        why = f"Note a problem of {target.skill.label} in {sources.entry}."
        return self._marked(Edit(EditAuthor.RULES, (item,), why))

    def _marked(self, edit: Edit) -> Edit:
        if not self.is_a_finding:
            return edit
        target = self.target
        mark = todo_findings.next_mark(target)
        if not edit.replacements:
            return replace(edit, mark=mark)
        return todo_findings.marked(edit, mark, self._sources(target))

    def _proposal_if_any(self) -> Proposal | None:
        try:
            return self.proposal()
        except UserError:
            return None

    def _concluded(self, board: Board, note: Decision) -> UndoReceipt:
        assert note.edit
        pattern, now = board.patterns.get(self.id), self._triage.clock()
        receipt = verdicts.decide(
            board, [pattern] if pattern else [], Outcome.LESSONS, note.edit.why, now
        )
        act = "".join(each.act for each in receipt.change.add) or new_id()
        applied = replace(note, edit=replace(note.edit, fate=EditState.APPLIED, verdict=act))
        return replace(receipt, change=replace(receipt.change, add=(*receipt.change.add, applied)))

    def _keep(self, edit: Edit, in_place_of: Proposal | None, remark: str) -> None:
        if edit.replacements:
            self._placed(self.target, edit)
        notes, stale = [], self.target.open_edit
        if in_place_of and edit.replacements:
            notes.append(self._note(_turned_down(in_place_of.edit, remark), in_place_of.kept))
        if stale and stale.edit and edit.replacements and not (in_place_of and in_place_of.kept):
            notes.append(self._note(replace(stale.edit, is_replaced=True), stale))
        notes.append(self._note(edit))
        self._triage.commit(lambda _: UndoReceipt(StoreChange(tuple(notes))))

    def _note(self, edit: Edit, kept: Decision | None = None) -> Decision:
        if kept:
            return replace(kept, edit=edit)
        target, now = self.target, self._triage.clock()
        return Decision(new_id(), new_id(), now, 0, target.records, DecisionKind.NOTE, edit=edit)

    def _sources(self, target: EditTarget) -> EditableFiles:
        skill = target.skill
        if not self.is_a_finding and skill.kind != KIT:
            history = self._triage.line_history(skill)
            place = history.location
            if place and not self._is_chosen:
                others = partial(self._triage.checkouts, skill)
                place = checkouts.with_the_line(target.pattern, place, others)
            return EditableFiles(place, history.entry, history.versions.values())
        if not self.is_a_finding:
            raise UserError(
                "No command or agent of the kit gives this call. File a finding instead."
            )
        if not skill.owning_kit:
            raise UserError(f"{skill.name} is not part of a kit, and only a kit takes findings.")
        if kit := self._triage.locate_kit(skill):
            return EditableFiles(kit, kit.entry)
        raise UserError(
            f"The kit's repo is not known: no `{skill.owning_kit}` on PATH leads to one."
        )

    def _placed(self, target: EditTarget, edit: Edit, kept: Decision | None = None) -> Proposal:
        board, sources = self._triage.board, self._sources(target)
        placed, barred_by = revisions.of(edit.replacements, sources), ""
        if any(plugins.is_the_clients(each.file.path) for each in placed if each.file.path):
            barred_by = "Only the plugin's installed copy is here, and an update replaces that."
        elif sources.location is None:
            barred_by = "The skill's source is not on this machine."
        elif target.skill.id not in board.watches:
            barred_by = "The skill is not watched, so it may be someone else's."
        history, runs = self._triage.line_history(target.skill), board.runs.get(target.skill, ())
        config = self._triage.skills.owners.config
        return Proposal(target, edit, placed, history, runs, config, barred_by, kept)


def _turned_down(edit: Edit, remark: str) -> Edit:
    fate = edit.fate if edit.fate is EditState.UNDONE else EditState.REJECTED
    return replace(edit, fate=fate, remark=remark, is_replaced=True)
