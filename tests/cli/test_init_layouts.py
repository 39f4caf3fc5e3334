"""`init` on small files in the layouts that common tools write. The folder must give scikit-learn's figure."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn import metrics as sk

from tests.kit import cli

RNG, N = np.random.default_rng(1), 120
Y = (RNG.random(N) < 0.4) * 1
P = (1 / (1 + np.exp(-RNG.normal(2 * Y - 1, 1.3)))).round(4)
SAID, SURE, AGE = (P >= 0.5) * 1, np.maximum(P, 1 - P).round(4), RNG.integers(20, 80, N)
K = RNG.integers(0, 3, N)
PK = np.array([RNG.dirichlet(1 + 2 * np.eye(3)[k]) for k in K]).round(4)
TOP, PETS, MOODS = PK.argmax(1), np.array(["cat", "dog", "eel"]), np.array(["NEGATIVE", "POSITIVE"])
SALES = RNG.integers(5, 90, N)
FORECAST = (SALES + RNG.normal(0, 4, N)).round(2)
ID, WEKA = {"PassengerId": np.arange(N) + 892}, np.array(["1:good", "2:bad"])
SERIES = {"unique_id": np.repeat(["H1", "H2"], N // 2), "ds": np.tile(np.arange(N // 2), 2)}
INTERVAL = {"AutoETS": FORECAST, "AutoETS-lo-90": FORECAST - 7, "AutoETS-hi-90": FORECAST + 7}

AUC, RIGHT = ("roc_auc", sk.roc_auc_score(Y, P)), ("accuracy", sk.accuracy_score(Y, SAID))
TOP_RIGHT, MAE = ("accuracy", sk.accuracy_score(K, TOP)), ("mae", sk.mean_absolute_error(SALES, FORECAST))


def each_class(*names):
    return dict(zip(names, PK.T, strict=True))


# The predictions, the labels' file, a metric with its value, and the keys that are marked as guesses.
LAYOUTS = {
    "predict_proba": ({"0": 1 - P, "1": P, "y_true": Y}, None, AUC, ""),
    "predict_proba, true and false": ({"0": 1 - P, "1": P, "y_true": Y == 1}, None, AUC, ""),
    "an unnamed pair": ({"label": Y, "b": P, "a": 1 - P}, None, AUC, "score"),
    "a constant score": ({"label": Y, "score": 0.5, "proba": P}, None, AUC, "score"),
    "decision_function": ({"y_true": Y, "y_pred": SAID, "y_score": np.log(P / (1 - P))}, None, RIGHT, "cutoff"),
    "three classes": ({"y": K} | each_class("0", "1", "2"), None, TOP_RIGHT, ""),
    "numbered columns": ({"label": PETS[K]} | each_class("prob_0", "prob_1", "prob_2"), None, TOP_RIGHT, "scores"),
    "three unnamed columns": ({"label": K} | each_class("a", "b", "c"), None, TOP_RIGHT, "scores"),
    "a class that the rows lack": (
        {"label": K % 2} | each_class("p0", "p1", "p2"), None, ("accuracy", sk.accuracy_score(K % 2, TOP)), ""
    ),
    "PyCaret": ({"age": AGE, "churn": Y, "prediction_label": SAID, "prediction_score": SURE}, None, RIGHT, "label"),
    "PyCaret, raw scores": (
        {"target": Y, "prediction_label": SAID, "prediction_score_0": 1 - P, "prediction_score_1": P}, None, AUC, ""
    ),
    "PyCaret, classes": ({"target": K, "prediction_label": TOP, "prediction_score": PK.max(1)}, None, TOP_RIGHT, ""),
    "PyCaret, amounts": ({"age": AGE, "charges": SALES, "prediction_label": FORECAST}, None, MAE, "label"),
    "PyCaret 2": ({"age": AGE, "churn": Y, "Label": SAID, "Score": SURE}, None, RIGHT, "label"),
    "Weka": (
        {"inst#": np.arange(N), "actual": WEKA[Y], "predicted": WEKA[SAID], "error": np.where(Y == SAID, "", "+"),
         "prediction": SURE}, None, RIGHT, "positive",
    ),
    "H2O": (
        {"predict": (P > 0.31) * 1, "p0": 1 - P, "p1": P, "target": Y},
        None, ("recall", sk.recall_score(Y, P > 0.31)), "cutoff",
    ),
    "H2O, classes": ({"predict": TOP, "target": K} | each_class("p0", "p1", "p2"), None, TOP_RIGHT, ""),
    "H2O, amounts": ({"predict": FORECAST, "actual": SALES}, None, MAE, ""),
    "Hugging Face": ({"label": MOODS[SAID], "score": SURE, "true_label": MOODS[Y]}, None, RIGHT, "positive"),
    "Hugging Face, default names": ({"gold": Y, "label": [f"LABEL_{n}" for n in SAID], "score": SURE}, None, RIGHT, ""),
    "Hugging Face, classes": (
        ID | {"label": [f"LABEL_{n}" for n in TOP], "score": PK.max(1)}, ID | {"label": K}, TOP_RIGHT, ""
    ),
    "Kaggle": (ID | {"Survived": SAID}, ID | {"Survived": Y, "Usage": np.resize(["Public", "Private"], N)}, RIGHT, ""),
    "Kaggle, scores": (ID | {"target": P}, ID | {"target": Y}, AUC, ""),
    "Kaggle, amounts": (ID | {"SalePrice": FORECAST}, ID | {"SalePrice": SALES}, MAE, "task"),
    "Kaggle, classes": (ID | each_class(*PETS), ID | {"species": PETS[K]}, TOP_RIGHT, ""),
    "a label in both": (ID | {"pet": PETS[K], "said": PETS[TOP]}, ID | {"pet": PETS[K]}, TOP_RIGHT, "prediction"),
    "Nixtla": (SERIES | {"cutoff": 0, "y": SALES} | INTERVAL, None, MAE, ""),
    "Nixtla, two models": (SERIES | {"y": SALES} | INTERVAL | {"Naive": FORECAST[::-1]}, None, MAE, "prediction"),
    "Nixtla, a forecast": (SERIES | INTERVAL, SERIES | {"y": SALES}, MAE, ""),
    "a constant beside the score": ({"label": Y, "score": 0.5, "out": P}, None, AUC, "score"),
    "a rank beside the score": ({"label": Y, "rank": (-P).argsort().argsort(), "out": P}, None, AUC, "score"),
    "classes that name columns": ({"sex": Y, "pet": PETS[K]} | each_class(*PETS), None, TOP_RIGHT, ""),
    "a weak name": ({"label": Y, "risk": P, "age": AGE}, None, AUC, "score"),
    "no name": ({"label": Y, "out": P}, None, AUC, "score"),
}  # fmt: skip


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def marked():
    lines = Path("specs/evalspec.yaml").read_text("utf-8").splitlines()
    return " ".join(line.split(":")[0].strip() for line in lines if "GUESSED" in line)


def value_of(metric, *files):
    Path("specs/z.yaml").write_text(yaml.dump({"team": "z", "criteria": [{"metric": metric, "min": 0.01}]}))
    return json.loads(cli("check", "specs", *files, "--json", "-").out)["teams"][-1]["criteria"][0]["value"]


def init(predictions, labels=None):
    pd.DataFrame(predictions).to_csv("rows.csv", index=False)
    pd.DataFrame(labels)[::-1].to_csv("labels.csv", index=False)
    options = ["--labels", "labels.csv"] if labels else []
    return cli("init", "rows.csv", "specs", *options), options


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout(name):
    predictions, labels, (metric, expected), guesses = LAYOUTS[name]
    ran, options = init(predictions, labels)
    assert ran.code == 0, ran.err
    warns = bool(guesses) or name == "a class that the rows lack"
    assert (marked(), "warning" in ran.err) == (guesses, warns), ran.err
    assert value_of(metric, "rows.csv", *options) == pytest.approx(expected)


@pytest.mark.parametrize(
    "run", ["1 Q0 a 1 2.5 bm25\n1 Q0 b 2 1.5 bm25\n2 Q0 a 1 0.5 bm25\n", '{"1": {"a": 2.5, "b": 1.5}, "2": {"a": 0.5}}',
            "query-id\tcorpus-id\tscore\n1\ta\t2.5\n1\tb\t1.5\n2\ta\t0.5\n"],
)  # fmt: skip
@pytest.mark.parametrize("qrels", ["1 0 b 1\n2 0 a 1\n", "query-id\tcorpus-id\tscore\n1\tb\t1\n2\ta\t1\n"])
def test_trec_and_beir(run, qrels):
    Path("run").write_text(run), Path("qrels").write_text(qrels)
    ran = cli("init", "run", "specs", "--labels", "qrels")
    assert (ran.code, marked()) == (0, ""), ran.err
    assert value_of("mrr", "run", "--labels", "qrels") == 0.75


@pytest.mark.parametrize(
    ("columns", "says", "guesses"),
    [
        ({"label": Y, "score": 1 - P}, "run backwards", "score"),
        ({"label": Y, "p0": P, "p1": 1 - P}, "run backwards", "score"),
        ({"label": PETS[K]} | {"a": PK[:, 2], "b": PK[:, 1], "c": PK[:, 0]}, "run backwards", "scores"),
        ({"label": Y, "score": 0.5}, "the same value", "score"),
        ({"label": SAID, "score": SURE}, "`label: label` is a guess", "label score"),
    ],
)
def test_a_guess_that_the_data_contradicts_is_marked(columns, says, guesses):
    ran, _ = init(columns)
    assert ran.code == 0 and says in ran.err and marked() == guesses
