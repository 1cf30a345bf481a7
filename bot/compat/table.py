"""Where each released name is now. Homes are below `bot`. A module that has not changed needs no entry."""


class Entry:
    def __init__(self, *homes: str, wraps: tuple[str, ...] = (), **names: str) -> None:
        # Modules in which this one's names stand unchanged.
        self.homes = homes
        # Names that have changed, or need a wrapper, as `module:name`.
        self.names = names
        # Names that this module still defines, and that stand in `RENAMED`.
        self.wraps = wraps


# From old to new.
Words = dict[str, str]

_VOICE, _SETTING = {"voice": "markup"}, {"setting": "context"}
_PULSE, _RESPONSE = {"pulse": "fingerprint"}, {"response": "result"}

# Our functions and classes, with their renamed arguments and members. One without any gives out objects that have some.
RENAMED: dict[str, Words] = {
    "cli.findings:Findings": _SETTING,
    "commands.result:CommandResult": {"results": "answers"},
    "features.assign:assign": _RESPONSE,
    "features.assign:cc": _RESPONSE,
    "features.cherry_pick:cherry_pick": _RESPONSE,
    "features.cherry_pick:pick": _RESPONSE,
    "features.ci:ok_to_test": _RESPONSE,
    "features.engine:decide": {},
    "features.engine:respond": {"duty": "pending"},
    "features.feature:Decision": _SETTING,
    "features.lifecycle:set_stage": _RESPONSE,
    "features.release_note:release_note_none": _RESPONSE,
    "features.validation:plan_report": _SETTING,
    "github.read:read_bare_pull": {},
    "github.read:read_thread": {},
    "jobs.store:Remembered": _PULSE,
    "jobs.tasks:perform": {},
    "messages.report:ReportContext": _VOICE,
    "messages.report:report_markdown": _SETTING,
    "messages.verdicts:doubt_about_number": _VOICE,
    "messages.verdicts:explain": _VOICE,
    "messages.verdicts:notes": _VOICE,
    "rebase.audit:audit_branch": {"workspace": "project"},
    "rebase.model:Attempt": {"idle": "is_no_op"},
    "thread.model:Thread": _PULSE,
    "thread.record:Record": {"obeyed": "handled", "obeying_since": "commands_since", "having_obeyed": "having_handled"},
    "thread.record:read_record": {},
    "visit.backports:Backporter": _RESPONSE,
    "visit.gather:Gatherer": {},
    "visit.pull_files:PullFiles": {"judged": "pull"},
    "visit.reconcile:reconcile": {},
    "visit.run_commands:CommandRunner": {"obey": "run"},
    "visit.shared_heads:evaluate": {},
}

