"""Several candidates' results side by side: which are accepted, and which each team would choose."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from evalspec.base.numbers import counted, percent, significant
from evalspec.base.text import listed
from evalspec.judge.records import TeamResult, Verdict
from evalspec.negotiate.records import Alternative
from evalspec.report.text import impacts
from evalspec.report.text.criterion import Wording, capital
from evalspec.report.text.cutoffs import UNLAWFUL
from evalspec.report.text.dial import dial_of, dial_under
from evalspec.report.text.warnings import warnings_of
from evalspec.result import Document
from evalspec.rules.rule import DecisionRule
from evalspec.spec.models import Criterion, GroupCutoffs, Team

_BEST_FIRST: tuple[Verdict, ...] = ("accepted", "inconclusive", "rejected")
_MOST_NAMED = 3


@dataclass(frozen=True)
class Candidate:
    name: str
    document: Document
    words: Mapping[str, Wording]


@dataclass(frozen=True)
class TeamComparison:
    """One team's part of the table. `results`, each row of `criteria` and `costs` have an entry for each candidate.

    `favourites` are the candidates that no other serves this team better than.
    """

    team: Team
    results: tuple[TeamResult, ...]
    criteria: tuple[tuple[Wording, ...], ...]
    cost: str
    costs: tuple[str, ...]
    favourites: tuple[str, ...]


@dataclass(frozen=True)
class SettingAdvice:
    """A candidate's setting `now` and its `best` one, which are empty if there is none, and what that `says`."""

    now: str
    best: str
    says: str


@dataclass(frozen=True)
class Comparison:
    """`verdict` is the best of the candidates'. `noun` names the dial."""

    candidates: tuple[Candidate, ...]
    verdict: Verdict
    preferred: str | None
    headline: str
    lead: tuple[str, ...]
    basis: str
    noun: str
    sections: tuple[TeamComparison, ...]
    advice: tuple[SettingAdvice, ...]
    warnings: tuple[str, ...]
    cautions: tuple[str, ...]

    def to_json(self) -> str:
        candidates = [
            {"name": each.name, "verdict": each.document.verdict, "result": each.document.to_dict()}
            for each in self.candidates
        ]
        return json.dumps({"candidates": candidates, "preferred": self.preferred}, indent=1, allow_nan=False) + "\n"


def wants_more(criterion: Criterion, higher_is_better: bool | None) -> bool | None:
    """Whether a higher value is a better one; None where it is best in the middle."""
    if criterion.between:
        return criterion.gap == "ratio"
    if higher_is_better is not None:
        return higher_is_better
    return criterion.max is None if None in (criterion.min, criterion.max) else None


def compare(candidates: Sequence[Candidate], preference: str | None) -> Comparison:
    """`preference` is the full name of the criterion that chooses among the accepted."""
    first = candidates[0].document
    sections = tuple(_section(candidates, at) for at in range(len(first.teams)))
    verdict = min((each.document.verdict for each in candidates), key=_BEST_FIRST.index)
    preferred, reason = _preferred(candidates, preference) if preference else (None, "")
    headline, *lead = filter(None, (*_outcome(candidates, preferred), reason, _favourites(sections)))
    return Comparison(
        candidates=tuple(candidates),
        verdict=verdict,
        preferred=preferred,
        headline=headline,
        lead=tuple(lead),
        basis=f"{counted(len(candidates), 'candidate')}, judged on the same test data",
        noun=dial_of(first).noun,
        sections=sections,
        advice=tuple(_advice(each.document, each.words) for each in candidates),
        warnings=tuple(_by_candidate(candidates, lambda each: warnings_of(each.document))),
        cautions=tuple(_cautions(candidates)),
    )


def _section(candidates: Sequence[Candidate], at: int) -> TeamComparison:
    team = candidates[0].document.specs.teams[at]
    results = tuple(each.document.teams[at] for each in candidates)
    criteria = tuple(tuple(each.words[team.name_of(criterion)] for each in candidates) for criterion in team.criteria)
    # With validation rows the stored costs are theirs, which these candidates need not share.
    tested = [each.document for each in candidates if each.document.negotiation.rows == "test"]
    costs = [impact for document in tested for impact in impacts.costs(document) if impact.team == team.team]
    amounts = [amount for impact in costs if (amount := impact.amounts[impact.current]) is not None]
    costs, amounts = (costs, amounts) if len(amounts) == len(candidates) else ([], [0.0] * len(candidates))
    return TeamComparison(
        team=team,
        results=results,
        criteria=criteria,
        cost=f"{costs[0].unit} {costs[0].over}".strip() if costs else "",
        costs=tuple(impact.at(impact.current) for impact in costs),
        favourites=tuple(candidates[index].name for index in _pareto_best(results, criteria, amounts)),
    )


