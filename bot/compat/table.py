"""Where each released name is now. Homes are below `bot`. A module that has not changed needs no entry."""


class Entry:
    def __init__(self, *homes: str, words: dict[str, dict[str, str]] | None = None, **names: str) -> None:
        # Modules in which this one's names stand unchanged.
        self.homes = homes
        # Names that have changed, or need a wrapper, as `module:name`.
        self.names = names
        # For functions and classes that this module defines today: their renamed arguments and members, old to new.
        self.words = words or {}


_VOICE = {"voice": "markup"}
_SETTING = {"setting": "context"}
_PULSE = {"pulse": "fingerprint"}
_RESPONSE = {"response": "result"}

RELEASED = {
    "bot.audit": Entry(),
    "bot.audit.bumps": Entry("compat.audit"),
    "bot.audit.decide": Entry("rebase.decide"),
    "bot.audit.export": Entry("messages.audit.export"),
    "bot.audit.model": Entry("rebase.model", Facts="rebase.model:CommitFacts"),
    "bot.audit.page": Entry("messages.audit.page"),
    "bot.audit.rehearsal": Entry("rebase.rehearsal"),
    "bot.audit.rows": Entry("messages.audit.rows"),
    "bot.audit.survey": Entry("workspace.auditing"),
    "bot.audit.target": Entry("rebase.target"),
    "bot.audit.terminal": Entry("messages.audit.terminal"),
    "bot.audit.undo": Entry("rebase.reverts"),
    "bot.audit.wording": Entry("messages.audit.wording", "rebase.plan"),
    "bot.backports": Entry("visit.backports"),
    "bot.cli.findings": Entry(words={"Findings": _SETTING}),
    "bot.cli.picking": Entry("workspace.picking", begin="compat.picks:begin"),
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
    "bot.commands.result": Entry(words={"CommandResult": {"results": "answers"}}),
    "bot.commands.review": Entry("compat.commands", "features.assign"),
    "bot.commands.testing": Entry("compat.commands", "features.ci", "features.ci.reruns"),
    "bot.config": Entry("config.policy", Feature="config.policy:FeatureName"),
    "bot.config_file": Entry("config.file"),
    "bot.doctor": Entry("cli.diagnosis"),
    "bot.errors": Entry("base.errors"),
    "bot.features.assign": Entry(words={"assign": _RESPONSE, "cc": _RESPONSE}),
    "bot.features.cherry_pick": Entry(words={"cherry_pick": _RESPONSE, "pick": _RESPONSE}),
    "bot.features.ci": Entry(words={"ok_to_test": _RESPONSE}),
    "bot.features.engine": Entry(words={"respond": {"duty": "pending"}}),
    "bot.features.feature": Entry(words={"Decision": _SETTING}),
    "bot.features.lifecycle": Entry(words={"set_stage": _RESPONSE}),
    "bot.features.release_note": Entry(words={"release_note_none": _RESPONSE}),
    "bot.features.validation": Entry(words={"plan_report": _SETTING}),
    "bot.gather": Entry("visit.gather"),
    "bot.github.events": Entry("jobs.events"),
    "bot.github.listing": Entry(
        open_pulses="github.listing:open_fingerprints", pulses_since="github.listing:fingerprints_since"
    ),
    "bot.github.permissions": Entry(
        FEATURES="compat.features:FEATURES",
        VALIDATION="compat.features:VALIDATION",
        needs_of="features.registry:needs_of",
    ),
    "bot.github.read": Entry(pulse_of="github.read:fingerprint_of"),
    "bot.jobs.store": Entry(words={"Remembered": _PULSE}),
    "bot.jobs.sweep": Entry(pulse_suffix="jobs.sweep:policy_fingerprint"),
    "bot.local": Entry("workspace.local", "config.discovery"),
    "bot.locks": Entry("base.locks"),
    "bot.logs": Entry("base.logs"),
    "bot.messages.forms": Entry("compat.picks"),
    "bot.messages.reasons": Entry("messages.verdicts"),
    "bot.messages.report": Entry(
        Setting="messages.report:ReportContext",
        diff_lines="compat.compare:diff_lines",
        words={"ReportContext": _VOICE, "report_markdown": _SETTING},
    ),
    "bot.messages.verdicts": Entry(words={"explain": _VOICE, "notes": _VOICE, "doubt_about_number": _VOICE}),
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
    "bot.picks.examine": Entry("validate.examine"),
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
    "bot.review.record": Entry("thread.record"),
    "bot.review.release_note": Entry(
        "features.release_note", "thread.description", decide="features.release_note:plan_note"
    ),
    "bot.review.signoffs": Entry("features.approve.signoffs"),
    "bot.review.validation": Entry("features.validation", decide="features.validation:plan_report"),
    "bot.runtime": Entry("visit.runtime"),
    "bot.settings": Entry("config.environment"),
    "bot.shared_heads": Entry("visit.shared_heads"),
    "bot.sources": Entry("workspace.sources"),
    "bot.thread.model": Entry(words={"Thread": _PULSE}),
    "bot.thread.record": Entry(
        words={"Record": {"obeyed": "handled", "obeying_since": "commands_since", "having_obeyed": "having_handled"}}
    ),
    "bot.visit.backports": Entry(words={"Backporter": _RESPONSE}),
    "bot.visit.pull_files": Entry(words={"PullFiles": {"judged": "pull"}}),
    "bot.visit.run_commands": Entry(words={"CommandRunner": {"obey": "run"}}),
    "bot.yaml_file": Entry("base.yaml_file"),
}
