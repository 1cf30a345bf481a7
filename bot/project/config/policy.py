"""The configuration file's keys. `file` reads it."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    StringConstraints,
    field_validator,
    model_validator,
)

from bot.base.names import RELEASES, is_kept_by_the_bot, matches_branch, repository_name
from bot.base.references import parse_commit_id, parse_pull_reference, without_credentials

T = TypeVar("T")

Repository = Annotated[str, AfterValidator(repository_name)]
NonEmptyText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)]
# One of the policy's own words, in any letter case.
Word = Annotated[T, BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)]


def go_proxy_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@,|?#]+(?:/[^\s@,|?#]*)?", text.strip()):
        raise ValueError("must be the URL of one proxy, such as https://goproxy.example.com, without credentials")
    return text.strip().rstrip("/")


GoProxy = Annotated[str, AfterValidator(go_proxy_url)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = [str(key).lower() for key in given]
        for key in given:
            if str(key).lower() not in cls.model_fields:
                [nearest] = get_close_matches(str(key).lower(), cls.model_fields, n=1, cutoff=0)
                raise ValueError(f"unknown key {key!r}; the nearest known key is {nearest!r}")
            if keys.count(key.lower()) > 1:
                raise ValueError(f"the key {key.lower()!r} appears twice")
        # YAML reads a key with nothing after it as null, which means "the default".
        return {key.lower(): value for key, value in given.items() if value is not None}


FeatureName = Literal[
    "approve",
    "ci",
    "needs-rebase",
    "lifecycle",
    "release-note",
    "cherry-pick",
    "merge",
    "newer-first",
    "advisories",
    "follow",
]
ConventionName = Literal["prefix", "trailer"]
FileName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^/\n]+$")]
Days = Annotated[float, Field(gt=0, le=36500)]
Label = Annotated[NonEmptyText, AfterValidator(str.lower)]
Login = Annotated[NonEmptyText, AfterValidator(lambda login: login.lower().removeprefix("@"))]


class OwnersOptions(Section):
    filename: FileName = Field("OWNERS", description="The name of owners files.")
    aliases: FileName | None = Field(None, description="The root's alias file. By default, `filename` plus `_ALIASES`.")
    fallback: FileName | None = Field(
        None, description="A file, such as upstream's `OWNERS`, to use in directories that lack `filename`."
    )
    vendored: OneOrMore[FileName] = Field(
        ("vendor", "node_modules", "Godeps"),
        description="Names of directories that hold other projects. Those projects' owners files count for nothing.",
    )
    require_self_approval: bool = Field(False, description="Authors do not approve their own changes implicitly.")
    ignore_review_state: bool = Field(False, description="GitHub's approving reviews do not count as `/approve`.")
    lgtm_acts_as_approve: bool = Field(False, description="`/lgtm` also approves, but accepts no commit.")
    bind_approval: bool = Field(
        True, description="An owner's approval of a file lapses when that file's change differs."
    )
    skip_collaborators: bool = Field(False, description="Owners need not be collaborators or members.")
    labels_denylist: OneOrMore[Label] = Field((), description="Labels that owners files may not add.")
    request_reviews: int = Field(2, ge=0, le=10, description="How many of the nearest `reviewers` to ask.")

    @property
    def aliases_filename(self) -> str:
        return self.aliases or f"{self.filename}_ALIASES"


class GateOptions(Section):
    required_labels: OneOrMore[Label] = Field((), description="Further labels that the gate needs. Patterns work.")
    forbidden_labels: OneOrMore[Label] = Field((), description="Further labels that close the gate. Patterns work.")


class CiOptions(Section):
    bind_ok_to_test: bool = Field(True, description="`/ok-to-test` covers one head, not later pushes.")
    optional: OneOrMore[NonEmptyText] = Field(
        (), description="Patterns for checks that `/retest-required` skips and that merging does not wait for."
    )


class LifecycleOptions(Section):
    stale_days: Days = Field(90, description="Idle days until `lifecycle/stale`.")
    rotten_days: Days = Field(30, description="Days from that label until `lifecycle/rotten`.")
    close_days: Days = Field(30, description="Days from that label until closing.")
    issues: bool = Field(False, description="Issues age too.")
    closures_per_sweep: int = Field(10, ge=0, le=1000, description="The most that one sweep closes.")
    exempt_labels: OneOrMore[Label] = Field((), description="Labels that stop ageing, beside `lifecycle/frozen`.")


class MergeOptions(Section):
    method: Word[Literal["merge", "squash", "rebase"]] = Field(
        "merge", description="`squash` loses the commits' subjects. Upstream's own commits always get `merge`."
    )
    allow_no_checks: bool = Field(False, description="Merge a head that has no checks but the bot's own.")


class NewerFirstOptions(Section):
    required: bool = Field(False, description="The gate stays closed until every newer branch has the change.")


def _template(*allowed: str, needs: str) -> AfterValidator:
    def check(text: str) -> str:
        names = re.findall(r"\{([^{}]*)\}", text)
        if unknown := [name for name in names if name not in allowed]:
            known = ", ".join(f"{{{name}}}" for name in allowed)
            raise ValueError(f"{{{unknown[0]}}} is not a placeholder; here these are known: {known}")
        if names.count(needs) != 1:
            raise ValueError(f"must contain {{{needs}}} once")
        return text

    return AfterValidator(check)


class CherryPickOptions(Section):
    labels: OneOrMore[Annotated[Label, _template("branch", needs="branch")]] = Field(
        (), description="Labels that ask for a backport, such as `backport {branch}`."
    )
    title: Annotated[NonEmptyText, _template("branch", "title", "number", needs="title")] = Field(
        "[{branch}] {title}", description="A backport's title. `{number}` is the original's number."
    )
    conflicts: Word[Literal["reply", "draft"]] = Field(
        "reply", description="At a conflict, `reply` opens nothing, and `draft` opens a draft with conflict markers."
    )
    copy_labels: OneOrMore[Label] = Field(
        ("kind/*",), description="Patterns for the labels that a copy takes from its original."
    )
    signoff: bool = Field(False, description="The bot adds its `Signed-off-by` line to each commit.")
    verified: bool = Field(
        False, description="GitHub signs each commit. The App becomes its author, and the original's a co-author."
    )

    @field_validator("labels")
    @classmethod
    def _not_every_label(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if "{branch}" in labels:
            raise ValueError("'{branch}' alone would make every label a request; write 'backport {branch}'")
        return labels

    def branch_in(self, label: str) -> str | None:
        """The branch, or the pattern, that a label asks for."""
        for template in self.labels:
            before, after = map(re.escape, template.split("{branch}"))
            if match := re.fullmatch(rf"{before}(\S+){after}", label, re.IGNORECASE):
                return match[1]
        return None


def _fix_name(value: Any) -> str:
    """`#12` for a pull request, or a commit's id."""
    pull = parse_pull_reference(str(value).strip())
    sha = parse_commit_id(str(value).strip())
    if not pull and not sha:
        raise ValueError("must be the number of an upstream pull request, or the id of an upstream commit")
    return sha or f"#{pull and pull.number}"


