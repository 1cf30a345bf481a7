"""The first release's settings, which also take the arguments of pydantic-settings, such as `_env_file`."""

from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.config import environment


class Settings(BaseSettings, environment.Settings):
    model_config = SettingsConfigDict(env_ignore_empty=True)


def load_settings() -> Settings:
    return Settings(**dict(environment.load_settings()))