def _pareto_best(
    results: Sequence[TeamResult], criteria: Sequence[Sequence[Wording]], costs: Sequence[float]
) -> list[int]:
    """The best verdict, then the fewest unmet criteria, then the lowest cost; and of those, each one that no other
    equals or beats on every criterion."""
    keys = [
        (_BEST_FIRST.index(result.verdict), sum(row[at].blocks for row in criteria), significant(costs[at], 9))
        for at, result in enumerate(results)
    ]
    merits = {at: [_merit(row[at]) for row in criteria] for at, key in enumerate(keys) if key == min(keys)}

    def dominates(one: list[float], other: list[float]) -> bool:
        return one != other and all(a >= b for a, b in zip(one, other, strict=True))

    return [at for at, own in merits.items() if not any(dominates(other, own) for other in merits.values())]


def _merit(wording: Wording) -> float:
    result, more = wording.result, wants_more(wording.spec, wording.result.higher_is_better)
    if result.value is None:
        return -math.inf
    return float(result.status == "met") if more is None else significant(result.value if more else -result.value, 9)


def _preferred(candidates: Sequence[Candidate], name: str) -> tuple[str | None, str]:
    """The accepted candidate that does best by the criterion `name`, and a sentence about it."""
    accepted = {each.name: each.words[name] for each in candidates if each.document.verdict == "accepted"}
    merits = {key: _merit(wording) for key, wording in accepted.items() if wording.result.value is not None}
    if not merits:
        return None, f"None is preferred, since {name} has no value for any that is accepted." if accepted else ""
    winner, *tied = (key for key, merit in merits.items() if merit == max(merits.values()))
    tie = f" It ties with {listed(tied, _MOST_NAMED)}, and was named first." if tied else ""
    if len(accepted) == 1:
        return winner, ""
    best = accepted[winner]
    extreme = "highest" if wants_more(best.spec, best.result.higher_is_better) else "lowest"
    figure = best.figure(best.result.value)
    return winner, f"Of the {len(accepted)} that are accepted, it has the {extreme} {name}: {figure}.{tie}"


def _outcome(candidates: Sequence[Candidate], preferred: str | None) -> tuple[str, str]:
    accepted = [each.name for each in candidates if each.document.verdict == "accepted"]
    if len(accepted) > 1 and preferred:
        return f"The best candidate that every team accepts is {preferred}", ""
    if len(accepted) == 1 < len(candidates):
        return f"Only {accepted[0]} satisfies every team", ""
    if accepted:
        return f"Every team accepts {listed(accepted, 4)}", ""
    noun = dial_of(candidates[0].document).noun
    if adjustable := [each.name for each in candidates if _can_be_adjusted(each.document)]:
        return "No candidate is accepted as it is set", f"Another {noun} would make {listed(adjustable, 4, 'or')} pass."
    if undecided := [each.name for each in candidates if each.document.verdict == "inconclusive"]:
        return "No candidate is accepted", f"The test data is not enough to decide on {listed(undecided, 4)}."
    return "No candidate satisfies every team", ""


def _can_be_adjusted(document: Document) -> bool:
    return document.negotiation.outcome == "adjust" and document.negotiation.confirmed is not False


def _favourites(sections: Sequence[TeamComparison]) -> str:
    """Whether the teams would choose alike, if each chose alone."""
    shared = [name for name in sections[0].favourites if all(name in section.favourites for section in sections)]
    selective = [section for section in sections if len(section.favourites) < len(section.results)]
    if shared:
        return f"No team is better served by another than by {shared[0]}." if len(shared) == 1 and selective else ""
    apart = all(not set(one.favourites) & set(other.favourites) for one, other in combinations(sections, 2))
    teams_by_choice: dict[tuple[str, ...], list[str]] = {}
    for section in selective:
        teams_by_choice.setdefault(section.favourites, []).append(section.team.team)
    choices = "; ".join(
        f"{listed(teams)} prefer{'s' * (len(teams) == 1)} {listed(names, _MOST_NAMED, 'or')}"
        for names, teams in teams_by_choice.items()
    )
    return f"{'Each team prefers a different model' if apart else 'The teams prefer different models'}: {choices}."


