"""Opening a clone as a project, which asks GitHub about upstream unless it has a clone of that too."""

from pathlib import Path

from bot.project.config.discovery import Choices
from bot.project.config.environment import Settings
from bot.project.project import Online, Project


def open_project(folder: Path, settings: Settings, choices: Choices) -> Project:
    return Project(folder, settings, choices, connect)


def connect(project: Project) -> Online:
    # These take a while to import, and offline work needs none of them.
    from bot.github.auth import GitHub
    from bot.github.cli_token import with_cli_token
    from bot.github.sources import Sources

    fork = project.fork if project.settings.github_app_id and project.choices.config else None
    return Sources(GitHub(with_cli_token(project.settings)), fork, project.policy)
