"""Files that a release stored must open, whole, in every later one. Never regenerate a folder here: add one."""

import json
from pathlib import Path

import pytest

import evalspec
from tests.kit import cli, criteria

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/result.json"))
each_format = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"format {folder.name}")


def holds(whole, part):
    """Whether everything in `part` is in `whole`, which may have more keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_the_current_format_has_a_folder():
    from evalspec.result import FORMAT

    assert str(FORMAT) in [folder.name for folder in FOLDERS]


@each_format
def test_the_result_opens_whole_and_shows_its_sign_offs(folder, tmp_path):
    result = evalspec.load_result(folder / "result.json")
    assert holds(result.to_dict(), json.loads((folder / "result.json").read_bytes()))
    result.to_html(tmp_path / "report.html")
    assert "Fit for the trial." in (tmp_path / "report.html").read_text("utf-8")


@each_format
def test_the_specs_mean_what_they_meant(folder):
    stored = criteria(json.loads((folder / "result.json").read_bytes()))
    fresh = criteria(evalspec.check(folder / "specs", folder / "predictions.csv").to_dict())
    for key in ("status", "value", "min", "max"):
        assert {name: found[key] for name, found in fresh.items()} == pytest.approx(
            {name: found[key] for name, found in stored.items()}
        )


@each_format
def test_the_sign_offs_still_verify(folder):
    ran = cli(
        "verify", folder / "result.json", "--specs", folder / "specs", "--predictions", folder / "predictions.csv"
    )
    assert ran.code == 0, ran.out + ran.err
