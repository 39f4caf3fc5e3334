"""The welds example from rejected to VERIFIED. The executive uses only the browser, and nobody edits YAML."""

import shutil
from pathlib import Path

from playwright.sync_api import expect

from tests.kit import ROOT, cli
from tests.report.signer import Signer, serving
from tests.signoff.kit import make_key

DIRECTOR = "plant-director@example.com"


def engineer_runs(command, *files, exits=0):
    ran = cli(*command.split(), *files)
    assert ran.code == exits, ran
    return ran.out


def test_from_rejected_to_verified(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "specs/welds", "specs", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    Path("model.onnx").write_text("weights")
    check = "check specs specs/predictions.csv --model model.onnx --json release/result.json --html public/index.html"
    verify = "verify release/result.json --specs specs --model model.onnx --predictions specs/predictions.csv"
    assert engineer_runs(check, exits=1).startswith("REJECTED")

    with serving(tmp_path / "public") as site, browser.new_context() as context:
        executive = Signer(context)
        page = executive.page
        page.goto(site)
        executive.choose(DIRECTOR, "executive")
        keys = [executive.make_passkey()]
        page.locator("#meeting [data-preset]").filter(has_text="executive gives way").first.click()
        expect(executive.button("Approve")).to_be_disabled()
        agreement = executive.saved_by(page.get_by_role("button", name="Save the agreement").first)

        assert "executive.yaml" in engineer_runs("settle specs", agreement)
        assert engineer_runs(check).startswith("ACCEPTED")
        for team in ("product", "data-science"):
            keys.append(f"{team}-lead@example.com {make_key(team)}")
            engineer_runs(f"sign release/result.json --team {team} --as {team}-lead@example.com --key {team}")
        Path("specs/allowed_signers").write_text("".join(keys))
        assert f"needs an approval from {DIRECTOR}" in engineer_runs(verify, exits=1)

        page.evaluate("localStorage.clear()")  # Another day, and only the passkey is left.
        page.goto(site)
        page.get_by_role("link", name="Approve or reject").click()
        expect(executive.part("who")).to_be_in_viewport()
        executive.choose(DIRECTOR, "executive")
        shown = executive.part("chosen").inner_text()
        approval = executive.decide("Approve")
        assert executive.errors == [] and executive.requests == [f"{site}/"] * 2

    engineer_runs("sign release/result.json --import", approval)
    said = engineer_runs(verify)
    assert said.startswith("VERIFIED") and f"approved by {DIRECTOR}\n" in said
    assert "Accepted" in shown and f"Cutoff {said.split()[-1]}\n" in shown