class IgnoredAdvisory(Section):
    id: NonEmptyText = Field(description="An advisory's id or alias.")
    branches: OneOrMore[NonEmptyText] = Field(("*",), description="Patterns for the branches that do not need its fix.")
    reason: NonEmptyText = Field(description="Why they do not. It is shown beside each.")


class AdvisoryOptions(Section):
    source: NonEmptyText | None = Field(
        None, description="OSV records: a folder, a zip, or the address of a query service."
    )
    packages: OneOrMore[Annotated[NonEmptyText, StringConstraints(pattern=r"^[^:\s]+:\S+$")]] = Field(
        (), description="Upstream's packages, such as `PyPI:urllib3`. By default, those that its manifests name."
    )
    fixes: dict[NonEmptyText, OneOrMore[Annotated[str, BeforeValidator(_fix_name)]]] = Field(
        default_factory=dict, description="For an advisory, upstream's pull requests or commits that fix it."
    )
    ignore: tuple[IgnoredAdvisory, ...] = Field(
        (), description="Advisories to set aside, each with its `id`, `branches` and `reason`."
    )
    issue: bool = Field(False, description="Keep an issue that lists what is unfixed, with a box to tick for each fix.")

    @field_validator("source")
    @classmethod
    def _no_credentials(cls, source: str | None) -> str | None:
        if source and source != without_credentials(source):
            raise ValueError("must not hold credentials; put them in the file .netrc")
        return source