def _advice(document: Document, words: Mapping[str, Wording]) -> SettingAdvice:
    negotiation, dial = document.negotiation, dial_of(document)
    if negotiation.current is None:
        return SettingAdvice("", "", "Its predictions are final decisions, so there is no setting to adjust.")
    now = dial.rule.describe(negotiation.current)
    if document.verdict == "accepted":
        agreed = negotiation.agreement and negotiation.outcome == "agreed" and negotiation.rows == "test"
        return SettingAdvice(now, now, f"It passes {f'at {dial.agreed}' if agreed else 'as it is set'}.")
    if negotiation.unreachable:
        names = listed((each.criterion for each in negotiation.unreachable), _MOST_NAMED, "or")
        return SettingAdvice(now, "", f"{capital(dial.none(f'meets {names}'))}.")
    if negotiation.recommended is not None:
        held = {
            None: "",
            True: ", and the test data confirms it",
            False: " on the validation data, but not on the test",
        }
        says = f"Every team would accept it at {dial.at(negotiation.recommended)}{held[negotiation.confirmed]}."
        return SettingAdvice(
            now, "" if negotiation.confirmed is False else dial.rule.describe(negotiation.recommended), says
        )
    if not negotiation.conflicts:
        return SettingAdvice(now, "", "It passes on the validation data, but not on the test data.")
    none = capital(dial.none("satisfies every team"))
    if alternative := next((a for a in negotiation.alternatives if (a.lasting or a).confirmed is not False), None):
        return _nobody_gives_way(document, alternative, now, none)
    if (shared := next((each.lasting or each for each in negotiation.settlements if each.by is None), None)) is None:
        return SettingAdvice(now, "", f"{none}, even if every negotiable limit gives way.")
    terms = [
        f"{words[change.criterion].team.team} accepts {words[change.criterion].wants([(change.bound, change.new)])}"
        for change in shared.changes
    ]
    doubt = " That did not hold on the test data." * (shared.confirmed is False)
    says = f"{none}. It would pass at {dial.at(shared.setting)} if {listed(terms, len(terms))}.{doubt}"
    return SettingAdvice(now, f"{dial.rule.describe(shared.setting)} (compromise)", says)


def _nobody_gives_way(document: Document, alternative: Alternative, now: str, none: str) -> SettingAdvice:
    dial, items = dial_under(document, alternative), document.specs.config.words.items
    advised = alternative.lasting or alternative
    says = [f"{none}, but nobody has to give way at {dial.at(advised.setting)}."]
    if advised.review_rate is not None:
        says.append(f"A person checks {percent(advised.review_rate)} of the {items}.")
    best = f"{dial.rule.describe(advised.setting)} (another rule)"
    return SettingAdvice(now, best, " ".join((*says, *_assumed(dial.rule))))


def _assumed(rule: DecisionRule) -> Iterator[str]:
    if rule.assumes:
        yield rule.assumes
    if isinstance(rule.config.cutoff, GroupCutoffs):
        yield UNLAWFUL


def _cautions(candidates: Sequence[Candidate]) -> Iterator[str]:
    first = candidates[0].document
    yield "Whatever is chosen on the test data flatters itself a little. Confirm the choice on fresh data."
    if not (first.specs.config.columns.id or first.specs.config.columns.query):
        yield "The rows have no ids, so only their labels and numbers show that they are the same for every candidate."
    yield from dict.fromkeys(text for each in candidates for text in _assumed(each.document.rule))
    yield from _by_candidate(candidates, _doubts)


def _doubts(candidate: Candidate) -> Iterator[str]:
    for name, wording in candidate.words.items():
        if wording.result.status == "inconclusive" and wording.result.reason:
            yield f"{name} is undecided: {wording.result.reason}."
        elif wording.result.status == "waived":
            yield f"{name} is waived."
    lucky = [name for name, wording in candidate.words.items() if wording.passed_by_luck]
    if lucky and candidate.document.verdict == "accepted":
        yield f"Luck could explain the pass of {listed(lucky, _MOST_NAMED)}."


def _by_candidate(candidates: Sequence[Candidate], texts_of: Callable[[Candidate], Iterable[str]]) -> Iterator[str]:
    """Each text once, after the names of the candidates that it is about."""
    about: dict[str, list[str]] = {}
    for candidate in candidates:
        for text in texts_of(candidate):
            about.setdefault(text, []).append(candidate.name)
    for text, names in about.items():
        yield f"{'All candidates' if len(names) == len(candidates) > 1 else listed(names)}: {text}"
