"""A hook of the skill's own plugin blocked the call."""

from __future__ import annotations

import os

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.failures import FailedResult


def find(complaint: Diagnosis) -> StepMatch | None:
    """The message does not say which plugin's hook it is, so the skill's own must have the file."""
    file = FailedResult(complaint.output).plugin_hook
    for loaded_file in complaint.run_event.context.files_in_context[:1] if file else ():
        root = loaded_file.loaded.plugin_root
        can_tell = loaded_file.loaded.is_local and os.path.isdir(root)
        if root and (not can_tell or os.path.exists(os.path.join(root, file))):
            return StepMatch(Reason.HOOK, loaded_file)
    return None
