"""What is typed into the panel and what is taken away from it, in a real browser."""

import json

import pytest

import evalspec
from evalspec.report.formats.html import render_html
from evalspec.result import read_document
from tests.kit import ROOT, scored
from tests.report.panel import OpenReport
from tests.report.scenes import FAR_OFF, catch

pytestmark = pytest.mark.xdist_group("browser")

CONFIG = "format: 1\nname: Welds\ntask: binary\ncolumns: {label: label, score: score}\n"
WAIVER = f"until: {FAR_OFF}, reason: Later"
STYLES = {
    "comments": (
        CONFIG + "cutoff: 0.5  # Set by hand.\n",
        "team: t\ncriteria:\n-   metric: recall\n    min: '90%'   # Kept.\n    waiver:\n"
        f"        until: {FAR_OFF}\n        reason: Later\n        min: 0.85\n- max: 1 in 50\n  metric: fpr",
    ),
    "one line each": (
        CONFIG,
        "team: t\ncriteria:\n"
        f"  - {{why: 😀 café, metric: recall, min: 90%, waiver: {{min: 85%, {WAIVER}}}}}  # Kept.\n"
        "  - {max: 2%, metric: fpr}\n",
    ),
    "json": (
        json.dumps({"format": 1, "name": "Welds", "task": "binary", "columns": {"label": "label", "score": "score"}}),
        json.dumps({"team": "t", "criteria": [catch(0.9), {"metric": "fpr", "max": 0.02}]}) + " # Kept.",
    ),
    "several lines": (
        "cutoff:\n  review: 0.4  # Low.\n  flag: 0.5\n\n# The person.\nreviewer: {recall: 0.9, specificity: 0.9}\n"
        + CONFIG,
        "team: t\r\ncriteria:\r\n  - {metric: recall,\r\n     min: 90%}  # Kept.\r\n  - {metric: fpr, max: 2%}\r\n",
    ),
}


def opened(page, tmp_path, config, team):
    (folder := tmp_path / "specs").mkdir()
    for name, text in (("evalspec.yaml", config), ("t.yaml", team)):
        (folder / name).write_bytes(text.encode())
    return OpenReport(page, tmp_path, folder, scored(400, digits=2))


@pytest.mark.parametrize("style", STYLES)
def test_the_clipboard_pastes_unchanged_and_gives_the_specs_that_settle_gives(page, tmp_path, style):
    report = opened(page, tmp_path, *STYLES[style])
    page.locator("[data-preset]").nth(1).click()
    page.locator(".slider input:visible").first.fill("3")
    for field, typed in zip(page.locator("[data-editable] input").all(), ("61.5", "55", "40"), strict=False):
        field.fill(typed)
    pasted = report.check(specs=(folder := report.pasted(by_clipboard=True)))
    assert "# Kept." in (folder / "t.yaml").read_text("utf-8") and pasted.specs.teams[0].criteria[0].min == 0.615
    assert pasted.negotiation.current != report.result._document.negotiation.current
    assert pasted.digest == report.check(specs=report.settled()).digest


@pytest.mark.parametrize(
    "criteria",
    [
        "- {id: a, metric: recall, min: &least 90%}\n- {id: b, metric: precision, min: *least}",
        "- &first {id: a, metric: recall, min: 90%}\n- {<<: *first, id: b, metric: precision}",
        "- {id: a, metric: recall, min: 1 in\n    2}\n- id: b\n  metric: precision\n  min:\n    90%",
    ],
)
def test_a_limit_that_is_shared_or_spans_lines_has_no_line_to_paste_over(page, tmp_path, criteria):
    opened(page, tmp_path, CONFIG, f"team: t\ncriteria:\n{criteria}\n")
    for field in page.locator("[data-editable] input").all():
        field.fill("40")
    assert page.locator("[data-where]").all_inner_texts() == [f"by hand: as the min of {id} alone" for id in "ab"]


def test_a_result_of_the_first_release_still_gives_edits_and_an_agreement(page):
    document = read_document(next((ROOT / "tests/formats/1").rglob("result.json")))
    page.set_content(render_html(document))
    page.locator("[data-editable] input").first.fill("0.37")
    with page.expect_download() as saving:
        page.click("[data-save]")
    saved = json.loads(saving.value.path().read_text())
    assert (saved["digest"], len(saved["limits"])) == (document.digest, 1) and "by hand" in page.inner_text(".edit")


def test_a_number_is_read_as_it_was_meant_or_refused_and_the_wheel_leaves_it_alone(report_for, page):
    report = report_for([{"metric": "flagged", "max": "20 per day"}], scored(200), volume={"items": 99, "per": "day"})
    field = page.locator("[data-editable] input")
    meant = {"2,5": 2.5, "0,125": 0.125, "400k": 400_000, "1.1 M": 1_100_000, "1,200,000": 1_200_000, "1 200": 1200}
    for typed, number in (meant | {"30 per day": 30}).items():
        field.fill("")
        field.press_sequentially(typed)
        assert f"max: {number} per day" in report.edits()
        assert page.inner_text("[data-read-as]") == ("" if number == 30 else f"Read as {number} per day")
    report.turn_to(0)
    for typed in ("1,200", "1,2,3", "1.200,5", "0x10", "Infinity", "30 per week", "5%", "k", "4 5", "1e999"):
        field.fill(typed)
        assert "max" not in report.edits() and "20 still counts" in page.inner_text("[data-fault]"), typed
        assert page.is_disabled("[data-save]")
    field.fill("25")
    field.hover()
    page.mouse.wheel(0, 100)
    field.press("ArrowDown")
    assert field.input_value() == "24" and evalspec.check(report.settled(), report.rows).verdict == "rejected"
