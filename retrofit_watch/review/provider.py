"""To whom Claude Code sends a request, by its environment and its settings."""

from __future__ import annotations

import os
import re

from retrofit_watch.skills import location
from retrofit_watch.system import settings
from retrofit_watch.text.masking import safe_line

# By its `CLAUDE_CODE_USE_…`: its name, and the `ANTHROPIC_…_BASE_URL` that moves it.
_CLOUDS = {
    "BEDROCK": ("Amazon Bedrock", "BEDROCK"),
    "MANTLE": ("Amazon Bedrock", "BEDROCK_MANTLE"),
    "VERTEX": ("Google Vertex AI", "VERTEX"),
    "FOUNDRY": ("Microsoft Foundry", "FOUNDRY"),
    "ANTHROPIC_AWS": ("Claude on AWS", "AWS"),
    "ANTHROPIC_GOOGLE_CLOUD": ("Claude on Google Cloud", "GOOGLE_CLOUD"),
}
_HOST = re.compile(r"(?:\w+://)?(?:[^/]*@)?([^/?#]*)")


def name(project: str = "") -> str:
    """For a session in that folder; by default, for a review, which runs in none."""
    values = dict(os.environ)
    for setting in reversed(list(settings.given("env", project))):
        given = setting.value if isinstance(setting.value, dict) else {}
        values.update({key: str(value) for key, value in given.items()})
    for cloud, (its_name, address) in _CLOUDS.items():
        if values.get(f"CLAUDE_CODE_USE_{cloud}", "").strip().lower() in ("1", "true", "yes", "on"):
            host = _host(values.get(f"ANTHROPIC_{address}_BASE_URL", ""))
            return f"{its_name} at {host}" if host else its_name
    host = _host(values.get("ANTHROPIC_BASE_URL", ""))
    return "Anthropic" if host in ("", "api.anthropic.com") else host


def other(cwd: str) -> str:
    """The one that a project's settings choose, unless a review goes to the same."""
    names = (name(each) for each in (cwd, location.project_of(cwd)))
    return next((each for each in names if each != name()), "")


def _host(url: str) -> str:
    found = _HOST.match(url.strip())
    return safe_line(found[1].lower()) if found else ""
