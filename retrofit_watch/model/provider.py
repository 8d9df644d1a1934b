"""Who gets a request, and whether a session was made with someone else.

The client's own rules for its settings are many, and change. So we work out one recipient, name it
to the user, and then tell the client to use that one.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from retrofit_watch.runs.session import Session
from retrofit_watch.skills import location
from retrofit_watch.system import jsonl, paths, settings
from retrofit_watch.text.masking import safe_line

ANTHROPIC, SOME_GATEWAY = "Anthropic", "a gateway"

# By its `CLAUDE_CODE_USE_…`: its name, and the `ANTHROPIC_…_BASE_URL` that moves it.
_CLOUDS = {
    "BEDROCK": ("Amazon Bedrock", "BEDROCK"),
    "MANTLE": ("Amazon Bedrock", "BEDROCK_MANTLE"),
    "VERTEX": ("Google Vertex AI", "VERTEX"),
    "FOUNDRY": ("Microsoft Foundry", "FOUNDRY"),
    "ANTHROPIC_AWS": ("Claude on AWS", "AWS"),
    "ANTHROPIC_GOOGLE_CLOUD": ("Claude on Google Cloud", "GOOGLE_CLOUD"),
}
_CHOOSERS = (
    "ANTHROPIC_BASE_URL",
    *(f"CLAUDE_CODE_USE_{cloud}" for cloud in _CLOUDS),
    *(f"ANTHROPIC_{address}_BASE_URL" for _, address in _CLOUDS.values()),
)
# As a transcript names them, in lower case.
_ROUTES = {
    **{cloud.replace("_", "").lower(): name for cloud, (name, _) in _CLOUDS.items()},
    "anthropic": ANTHROPIC,
    "firstparty": ANTHROPIC,
    "customendpoint": SOME_GATEWAY,
}
_HOST = re.compile(r"(?:\w+://)?(?:[^/]*@)?([^/?#]*)")
_OWN_HOSTS = (".amazonaws.com", ".googleapis.com", ".azure.com")


@dataclass(frozen=True)
class Recipient:
    name: str
    is_a_gateway: bool
    variables: Mapping[str, str]  # all that the settings give, and so its credentials too

    @property
    def choice(self) -> dict[str, str]:
        """Give a value to every variable that says where the client sends."""
        return {key: self.variables[key] for key in _CHOOSERS}

    @classmethod
    def of_reviews(cls) -> Recipient:
        return _chosen_in("")

    @classmethod
    def in_folder(cls, folder: str) -> Recipient:
        """Find that of a session which starts there, and so obeys that project's settings."""
        return _chosen_in(folder)

    def others_in(self, session: Session) -> set[str]:
        """Name the session's providers that are not this one. An unnamed gateway may be any."""
        return _of_session(session) - {self.name, SOME_GATEWAY if self.is_a_gateway else ""}


def of_project(cwd: str) -> str:
    """Name the one that a project's own settings choose; empty if they choose none."""
    for folder in filter(os.path.isabs, dict.fromkeys((cwd, location.project_of(cwd)))):
        own = (each for each in settings.given("env", folder) if each.is_a_projects)
        if any(type(e.value) is dict and e.value.keys() & _CHOOSERS for e in own):
            return _chosen_in(folder).name
    return ""


def _of_session(session: Session) -> set[str]:
    """Name those that its transcript says. The project's settings stand in, or name the gateway."""
    named = {_ROUTES.get(each.lower(), each) for each in session.routes}
    projects = session.projects_provider
    if projects is None:
        projects = of_project(session.cwd)
    if named <= {SOME_GATEWAY} and projects and (not named or projects not in _ROUTES.values()):
        return {projects}
    return named


def _chosen_in(project: str) -> Recipient:
    given = [each.value for each in settings.given("env", project)]
    given.append(jsonl.read_object(paths.client_state_file()).get("env"))
    tables = [each for each in reversed(given) if type(each) is dict]
    from_files = {
        key: "" if value is None else str(value) for table in tables for key, value in table.items()
    }
    values = {**{key: os.environ.get(key, "") for key in _CHOOSERS}, **from_files}
    for cloud, (name, address) in _CLOUDS.items():
        if values[f"CLAUDE_CODE_USE_{cloud}"].strip().lower() in ("1", "true", "yes", "on"):
            host = _host(values[f"ANTHROPIC_{address}_BASE_URL"])
            is_a_gateway = bool(host) and not host.endswith(_OWN_HOSTS)
            return Recipient(f"{name} at {host}" if is_a_gateway else name, is_a_gateway, values)
    host = _host(values["ANTHROPIC_BASE_URL"])
    is_a_gateway = host not in ("", "api.anthropic.com")
    return Recipient(host if is_a_gateway else ANTHROPIC, is_a_gateway, values)


def _host(url: str) -> str:
    found = _HOST.match(url.strip())
    return safe_line(found[1].lower()) if found else ""
