"""Which of the settings that meet every criterion to recommend."""

from collections.abc import Sequence
from typing import NamedTuple

from evalspec.base.types import Setting
from evalspec.negotiate.advice import pick
from evalspec.negotiate.certify import allowing_for_search, is_certified
from evalspec.negotiate.criterion_curve import CriterionCurve, together
from evalspec.negotiate.lasting import LastingSearch
from evalspec.negotiate.search.explore import Explorer
from evalspec.rules.cutoff_list import CutoffList
from evalspec.rules.dial import Dial


class Recommendation(NamedTuple):
    setting: Setting
    certified: bool | None
    lasts: bool | None

    @property
    def faults(self) -> tuple[bool, bool]:
        return self.certified is False, self.lasts is False


def recommend(curves: Sequence[CriterionCurve], dial: Dial, search: LastingSearch) -> Recommendation:
    """The simplest, unless another is certified where it is not, or else lasts where it does not."""
    evaluators = [curve.evaluator for curve in curves]

    def assessed(setting: Setting) -> Recommendation:
        return Recommendation(setting, is_certified(evaluators, dial, setting), search.risk.lasts(dial.encode(setting)))

    def lasting_near(found: Recommendation) -> list[Recommendation]:
        lasting = search.near(found.setting) if found.lasts is False else None
        return [assessed(lasting.setting)] if lasting else []

    simplest = assessed(pick(together(curves, dial), dial)[0])
    found = [simplest, *lasting_near(simplest)]
    if all(each.certified is False for each in found):
        certified = _certified(curves, dial, simplest.setting)
        found += [] if certified is None else [assessed(certified)]
    return min(found, key=lambda each: each.faults)


def _certified(curves: Sequence[CriterionCurve], dial: Dial, like: Setting) -> Setting | None:
    """A setting that meets every criterion, with the bounds that would certify the one that it is `like`."""
    strict = allowing_for_search([curve.evaluator for curve in curves], dial, like)
    if isinstance(dial, CutoffList):
        found = Explorer(dial.space, strict, promised=False).with_margins({}, (), dial.encode(like))
        return None if found is None else dial.written(found)
    changed = [
        CriterionCurve(each, dial) for each, curve in zip(strict, curves, strict=True) if each is not curve.evaluator
    ]
    runs = together([*curves, *changed], dial)
    return pick(runs, dial)[0] if runs else None
