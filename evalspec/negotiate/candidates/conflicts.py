"""The minimal sets of criteria that no one candidate meets together, at any of its settings.

A set is beyond a candidate when it holds one of that candidate's conflicts, or a criterion that is out of its reach.
So the sets that are beyond them all are the minimal unions of one from each, and the stored results are enough.
"""

from collections.abc import Iterable, Mapping, Sequence

from evalspec.negotiate.candidates.records import JointConflict, JointConflicts
from evalspec.negotiate.conflicts import MOST_CONFLICTS
from evalspec.negotiate.records import ConflictKind, Negotiation

_MOST_KEPT = 300

Names = frozenset[str]


def joint_conflicts(negotiations: Mapping[str, Negotiation]) -> JointConflicts:
    """`negotiations` are by the candidate's name."""
    first = next(iter(negotiations.values()))
    order = [band.criterion for band in first.sweep.bands]
    own = {name: _own_conflicts(negotiation) for name, negotiation in negotiations.items()}
    partial = {name for name, each in negotiations.items() if each.dial and each.more_conflicts}
    found, is_cut = minimal_unions([list(conflicts) for conflicts in own.values()])
    found.sort(key=lambda names: (len(names), sorted(map(order.index, names))))

    def meeting(rest: Names) -> tuple[str, ...]:
        # A list that was cut short still has every criterion that is out of reach.
        known = (name for name in own if len(rest) == 1 or name not in partial)
        return tuple(name for name in known if rest and not _holds_one(rest, own[name]))

    def record(names: Names) -> JointConflict:
        criteria = tuple(sorted(names, key=order.index))
        without = {name: meeting(names - {name}) for name in criteria}
        return JointConflict(kind=_kind(names, own.values()), criteria=criteria, without=without)

    is_cut |= len(found) > MOST_CONFLICTS or bool(partial)
    return JointConflicts(
        sets=tuple(map(record, found[:MOST_CONFLICTS])),
        more=bool(found) and is_cut,
        not_exhaustive=tuple(name for name, each in negotiations.items() if not each.exhaustive),
        rows=first.rows,
    )


def minimal_unions(families: Sequence[Sequence[Names]]) -> tuple[list[Names], bool]:
    """The minimal sets that hold a member of every family, and whether some may be missing."""
    found: list[Names] = [frozenset()]
    is_cut = False
    for family in families:
        unions, found = {one | other for one in found for other in family}, []
        for names in sorted(unions, key=lambda names: (len(names), sorted(names))):
            if not _holds_one(names, found):
                if len(found) == _MOST_KEPT:
                    is_cut = True
                    break
                found.append(names)
    return list(dict.fromkeys(_reduced(names, families) for names in found)), is_cut


def _reduced(names: Names, families: Sequence[Sequence[Names]]) -> Names:
    """A deletion filter, since a smaller set may have been lost when the list was cut."""
    for name in sorted(names):
        if all(_holds_one(names - {name}, family) for family in families):
            names -= {name}
    return names


def _holds_one(names: Names, family: Iterable[Names]) -> bool:
    return any(member <= names for member in family)


def _own_conflicts(negotiation: Negotiation) -> dict[Names, ConflictKind]:
    found: dict[Names, ConflictKind] = {
        frozenset({each.criterion}): "needs_data" if each.needs_data else "trade_off"
        for each in negotiation.unreachable
    }
    return found | {frozenset(conflict.criteria): conflict.kind for conflict in negotiation.conflicts}


def _kind(names: Names, candidates: Iterable[Mapping[Names, ConflictKind]]) -> ConflictKind:
    kinds = [{kind for members, kind in own.items() if members <= names} for own in candidates]
    if any("contradiction" in each for each in kinds):
        return "contradiction"
    return "needs_data" if {"needs_data"} in kinds else "trade_off"
