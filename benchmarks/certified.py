"""How often a searched setting is certified, and falsely: `python benchmarks/certified.py [TRIALS [SCENARIO...]]`.

The peer is Learn-then-Test in MAPIE (`pip install mapie`), with its defaults, on the same rows and limits. Scores are
uniform and the chance of a positive is a known function of the score, so every true figure is an integral.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from lasting import BINARY, REVIEWER, binary, least, load, most
from mapie.risk_control import BinaryClassificationController

import evalspec

CONFIDENCE = 0.95
GRID = (np.arange(4000) + 0.5) / 4000
IN_MAPIE = {"precision": "precision", "recall": "recall", "false_positive_rate": "fpr"}


@dataclass
class Scenario:
    """`chance` is that of a positive at each score. The spec's own cutoff fails, so that another is searched for."""

    rows: int
    chance: Callable[[np.ndarray], np.ndarray]
    criteria: list[dict]
    config: dict = field(default_factory=lambda: {"cutoff": 0})
    groups: int = 1

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        score, group = rng.random(self.rows), rng.integers(0, self.groups, self.rows)
        label = rng.random(self.rows) < self.chance(score)
        return pd.DataFrame({"label": label * 1, "score": score, "group": np.char.add("g", group.astype(str))})

    def truly_meets(self, setting: object) -> bool:
        chance = self.chance(GRID)
        population = {
            "score": np.tile(GRID, 2 * self.groups),
            "label": np.tile(np.repeat([1, 0], len(GRID)), self.groups),
            "weight": np.tile(np.append(chance, 1 - chance), self.groups),
            "group": np.repeat([f"g{at}" for at in range(self.groups)], 2 * len(GRID)),
        }
        with np.errstate(invalid="ignore"):
            figures = [(each, binary(each, population, setting)) for each in self.criteria]
        return all(figure >= each["min"] if "min" in each else figure <= each["max"] for each, figure in figures)


def flat(top: float, share: float) -> Callable:
    return lambda score: np.where(score > 1 - share, top, 0.02)


def cubic(score: np.ndarray) -> np.ndarray:
    """At cutoff c recall is 1 − c⁴. At 0.669 it is 80%, with just over 17.5% false alarms; F1 is never above 0.691."""
    return score**3


BY_GROUP = {"cutoff": {"by": "group", "default": 0}}
SCENARIOS = {
    "flat precision, just short": Scenario(5000, flat(0.6999, 0.5), [least("precision", 0.7)]),
    "flat precision, 50,000 rows, just short": Scenario(50_000, flat(0.8999, 0.6), [least("precision", 0.9)]),
    "flat precision, 4 points over": Scenario(5000, flat(0.74, 0.3), [least("precision", 0.7)]),
    "rising precision": Scenario(1000, cubic, [least("precision", 0.75)]),
    "precision and recall": Scenario(3000, cubic, [least("precision", 0.62), least("recall", 0.66)]),
    "recall and false alarms, just short": Scenario(
        3000, cubic, [least("recall", 0.8), most("false_positive_rate", 0.175)]
    ),
    "recall and false alarms, with room": Scenario(
        3000, cubic, [least("recall", 0.76), most("false_positive_rate", 0.2)]
    ),
    "F1, just short": Scenario(3000, cubic, [least("f1", 0.691)]),
    "F1, with room": Scenario(3000, cubic, [least("f1", 0.65)]),
    "5 groups' own cutoffs": Scenario(
        10_000, cubic, [least("recall", 0.8, for_each="group"), most("false_positive_rate", 0.235)], BY_GROUP, 5
    ),
    "a review band": Scenario(
        3000,
        cubic,
        [least("recall", 0.85), most("false_positive_rate", 0.1), most("review_rate", 0.27)],
        {"cutoff": 0, "reviewer": REVIEWER},
    ),
}


def by_mapie(scenario: Scenario, rows: pd.DataFrame) -> float | None:
    controller = BinaryClassificationController(
        lambda scores: np.column_stack((1 - scores, scores)),
        [IN_MAPIE[each["metric"]] for each in scenario.criteria],
        [each.get("min", each.get("max")) for each in scenario.criteria],
        CONFIDENCE,
    )
    with warnings.catch_warnings(action="ignore"):
        return controller.calibrate(rows["score"].to_numpy(), rows["label"].to_numpy()).best_predict_param


def measure(scenario: Scenario, trials: int, rng: np.random.Generator) -> list[str]:
    """The shares of trials with a setting, and with a false one: as recommended, as certified, and by MAPIE."""
    has_peer = scenario.config.keys() == {"cutoff"} and scenario.groups == 1
    has_peer &= all(each["metric"] in IN_MAPIE for each in scenario.criteria)
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        criteria = [each | {"confidence": CONFIDENCE} for each in scenario.criteria]
        specs = load(Path(folder), BINARY | {"alternatives": False} | scenario.config, criteria)
        for _ in range(trials):
            rows = scenario.draw(rng)
            found = evalspec.check(specs, rows).to_dict()["negotiation"]
            settings = [found["recommended"], found["recommended"] if found["certified"] else None]
            settings += [by_mapie(scenario, rows)] if has_peer else []
            outcomes.append(
                [(each is not None, each is not None and not scenario.truly_meets(each)) for each in settings]
            )
    cells = [f"{offered:.0%} ({false:.1%})" for offered, false in np.mean(outcomes, axis=0)]
    return cells + ["–"] * (not has_peer)


def main(trials: int, names: list[str]) -> None:
    print("| scenario | recommended (false) | certified (false) | MAPIE (false) |\n|---|---|---|---|")
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        if not names or any(part in name for part in names):
            cells = measure(scenario, trials, np.random.default_rng([trials, seed]))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400, sys.argv[2:])
