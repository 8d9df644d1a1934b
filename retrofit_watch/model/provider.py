"""Works out which provider gets a request, and whether a session was made with another.

Claude Code's own rules for its settings are many, and they change. So we work out one recipient,
name it to the user, and then tell Claude Code to use that one.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from retrofit_watch.runs.session import Session
from retrofit_watch.skills import location
from retrofit_watch.system import claude_settings, jsonl, paths
from retrofit_watch.text.masking import safe_line

ANTHROPIC = "Anthropic"
SOME_GATEWAY = "a gateway"

# The key is the X of the `CLAUDE_CODE_USE_X` that selects a cloud. The value is the cloud's name,
# and the Y of the `ANTHROPIC_Y_BASE_URL` that overrides its address.
_CLOUDS = {
    "BEDROCK": ("Amazon Bedrock", "BEDROCK"),
    "MANTLE": ("Amazon Bedrock", "BEDROCK_MANTLE"),
    "VERTEX": ("Google Vertex AI", "VERTEX"),
    "FOUNDRY": ("Microsoft Foundry", "FOUNDRY"),
    "ANTHROPIC_AWS": ("Claude on AWS", "AWS"),
    "ANTHROPIC_GOOGLE_CLOUD": ("Claude on Google Cloud", "GOOGLE_CLOUD"),
}
# The environment variables that decide where Claude Code sends a request.
_ROUTING_VARIABLES = (
    "ANTHROPIC_BASE_URL",
    *(f"CLAUDE_CODE_USE_{cloud}" for cloud in _CLOUDS),
    *(f"ANTHROPIC_{address}_BASE_URL" for _, address in _CLOUDS.values()),
)
# The name of each provider, by the name that a transcript gives it, in lower case.
_PROVIDERS_BY_ROUTE = {
    **{cloud.replace("_", "").lower(): name for cloud, (name, _) in _CLOUDS.items()},
    "anthropic": ANTHROPIC,
    "firstparty": ANTHROPIC,
    "customendpoint": SOME_GATEWAY,
}
_HOST = re.compile(r"(?:\w+://)?(?:[^/]*@)?([^/?#]*)")
_CLOUD_DOMAINS = (".amazonaws.com", ".googleapis.com", ".azure.com")


@dataclass(frozen=True)
class Recipient:
    """The provider or gateway that Claude Code sends requests to."""

    name: str
    is_a_gateway: bool
    variables: Mapping[str, str]  # the routing variables and the settings' `env`, credentials too

    @property
    def routing_variables(self) -> dict[str, str]:
        """The value of every variable that decides where Claude Code sends, with "" if unset."""
        return {key: self.variables[key] for key in _ROUTING_VARIABLES}

    @classmethod
    def for_reviews(cls) -> Recipient:
        """Return the recipient of reviews and drafts, which ignore every project's settings."""
        return _find_recipient("")

    @classmethod
    def in_folder(cls, folder: str) -> Recipient:
        """Return the recipient of a session that starts in `folder` and obeys its settings."""
        return _find_recipient(folder)

    def find_other_providers(self, session: Session) -> set[str]:
        """Return the names of the providers that a session used, other than this recipient.

        An unnamed gateway could be any gateway, so it is left out if this recipient is one.
        """
        own_names = {self.name, SOME_GATEWAY if self.is_a_gateway else ""}
        return _find_session_providers(session) - own_names


def find_project_provider(cwd: str) -> str:
    """Return the name of the provider that a project's own settings choose, or "" if none."""
    for folder in dict.fromkeys((cwd, location.project_of(cwd))):
        if not os.path.isabs(folder):
            continue
        for setting in claude_settings.find_all("env", folder):
            if not setting.is_from_project or type(setting.value) is not dict:
                continue
            if any(variable in setting.value for variable in _ROUTING_VARIABLES):
                return _find_recipient(folder).name
    return ""


def _find_session_providers(session: Session) -> set[str]:
    """Return the names of the providers that a session used, according to its transcript.

    The project's settings stand in if the transcript names none, and can name an unnamed gateway.
    """
    providers = {_PROVIDERS_BY_ROUTE.get(route.lower(), route) for route in session.routes}
    project_provider = session.projects_provider
    if project_provider is None:
        project_provider = find_project_provider(session.cwd)
    if project_provider:
        project_has_gateway = project_provider not in _PROVIDERS_BY_ROUTE.values()
        if not providers or (providers == {SOME_GATEWAY} and project_has_gateway):
            return {project_provider}
    return providers


def _find_recipient(project: str) -> Recipient:
    """Return the recipient that the environment and the settings choose.

    `project` is the folder whose settings also apply, or "" to leave out every project's.
    """
    values = _read_variables(project)
    for cloud, (name, address) in _CLOUDS.items():
        if values[f"CLAUDE_CODE_USE_{cloud}"].strip().lower() in ("1", "true", "yes", "on"):
            host = _parse_host(values[f"ANTHROPIC_{address}_BASE_URL"])
            is_a_gateway = bool(host) and not host.endswith(_CLOUD_DOMAINS)
            return Recipient(f"{name} at {host}" if is_a_gateway else name, is_a_gateway, values)
    host = _parse_host(values["ANTHROPIC_BASE_URL"])
    is_a_gateway = host not in ("", "api.anthropic.com")
    return Recipient(host if is_a_gateway else ANTHROPIC, is_a_gateway, values)


def _read_variables(project: str) -> dict[str, str]:
    """Return the environment's routing variables, overlaid with the `env` of each settings file."""
    tables = [setting.value for setting in claude_settings.find_all("env", project)]
    tables.append(jsonl.read_object(paths.client_state_file()).get("env"))
    values = {key: os.environ.get(key, "") for key in _ROUTING_VARIABLES}
    for table in reversed(tables):  # The file with the highest priority is applied last.
        if type(table) is dict:
            for key, value in table.items():
                values[key] = "" if value is None else str(value)
    return values


def _parse_host(url: str) -> str:
    """Return a URL's host and port in lower case, without any user name or password."""
    match = _HOST.match(url.strip())
    return safe_line(match[1].lower()) if match else ""
