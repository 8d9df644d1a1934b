"""`mend`: the edit for a lesson, as a diff; and asking for, applying, committing or undoing it."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import suppress

from retrofit_watch import UserError
from retrofit_watch.commands import model_consent, options
from retrofit_watch.commands.open_triage import up_to_date
from retrofit_watch.commands.output import print_json, say
from retrofit_watch.commands.patterns import resolve
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.edits import writer
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import edit_words, status_words
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store import cache

ACTS = {
    "ask": "have your own claude draft the edit",
    "apply": "write the edit, with no question",
    "undo": "take back an edit that is not committed",
    "reject": "turn the edit down",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", metavar="PATTERN", help="the id of a pattern, or of a lesson")
    acts = parser.add_mutually_exclusive_group()
    for act, does in ACTS.items():
        acts.add_argument(f"--{act}", action="store_true", help=does)
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument(
        "--finding",
        action="store_true",
        default=None,
        help="for a kit: an item in its TODO.md (the default where no line is blamed)",
    )
    kinds.add_argument(
        "--edit",
        action="store_false",
        dest="finding",
        default=None,
        help="for a kit: an edit of its command or agent, though no line is blamed",
    )
    parser.add_argument("--commit", action="store_true", help="with --apply, commit those files")
    parser.add_argument("--message", metavar="TEXT", help="with --commit, in place of ours")
    parser.add_argument(
        "--checkout", metavar="FOLDER", help="the clone or worktree to edit, from now on"
    )
    parser.add_argument("--no-copies", action="store_true", help="leave identical copies alone")
    parser.add_argument("--remark", metavar="TEXT", default="", help="with --ask or --reject")
    model_consent.add_options(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.commit and not arguments.apply:
        arguments.misuse("--commit goes with --apply")
    if arguments.message is not None and not (arguments.commit and arguments.message.strip()):
        arguments.misuse("--message goes with --commit, and needs some words")
    if arguments.remark and not (arguments.ask or arguments.reject):
        arguments.misuse("--remark goes with --ask or --reject")
    with up_to_date(options.any_data_dirs(arguments)) as triage:
        mending = Mender(triage, _id_of(arguments.pattern, triage), arguments.finding)
        if arguments.checkout:
            mending.choose(arguments.checkout)
        if arguments.undo:
            restored = mending.undo().restored
            say(f"the edit is taken back; {entries(len(restored))} pending again")
            if arguments.json:
                print_json({"pattern": mending.id, "undone": True, "restored": restored})
            return 0
        proposal = _ask(mending, arguments) if arguments.ask else _kept(mending)
        message = arguments.message or mending.message(proposal)
        done: dict[str, object] = {"applied": False, "commit": None, "message": message}
        busy = edit_words.running_phases(proposal, triage.board, triage.clock())
        if busy and not arguments.reject:  # before anything is written
            say(f"warning: {busy}")
        try:
            if arguments.apply:
                _apply(mending, proposal, arguments, done)
                pattern = mending.target.pattern
                for each in status_words.to_prove(pattern, triage.board) if pattern else ():
                    say(each)
            elif arguments.reject:
                mending.reject(proposal, arguments.remark)
                say("the edit is rejected")
        finally:
            if done["applied"] or not arguments.apply:
                _show(proposal, arguments, done, busy)
    return 1 if proposal.not_kept_for else 0


def _id_of(prefix: str, triage: Triage) -> str:
    decisions = triage.board.decisions.values()
    lessons = [each.id for each in decisions if each.lessons and each.id == prefix]
    return lessons[0] if lessons else resolve(triage, prefix).id


def _kept(mending: Mender) -> Proposal:
    try:
        return mending.proposal()
    except UserError as problem:
        what = "finding" if mending.is_a_finding else "edit"
        raise UserError(
            " ".join([f"there is no {what}. {problem}", *_other_ways(mending)])
        ) from None


def _other_ways(mending: Mender) -> Iterator[str]:
    with suppress(UserError):
        mending.question()
        pattern = mending.target.pattern
        is_filed = mending.is_a_finding and pattern and pattern.is_filed
        yield f"--ask has claude {'note that it has recurred' if is_filed else 'draft one'}."
    if mending.target.skill.owning_kit and not mending.is_a_finding:
        yield "--finding files it in the kit's TODO.md."


def _ask(mending: Mender, arguments: argparse.Namespace) -> Proposal:
    question = mending.question(arguments.remark, has_seen_it=bool(_shown(mending.target)))
    client = ClaudeClient.find(arguments.claude, arguments.model)
    model_consent.confirm(question.sentences, arguments)
    with model_consent.ending_signals(bool) as received:
        reply = client.ask(question.request, question.recipient, lambda: _end_if(received))
        say(f"that cost ${reply.cost:.2f}")
        return mending.take(question, reply)


def _interrupt() -> None:
    raise KeyboardInterrupt


def _end_if(signals: list[int]) -> None:
    if signals:
        raise KeyboardInterrupt


def _apply(
    mending: Mender, proposal: Proposal, arguments: argparse.Namespace, done: dict[str, object]
) -> None:
    with_copies, shown = not arguments.no_copies, _shown(mending.target)
    digests = _digests(proposal, with_copies)
    if changed := [part for part in digests if shown and shown.get(part) != digests[part]]:
        raise UserError(
            f"{changed[0]} has changed since the diff, so nothing was written. "
            "The same command without --apply shows it anew."
        )
    finished = mending.apply(proposal, with_copies, arguments.commit).finished
    done.update(applied=True, finished=finished)
    files = count(len(proposal.changes(with_copies)), "file")
    say(f"wrote {files} in {edit_words.place(proposal)}; {entries(len(finished))} done")
    if arguments.commit:
        with model_consent.ending_signals(_interrupt):  # so that the user's work is still put back
            commit, notice = mending.commit(proposal, with_copies, str(done["message"]), True)
        done.update(commit=commit.sha)
        say(f"committed {commit}. {notice}" if notice else f"committed {commit}")


def _show(
    proposal: Proposal, arguments: argparse.Namespace, done: dict[str, object], busy: str
) -> None:
    edit, with_copies = proposal.edit, not arguments.no_copies
    diff, cautions = proposal.diff(with_copies), edit_words.cautions(proposal)
    if arguments.json:
        parts = {"pattern": proposal.target.id, "by": edit.author.value, "why": edit.why}
        files = [each.file.path or each.file.name for each in proposal.changes(with_copies)]
        edits = list(map(vars, edit.replacements))
        warnings = [*cautions, busy] if busy else cautions
        shown = {"edits": edits, "diff": diff, "files": files, "cautions": warnings}
        print_json({**parts, "finding": edit.is_a_finding, **shown, **done})
    else:
        print(diff, end="", flush=True)
    is_open = not (arguments.apply or arguments.reject)
    _note_shown(proposal.target, _digests(proposal, with_copies) if is_open else {})
    if is_open:
        say(f"{edit_words.author(edit)}: {edit.why} {edit_words.effect(proposal)}")
        report = f"{proposal.barred_by} `report {proposal.target.id}` has the diff, for its author."
        say(report if proposal.barred_by else f"--apply writes it in {edit_words.place(proposal)}")
        if not proposal.barred_by:
            say(f"--commit would say: {done['message']}")
    for each in cautions:
        say(f"warning: {each}")


def _shown(target: EditTarget) -> dict[str, str]:
    """The digests of the diff that was last printed, until it is applied or rejected."""
    return cache.get(_name_in_cache(target), "") or {}


def _note_shown(target: EditTarget, digests: dict[str, str]) -> None:
    cache.put(_name_in_cache(target), "", digests, {})


def _name_in_cache(target: EditTarget) -> str:
    return f"{'finding' if target.is_for_a_finding else 'diff'} of {target.id}"


def _digests(proposal: Proposal, with_copies: bool) -> dict[str, str]:
    texts = {each.file.path: each.file.text for each in proposal.changes(with_copies)}
    texts["the edit"] = ascii(proposal.edit.replacements)
    return {part: writer.digest(text) for part, text in texts.items()}
