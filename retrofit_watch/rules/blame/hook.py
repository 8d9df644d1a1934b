"""A hook of the skill's own plugin blocked the call."""

from __future__ import annotations

import os

from retrofit_watch.rules.failures.complaint import Complaint
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.matching import Match
from retrofit_watch.transcript.failures import Failure


def find(complaint: Complaint) -> Match | None:
    """The message does not say which plugin's hook it is, so the skill's own must have the file."""
    file = Failure(complaint.output).plugin_hook
    for page in complaint.moment.scene.pages[:1] if file else ():
        root = page.loaded.plugin_root
        can_tell = page.loaded.is_local and os.path.isdir(root)
        if root and (not can_tell or os.path.exists(os.path.join(root, file))):
            return Match(Reason.HOOK, page)
    return None
