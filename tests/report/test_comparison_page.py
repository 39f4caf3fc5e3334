"""The comparison in a browser."""

from tests.kit import cli, scored, write_specs

TEAMS = {"product": [{"metric": "recall", "min": 0.8}], "plant": [{"metric": "false_positive_rate", "max": 0.1}]}
_CELLS = """cells => cells.map(cell => [
    getComputedStyle(cell, "::before").content,
    cell.getBoundingClientRect().right,
    cell.parentElement.querySelector("th").getBoundingClientRect().left,
])"""


def test_on_a_phone_every_figure_has_its_labels_and_nothing_scrolls_sideways(browser, tmp_path):
    files = [tmp_path / f"gradient_boosted_trees_with_a_long_name_{skill}.csv" for skill in (1, 2, 3, 4)]
    for skill, file in enumerate(files, 1):
        scored(300, skill=skill).to_csv(file, index=False)
    specs = write_specs(tmp_path / "specs", TEAMS, alternatives=False, cutoff=0.95)
    assert cli("compare", specs, *files, "--html", tmp_path / "c.html").code == 1
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto((tmp_path / "c.html").as_uri())
    shown = page.locator(".comparison [data-criterion] td").evaluate_all(_CELLS)
    assert [name for name, _, _ in shown] == [f'"{file.name}"' for file in files] * 4
    assert all(right <= 360 and left >= 0 for _, right, left in shown)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    verdicts = page.locator("#at-best .party td").all_inner_texts()
    assert all("Would be" in text for text in verdicts) and any("accepted" in text for text in verdicts)
