"""Blames a skill when a hook of its own plugin blocked the call."""

from __future__ import annotations

import os

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.failures import FailedResult


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Match the latest loaded file if a hook of its plugin blocked the call.

    The message does not name the hook's plugin. So where the plugin's folder can be checked, that
    folder must contain the hook's file.
    """
    hook_file = FailedResult(diagnosis.output).plugin_hook
    loaded_files = diagnosis.run_event.context.loaded_files
    if not (hook_file and loaded_files):
        return None
    latest = loaded_files[0]
    root = latest.loaded.plugin_root
    if not root:
        return None
    can_check = latest.loaded.is_local and os.path.isdir(root)
    if can_check and not os.path.exists(os.path.join(root, hook_file)):
        return None
    return StepMatch(Reason.HOOK, latest)