RELEASED = {
    "bot.audit": Entry(),
    "bot.audit.bumps": Entry("compat.audit"),
    "bot.audit.decide": Entry("rebase.decide"),
    "bot.audit.export": Entry("messages.audit.export"),
    "bot.audit.model": Entry("rebase.model", Facts="rebase.model:CommitFacts", Trial="rebase.model:Attempt"),
    "bot.audit.page": Entry("messages.audit.page"),
    "bot.audit.rehearsal": Entry("rebase.rehearsal"),
    "bot.audit.rows": Entry("messages.audit.rows"),
    "bot.audit.survey": Entry("rebase.audit"),
    "bot.audit.target": Entry("project.target"),
    "bot.audit.terminal": Entry("messages.audit.terminal"),
    "bot.audit.undo": Entry("rebase.reverts"),
    "bot.audit.wording": Entry("messages.audit.wording", "rebase.plan"),
    "bot.backports": Entry("visit.backports"),
    "bot.cli.findings": Entry(wraps=("Findings",)),
    "bot.cli.options": Entry(workspace="compat.picks:workspace"),
    "bot.cli.picking": Entry("compat.sequence", "backport.run"),
    "bot.commands.backporting": Entry("features.cherry_pick"),
    "bot.commands.duties": Entry(
        Duty="commands.pending:PendingPost", duties="features.engine:pending_posts", respond="features.engine:respond"
    ),
    "bot.commands.housekeeping": Entry(
        "features.release_note",
        lifecycle="features.lifecycle:set_stage",
        close_or_reopen="compat.commands:close_or_reopen",
        show_help="compat.commands:show_help",
    ),
    "bot.commands.registry": Entry(
        "compat.commands", "commands.declaration", "features.registry", available="features.registry:commands_of"
    ),
    "bot.commands.response": Entry("commands.result", Response="commands.result:CommandResult"),
    "bot.commands.review": Entry("compat.commands", "features.assign"),
    "bot.commands.testing": Entry("compat.commands", "features.ci", "features.ci.reruns"),
    "bot.config": Entry("config.policy", Feature="config.policy:FeatureName"),
    "bot.config_file": Entry("config.file"),
    "bot.doctor": Entry("cli.diagnosis", Finding="cli.diagnosis:Diagnosis"),
    "bot.errors": Entry("base.errors"),
    "bot.gather": Entry("visit.gather"),
    "bot.git.sequence": Entry("compat.sequence"),
    "bot.git.worktree": Entry("compat.worktree"),
    "bot.github.events": Entry("jobs.events"),
    "bot.github.listing": Entry(
        open_pulses="github.listing:open_fingerprints", pulses_since="github.listing:fingerprints_since"
    ),
    "bot.github.permissions": Entry(
        FEATURES="compat.features:FEATURES",
        VALIDATION="compat.features:VALIDATION",
        needs_of="features.registry:needs_of",
    ),
    "bot.github.read": Entry(wraps=("read_bare_pull", "read_thread"), pulse_of="github.read:fingerprint_of"),
    "bot.jobs.store": Entry(wraps=("Remembered",)),
    "bot.jobs.sweep": Entry(pulse_suffix="jobs.sweep:policy_fingerprint"),
    "bot.jobs.tasks": Entry(wraps=("perform",)),
    "bot.local": Entry("config.discovery", Workspace="compat.picks:Workspace"),
    "bot.locks": Entry("base.locks"),
    "bot.logs": Entry("base.logs"),
    "bot.messages.forms": Entry("compat.picks"),
    "bot.messages.reasons": Entry("messages.verdicts"),
    "bot.messages.report": Entry(
        Setting="messages.report:ReportContext",
        diff_lines="compat.compare:diff_lines",
        wraps=("report_markdown",),
    ),
    "bot.model": Entry("thread.model"),
    "bot.names": Entry("base.names"),
    "bot.obey": Entry(Obeyer="visit.run_commands:CommandRunner"),
    "bot.picks": Entry(),
    "bot.picks.align": Entry("compat.alignment"),
    "bot.picks.compare": Entry(
        "changes.model", "changes.similarity", "changes.classify", Siblings="compat.compare:Siblings"
    ),
    "bot.picks.comparer": Entry("changes.comparer"),
    "bot.picks.create": Entry("backport.steps", "conventions.trailers", "compat.picks"),
    "bot.picks.dependencies": Entry("compat.dependencies", same_bump="compat.compare:same_bump"),
    "bot.picks.examine": Entry("validate.examine", Fork="project.repository:ForkRepository"),
    "bot.picks.mend": Entry("conventions.prefix.repair"),
    "bot.picks.model": Entry("validate.model"),
    "bot.picks.origin": Entry("changes.origin"),
    "bot.picks.overlap": Entry("changes.overlap", surplus="compat.compare:surplus"),
    "bot.picks.paths": Entry("changes.paths"),
    "bot.picks.search": Entry("changes.line_search"),
    "bot.picks.subject": Entry("conventions.prefix.grammar", "conventions.model"),
    "bot.picks.verdict": Entry("validate.verdict"),
    "bot.plan": Entry("thread.plan", "thread.markers", "github.writes"),
    "bot.pull_commits": Entry("visit.pull_commits", Judged="visit.pull_commits:ExaminedPull"),
    "bot.pull_files": Entry("visit.pull_files"),
    "bot.reconcile": Entry("visit.reconcile"),
    "bot.review": Entry(),
    "bot.review.approval": Entry("features.approve.approval"),
    "bot.review.ci": Entry("features.ci", "features.ci.checks", decide="compat.features:decide_ci"),
    "bot.review.decide": Entry("features.engine", "thread.facts"),
    "bot.review.facts": Entry("thread.facts"),
    "bot.review.gate": Entry(decide="compat.features:decide_gate"),
    "bot.review.lifecycle": Entry("features.lifecycle", decide="compat.features:decide_lifecycle"),
    "bot.review.merge": Entry(decide="compat.features:decide_merge"),
    "bot.review.notice": Entry("features.approve.notice", decide="features.approve.notice:plan_notice"),
    "bot.review.rebase": Entry(decide="compat.features:decide_needs_rebase"),
    "bot.review.record": Entry("thread.record", Change="thread.record:PullChange"),
    "bot.review.release_note": Entry(
        "features.release_note", "thread.description", decide="features.release_note:plan_note"
    ),
    "bot.review.signoffs": Entry("features.approve.signoffs"),
    "bot.review.validation": Entry("features.validation", decide="features.validation:plan_report"),
    "bot.runtime": Entry("visit.runtime"),
    "bot.settings": Entry(
        "config.environment", Settings="compat.settings:Settings", load_settings="compat.settings:load_settings"
    ),
    "bot.shared_heads": Entry("visit.shared_heads"),
    "bot.sources": Entry("github.sources"),
    "bot.yaml_file": Entry("base.yaml_file"),
}