class FollowedBranch(Section):
    tags: NonEmptyText | None = Field(None, description="A pattern for upstream's releases, such as `v1.2.*`.")
    upstream_branch: NonEmptyText | None = Field(None, description="In place of `tags`, a branch of upstream's.")
    method: Word[Literal["rebase", "merge"]] = Field("rebase", description="How the branch takes in upstream's work.")

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if bool(self.tags) == bool(self.upstream_branch):
            raise ValueError("give either 'tags' or 'upstream_branch'")
        return self


class FollowOptions(Section):
    branches: dict[NonEmptyText, FollowedBranch] = Field(
        default_factory=dict, description="For each branch: upstream's `tags` or `upstream_branch`, and a `method`."
    )
    issue: bool = Field(False, description="Keep the digest as an issue too, with a box to tick for each pick.")


class Policy(Section):
    """How one fork is checked."""

    upstream: Repository | None = Field(
        None,
        description="The repository that the fork follows. Under `trailer` it is by default the repository itself.",
    )
    convention: Word[ConventionName] = Field(
        "prefix", description="A pick cites a pull request by a `prefix` of its subject, or a commit by a `trailer`."
    )
    citations: Word[Literal["required", "optional"]] = Field(
        "required", description="Under `trailer`, `optional` validates an uncited backport by its content alone."
    )
    release_branches: OneOrMore[NonEmptyText] = Field(
        (RELEASES,), description="Patterns for the repository's own release branches."
    )
    active_branches: OneOrMore[NonEmptyText] = Field(
        (),
        description="Patterns for the branches that the digest and the advisories' issue cover. "
        "By default, the default branch, the followed ones and the newest three releases.",
    )
    upstream_branches: OneOrMore[NonEmptyText] | None = Field(
        None,
        description="Patterns for the trusted upstream branches, beside the default branch. "
        "In a fork the default is `<releases>`, which stands for names like `release-1.2`.",
    )
    other_upstreams: OneOrMore[Repository] = Field(
        (), description="Further repositories whose pull requests may be cited, by their name."
    )
    prefixes: OneOrMore[NonEmptyText] = Field(
        (), description="Further subject prefixes, such as `DOWNSTREAM: <carry>:`. They need approval."
    )
    pick_prefix: NonEmptyText | None = Field(
        None, description="Under `trailer`, what a pick's subject starts with, such as `[nrf fromtree]`."
    )
    unprefixed: Word[Literal["correct", "approve"]] = Field(
        "correct",
        description="With the value `approve`, a commit without a prefix needs approval instead of correction.",
    )
    automation: OneOrMore[Login] = Field(
        (),
        description="Robots, such as `dependabot[bot]`. Their commits without a prefix need approval, not correction.",
    )
    content: Word[Literal["strict", "related", "off"]] = Field(
        "strict",
        description="`strict` validates only proved picks, `related` adapted ones too, and `off` compares nothing.",
    )
    generated: OneOrMore[NonEmptyText] = Field(
        (), description="Patterns for generated paths in which a valid pick may differ. `!pattern` makes a path source."
    )
    notes: OneOrMore[NonEmptyText] = Field((), description="Patterns for further changelogs and release notes.")
    go_proxy: GoProxy | None = Field(
        None,
        description="A Go module proxy's URL. It proves the versions and vendored files that upstream has never had.",
    )
    regenerate: NonEmptyText | None = Field(
        None,
        description="The command that regenerates files. It counts only in a file given as `--config`.",
    )
    features: OneOrMore[Word[FeatureName]] = Field((), description="What to do besides validating commits.")
    labels: dict[Label, Annotated[OneOrMore[Login], BeforeValidator(lambda people: people or ())]] = Field(
        default_factory=dict,
        description="Patterns for the labels that `/label` may change, each with who may. "
        "With nobody named, any trusted person may.",
    )
    owners: OwnersOptions = Field(default_factory=OwnersOptions)
    gate: GateOptions = Field(default_factory=GateOptions)
    ci: CiOptions = Field(default_factory=CiOptions)
    lifecycle: LifecycleOptions = Field(default_factory=LifecycleOptions)
    merge: MergeOptions = Field(default_factory=MergeOptions)
    advisories: AdvisoryOptions = Field(default_factory=AdvisoryOptions)
    cherry_pick: CherryPickOptions = Field(default_factory=CherryPickOptions)
    newer_first: NewerFirstOptions = Field(default_factory=NewerFirstOptions)
    follow: FollowOptions = Field(default_factory=FollowOptions)

    # No key: it follows from which repository the policy is used for.
    _is_own_upstream: bool = PrivateAttr(False)

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.has("merge") and not self.has("approve"):
            raise ValueError("the feature 'merge' needs the feature 'approve'")
        if self.has("advisories") and not self.advisories.source:
            raise ValueError("the feature 'advisories' needs the key 'advisories.source'")
        if self.labels and not self.has("approve"):
            raise ValueError("'labels' needs the feature 'approve'")
        if own := next(filter(is_kept_by_the_bot, self.labels), None):
            raise ValueError(f"'labels' cannot name {own!r}, which the bot sets itself")
        if self.pick_prefix and self.convention != "trailer":
            raise ValueError("'pick_prefix' needs 'convention: trailer'")
        if self.newer_first.required and not (self.has("newer-first") and self.has("approve")):
            raise ValueError("'newer_first.required' needs the features 'newer-first' and 'approve'")
        return self

    def has(self, *features: FeatureName) -> bool:
        """Whether any of these features is on."""
        return any(feature in self.features for feature in features)

    def is_release(self, branch: str) -> bool:
        return matches_branch(branch, self.release_branches)

    def checks(self, base: str, default_branch: str = "") -> bool:
        """Whether pull requests into the branch are checked. In a project's own, most are no backports."""
        return not self.is_own_upstream or (self.is_release(base) and base != default_branch)

    def may_attend(self, base: str) -> bool:
        """False if pull requests into the branch get only a status, whichever branch is the default one."""
        return self.checks(base) or self.has("approve")

    @property
    def may_be_own_upstream(self) -> bool:
        return self.convention == "trailer"

    @property
    def is_own_upstream(self) -> bool:
        """Whether it guards a project's own release branches, whose backports come from its default branch."""
        return self._is_own_upstream

    def following(self, upstream: str | None, *, itself: bool) -> Self:
        policy = self.model_copy(update={"upstream": upstream})
        policy._is_own_upstream = itself
        return policy

    def used_for(self, repository: str) -> Self:
        """With the repository as its own upstream, where the policy says or implies that."""
        itself = self.may_be_own_upstream and self.upstream in (None, repository)
        return self.following(repository if itself else self.upstream, itself=itself)

    @field_validator("content", mode="before")
    @classmethod
    def _bare_off(cls, value: Any) -> Any:
        return "off" if value is False else value

    @property
    def upstreams(self) -> tuple[str, ...]:
        """Every repository that a commit may cite."""
        return tuple(filter(None, (self.upstream, *self.other_upstreams)))

    @property
    def trusted_branches(self) -> tuple[str, ...] | None:
        """`upstream_branches`, and those that the fork follows. None stands for the default."""
        if not (followed := [each.upstream_branch for each in self.follow.branches.values() if each.upstream_branch]):
            return self.upstream_branches
        return *((RELEASES,) if self.upstream_branches is None else self.upstream_branches), *followed

    @property
    def owners_filenames(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.owners.filename, self.owners.aliases_filename, self.owners.fallback)))


class Config(Section):
    sweep_seconds: float = Field(
        900, ge=1, allow_inf_nan=False, description="Time between sweeps. The first starts with the server."
    )
    writes_per_minute: int = Field(80, ge=1, description="Pace of writes to GitHub, per credential.")
    public_url: Annotated[str, StringConstraints(pattern=r"^https?://[^\s<>()]+$")] | None = Field(
        None, description="Where people reach the status pages. Comments and statuses then link to them."
    )
    repositories: dict[Repository, Policy] = Field(
        default_factory=dict, description="Each repository, with its policy or just its upstream's name."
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
        policies = {fork: policy.used_for(fork) for fork, policy in policies.items()}
        for fork, policy in policies.items():
            if not policy.upstream:
                raise ValueError(f"{fork} needs the key 'upstream'")
            if fork in policy.other_upstreams:
                raise ValueError(f"{fork} cannot be its own upstream under 'other_upstreams'")
            if policy.has("follow") and policy.is_own_upstream:
                raise ValueError(f"{fork} is its own upstream, so the feature 'follow' has nothing to follow")
            if fork == policy.upstream and not policy.is_own_upstream:
                raise ValueError(f"{fork} can be its own upstream only with 'convention: trailer'")
        return policies
