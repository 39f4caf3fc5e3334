"""A small catalogue with all four tasks, so that these tests do not change when a metric is added to the real one."""

import math

from evalspec.errors import InputError
from evalspec.spec.catalogue import MetricFacts, ParameterFacts, TaskFacts
from evalspec.spec.load import load_folder


def _metrics(*entries):
    return {name: MetricFacts(name=name, says="", about=name, undefined="", **facts) for name, facts in entries}


def _parameter(name, kind, **facts):
    return ParameterFacts(name=name, kind=kind, about=f"what {name} means", **facts)


UP, DOWN = {"higher_is_better": True}, {"higher_is_better": False}
AMOUNT = DOWN | {"unit": "number", "highest": math.inf}
MONEY = AMOUNT | {"unit": "money", "needs": frozenset({"label", "decision", "costs"})}
SCORES = {"needs": frozenset({"label", "score"})}
AVERAGE = _parameter("average", "choice", choices=("macro", "micro"), default="macro")

BINARY = _metrics(
    ("recall", UP | {"aliases": ("sensitivity",)}),
    ("accuracy", UP),
    ("false_positive_rate", DOWN),
    ("flag_rate", {"higher_is_better": None, "needs": frozenset({"decision"})}),
    ("mcc", UP | {"unit": "index", "lowest": -1}),
    ("f_beta", UP | {"parameters": (_parameter("beta", "number", lowest=0),)}),
    ("weighted", UP | {"parameters": (_parameter("weights", "class_weights", optional=True),)}),
    ("roc_auc", UP | SCORES | {"unit": "index"}),
    ("log_loss", AMOUNT | SCORES),
    ("calibration_error", DOWN | SCORES | {"parameters": (_parameter("bins", "integer", default=10, lowest=1),)}),
    ("cost", MONEY),
    ("savings", MONEY | UP | {"unit": "share", "lowest": -math.inf, "highest": 1}),
    (
        "missed",
        AMOUNT | {"unit": "count", "needs": frozenset({"label", "decision", "volume"}), "refuses": {"weight_by"}},
    ),
    ("leakage", DOWN | {"needs": frozenset({"label", "features"}), "audit": True}),
    ("overlap", DOWN | {"parameters": (_parameter("columns", "columns", optional=True),), "audit": True}),
)
MULTICLASS = _metrics(
    ("recall", UP | {"parameters": (_parameter("class", "class"), AVERAGE), "one_of": ("class", "average")}),
    ("cost", MONEY),
)
TOLERANCES = (_parameter("absolute", "number"), _parameter("relative", "share"))
REGRESSION = _metrics(
    ("mae", AMOUNT),
    ("within", UP | {"parameters": TOLERANCES, "one_of": ("absolute", "relative"), "needs_one": True}),
    ("cost", MONEY),
)
RANKING = _metrics(("ndcg", UP | {"parameters": (_parameter("k", "integer", optional=True, lowest=1),)}))

CATALOGUE = {
    "binary": TaskFacts(
        name="binary",
        dial="cutoff",
        outputs=("score", "prediction"),
        config_keys=("positive", "prevalence"),
        cost_keys=("false_negative", "false_positive", "true_positive", "true_negative"),
        metrics=BINARY,
    ),
    "multiclass": TaskFacts(
        name="multiclass",
        dial="class_weights",
        outputs=("prediction", "scores"),
        cost_keys=("matrix", "default"),
        metrics=MULTICLASS,
    ),
    "regression": TaskFacts(
        name="regression", dial="offset", outputs=("prediction",), cost_keys=("over", "under"), metrics=REGRESSION
    ),
    "ranking": TaskFacts(
        name="ranking", dial="depth", outputs=("score",), column_keys=("query", "item"), metrics=RANKING
    ),
}

CONFIG = "format: 1\ntask: binary\n"
VOLUME = CONFIG + "volume: {items: 1200000, per: year}\n"
TEAM = "team: product\ncriteria:\n  - metric: recall\n    min: 90%\n"


def team(*criteria, head=""):
    """Each criterion is the inside of a flow map."""
    return f"team: product\n{head}criteria:\n" + "".join(f"  - {{{criterion}}}\n" for criterion in criteria)


def write(folder, product=TEAM, config=CONFIG, others=None):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in ({"evalspec.yaml": config, "product.yaml": product} | (others or {})).items():
        if content is not None:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def load(folder, product=TEAM, config=CONFIG, others=None):
    return load_folder(write(folder, product, config, others), CATALOGUE, shown_as="specs")


def diagnostics(folder, product=TEAM, config=CONFIG, others=None):
    try:
        return load(folder, product, config, others).warnings
    except InputError as error:
        return error.diagnostics
