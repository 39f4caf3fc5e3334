"""What a comparison stores beside the candidates' results."""

from typing import Literal

from evalspec.base.record import Record
from evalspec.base.types import Setting
from evalspec.judge.records import TeamResult, Verdict
from evalspec.negotiate.records import ConflictKind

BestKind = Literal["current", "adjusted", "another_rule", "compromise"]


class BestSetting(Record):
    """A candidate judged on the test rows at the setting that its result advises, with the limits as they stand.

    `would_be` is the verdict that `check` would give there. `reviewer` is the one that another rule assumes.
    """

    kind: BestKind
    setting: Setting
    reviewer: dict[str, float] | None = None
    would_be: Verdict
    teams: tuple[TeamResult, ...]


class JointConflict(Record):
    """Criteria that no one candidate meets together. `without` has, for each, the candidates that meet the rest."""

    kind: ConflictKind
    criteria: tuple[str, ...]
    without: dict[str, tuple[str, ...]]


class JointConflicts(Record):
    """`more` says that a list was cut short, so that there may be other sets, and smaller ones.

    `not_exhaustive` are the candidates of which only some settings were tried.
    """

    sets: tuple[JointConflict, ...]
    more: bool
    not_exhaustive: tuple[str, ...]
    rows: Literal["test", "validation"]
