"""The `mend` command shows a lesson's edit as a diff, or drafts, applies, commits or undoes it."""

from __future__ import annotations

import argparse
from contextlib import suppress
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.commands import model_consent, options
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import print_json, say
from retrofit_watch.commands.patterns import find_pattern
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.edits import writer
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import edit_words, status_words
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store import cache

# The help text of each action's flag.
ACTIONS = {
    "ask": "have your own claude draft the edit",
    "apply": "write the edit, with no question",
    "undo": "take back an edit that is not committed",
    "reject": "turn the edit down",
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `mend` to its parser."""
    parser.add_argument("pattern", metavar="PATTERN", help="the id of a pattern, or of a lesson")
    actions = parser.add_mutually_exclusive_group()
    for action, help_text in ACTIONS.items():
        actions.add_argument(f"--{action}", action="store_true", help=help_text)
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
    parser.add_argument(
        "--no-copies",
        action="store_true",
        help="leave identical copies alone, and the other lines that have the same words",
    )
    parser.add_argument(
        "--leave",
        metavar="FILE:LINE",
        action="append",
        default=[],
        help="leave one of those lines alone; repeatable",
    )
    parser.add_argument("--remark", metavar="TEXT", default="", help="with --ask or --reject")
    model_consent.add_options(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    """Show a pattern's or lesson's edit, do what the flags ask, and return the exit status."""
    if arguments.commit and not arguments.apply:
        arguments.misuse("--commit goes with --apply")
    if arguments.message is not None and not (arguments.commit and arguments.message.strip()):
        arguments.misuse("--message goes with --commit, and needs some words")
    if arguments.remark and not (arguments.ask or arguments.reject):
        arguments.misuse("--remark goes with --ask or --reject")
    with open_updated_triage(options.optional_data_dirs(arguments)) as triage:
        mender = Mender(triage, _resolve_id(arguments.pattern, triage), arguments.finding)
        if arguments.checkout:
            mender.choose_checkout(arguments.checkout)
        if arguments.undo:
            restored = mender.undo().restored
            say(f"the edit is taken back; {entries(len(restored))} pending again")
            if arguments.json:
                print_json({"pattern": mender.id, "undone": True, "restored": restored})
            return 0
        proposal = _request_draft(mender, arguments) if arguments.ask else _require_proposal(mender)
        proposal = _leave_out(proposal, arguments.leave)
        message = arguments.message or mender.commit_message(proposal)
        result: dict[str, object] = {"applied": False, "commit": None, "message": message}
        phase_warning = edit_words.warn_of_running_phases(proposal, triage.board, triage.clock())
        if phase_warning and not arguments.reject:  # The warning must come before any write.
            say(f"warning: {phase_warning}")
        try:
            if arguments.apply:
                _apply(mender, proposal, arguments, result)
                pattern = mender.target.pattern
                if pattern:
                    for sentence in status_words.describe_awaited_proof(pattern, triage.board):
                        say(sentence)
            elif arguments.reject:
                mender.reject(proposal, arguments.remark)
                say("the edit is rejected")
        finally:
            if result["applied"] or not arguments.apply:
                _print_proposal(proposal, arguments, result, phase_warning)
    return 1 if proposal.not_kept_for else 0


def _resolve_id(prefix: str, triage: Triage) -> str:
    """Return `prefix` if it is a lesson's whole id, or else the id of the pattern that it names."""
    for decision in triage.board.decisions.values():
        if decision.lessons and decision.id == prefix:
            return decision.id
    return find_pattern(triage, prefix).id


def _require_proposal(mender: Mender) -> Proposal:
    """Return the edit that needs no new draft, or raise a `UserError` that says how to get one."""
    try:
        return mender.proposal()
    except UserError as problem:
        kind = "finding" if mender.is_a_finding else "edit"
        sentences = [f"there is no {kind}. {problem}", *_suggest_flags(mender)]
        raise UserError(" ".join(sentences)) from None


def _leave_out(proposal: Proposal, places: list[str]) -> Proposal:
    """Return the proposal without these other lines. Raise `UserError` for one that it lacks."""
    for place in places:
        offered = [edit.line.place for edit in proposal.line_edits]
        if place not in offered:
            choices = f"it has {', '.join(offered)}" if offered else "it has none"
            raise UserError(f"{place} is not one of the edit's other lines; {choices}")
    return replace(proposal, left_out=frozenset(places))


def _suggest_flags(mender: Mender) -> list[str]:
    """Return a sentence for each flag that could produce an edit where there is none."""
    suggestions = []
    with suppress(UserError):
        mender.build_request()  # This raises if claude cannot be asked.
        pattern = mender.target.pattern
        if mender.is_a_finding and pattern and pattern.is_filed:
            suggestions.append("--ask has claude note that it has recurred.")
        else:
            suggestions.append("--ask has claude draft one.")
    if mender.target.skill.owning_kit and not mender.is_a_finding:
        suggestions.append("--finding files it in the kit's TODO.md.")
    return suggestions


def _request_draft(mender: Mender, arguments: argparse.Namespace) -> Proposal:
    """Get the user's consent, have their `claude` draft the edit, and return the draft."""
    question = mender.build_request(
        arguments.remark, has_seen_it=bool(_load_shown_digests(mender.target))
    )
    client = ClaudeClient.find(arguments.claude, arguments.model)
    model_consent.confirm(question.sentences, arguments)
    with model_consent.catch_stop_signals() as received:
        reply = client.ask(
            question.request, question.recipient, lambda: _interrupt_if_signalled(received)
        )
        say(f"that cost ${reply.cost:.2f}")
        return mender.accept_reply(question, reply)


def _raise_interrupt() -> None:
    raise KeyboardInterrupt


def _interrupt_if_signalled(signals: list[int]) -> None:
    """Raise `KeyboardInterrupt` if any signal has been received."""
    if signals:
        raise KeyboardInterrupt


def _apply(
    mender: Mender, proposal: Proposal, arguments: argparse.Namespace, result: dict[str, object]
) -> None:
    """Write the edit, commit it if `--commit` was given, and record each step in `result`.

    Nothing is written if the edit or a file has changed since the diff was last printed.
    """
    with_copies = not arguments.no_copies
    shown_digests = _load_shown_digests(mender.target)
    for part, digest in _compute_digests(proposal, with_copies).items():
        if shown_digests and shown_digests.get(part) != digest:
            raise UserError(
                f"{part} has changed since the diff, so nothing was written. "
                "The same command without --apply shows it anew."
            )
    finished = mender.apply(proposal, with_copies, arguments.commit).finished
    result.update(applied=True, finished=finished)
    files = count(len(proposal.changes(with_copies)), "file")
    say(f"wrote {files} in {edit_words.describe_checkout(proposal)}; {entries(len(finished))} done")
    if arguments.commit:
        # A signal becomes an exception, so that the user's uncommitted work is still put back.
        with model_consent.catch_stop_signals(_raise_interrupt):
            commit, notice = mender.commit(proposal, with_copies, str(result["message"]), True)
        result.update(commit=commit.sha)
        say(f"committed {commit}. {notice}" if notice else f"committed {commit}")


def _print_proposal(
    proposal: Proposal, arguments: argparse.Namespace, result: dict[str, object], phase_warning: str
) -> None:
    """Print the edit as a diff or as JSON, with its cautions, and remember what was shown."""
    edit = proposal.edit
    with_copies = not arguments.no_copies
    diff = proposal.diff(with_copies)
    cautions = edit_words.list_cautions(proposal)
    for each in proposal.line_edits if with_copies else ():
        if each.missing and each.line.place not in proposal.left_out:
            cautions.append(safe_line(f"{each.line.place}: {each.missing} does not exist either."))
    if arguments.json:
        changes = proposal.changes(with_copies)
        print_json(
            {
                "pattern": proposal.target.id,
                "by": edit.author.value,
                "why": edit.why,
                "finding": edit.is_a_finding,
                "edits": [vars(replacement) for replacement in edit.replacements],
                "diff": diff,
                "files": [change.file.path or change.file.name for change in changes],
                "other_lines": [each.line.place for each in proposal.line_edits],
                "cautions": [*cautions, phase_warning] if phase_warning else cautions,
                **result,
            }
        )
    else:
        print(diff, end="", flush=True)
    if arguments.apply or arguments.reject:
        _save_shown_digests(proposal.target, {})
    else:
        _save_shown_digests(proposal.target, _compute_digests(proposal, with_copies))
        say(
            f"{edit_words.describe_author(edit)}: {edit.why} {edit_words.describe_effect(proposal)}"
        )
        if proposal.barred_by:
            say(f"{proposal.barred_by} `report {proposal.target.id}` has the diff, for its author.")
        else:
            say(f"--apply writes it in {edit_words.describe_checkout(proposal)}")
            say(f"--commit would say: {result['message']}")
    for sentence in edit_words.describe_other_lines(proposal, with_copies):
        say(sentence)
    for caution in cautions:
        say(f"warning: {caution}")


def _load_shown_digests(target: EditTarget) -> dict[str, str]:
    """Return the digests of the diff that was last printed, unless it was applied or rejected."""
    return cache.get(_make_cache_name(target), "") or {}


def _save_shown_digests(target: EditTarget, digests: dict[str, str]) -> None:
    """Store the digests of the diff that was printed, for a later `--apply` to check."""
    cache.put(_make_cache_name(target), "", digests, {})


def _make_cache_name(target: EditTarget) -> str:
    """Return the name under which the digests of a target's diff are cached."""
    return f"{'finding' if target.is_for_a_finding else 'diff'} of {target.id}"


def _compute_digests(proposal: Proposal, with_copies: bool) -> dict[str, str]:
    """Return a digest of each file that the edit changes, by path, and one of the edit."""
    texts = {change.file.path: change.file.text for change in proposal.changes(with_copies)}
    texts["the edit"] = ascii(proposal.edit.replacements)
    for each in proposal.line_edits if with_copies else ():
        if each.line.place not in proposal.left_out:
            texts[f"the choice of {each.line.place}"] = each.splice.new
    return {part: writer.digest(text) for part, text in texts.items()}
