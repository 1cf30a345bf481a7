"""The configuration file's keys. `config_file` reads it."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from bot.names import repository_name

T = TypeVar("T")

Repository = Annotated[str, AfterValidator(repository_name)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                [nearest] = get_close_matches(str(key).lower(), cls.model_fields, n=1, cutoff=0)
                raise ValueError(f"unknown key {key!r}; the nearest known key is {nearest!r}")
        # YAML reads a key with nothing after it as null, which means "the default".
        return {key: value for key, value in given.items() if value is not None}


class Policy(Section):
    """How one fork is checked."""

    upstream: Repository | None = Field(None, description="The repository that the fork follows. Required.")
    upstream_branches: OneOrMore[Text] | None = Field(
        None,
        description="Patterns for upstream's branches that vouch, beside its default branch and tags. "
        "`<releases>`, the default, stands for names like `release-1.2`.",
    )
    other_upstreams: OneOrMore[Repository] = Field(
        (), description="Repositories that may be cited as `UPSTREAM: owner/name: 12:`."
    )
    prefixes: OneOrMore[Text] = Field(
        (), description="Further subject prefixes, such as `DOWNSTREAM: <carry>:`. They need approval."
    )
    content: Literal["related", "strict", "off"] = Field(
        "related", description="`related` validates adapted picks, `strict` does not, `off` compares nothing."
    )
    generated: OneOrMore[Text] = Field(
        (), description="Patterns for further generated or vendored paths; `!pattern` exempts a path."
    )

    @field_validator("content", mode="before")
    @classmethod
    def _bare_off(cls, value: Any) -> Any:
        return "off" if value is False else value

    @property
    def owners_filenames(self) -> tuple[str, ...]:
        return ()


class Config(Section):
    sweep_seconds: float = Field(
        900, ge=1, allow_inf_nan=False, description="Time between sweeps. The first starts with the server."
    )
    writes_per_minute: int = Field(80, ge=1, description="Pace of writes to GitHub, per credential.")
    public_url: Annotated[str, StringConstraints(pattern=r"^https?://[^\s<>()]+$")] | None = Field(
        None, description="Where people reach the status pages. Comments and statuses then link to them."
    )
    repositories: dict[Repository, Policy] = Field(
        default_factory=dict, description="Each fork, with its policy or just its upstream's name."
    )

    @field_validator("repositories", mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        expanded: dict[str, Any] = {}
        for fork, entry in given.items():
            name = repository_name(str(fork))
            if name in expanded:
                raise ValueError(f"{name} is listed twice")
            expanded[name] = {"upstream": entry} if entry is None or isinstance(entry, str) else entry
        return expanded

    @field_validator("repositories")
    @classmethod
    def _have_upstreams(cls, policies: dict[str, Policy]) -> dict[str, Policy]:
        for fork, policy in policies.items():
            if not policy.upstream:
                raise ValueError(f"{fork} needs the key 'upstream'")
            if fork in (policy.upstream, *policy.other_upstreams):
                raise ValueError(f"{fork} cannot be its own upstream")
        return policies
