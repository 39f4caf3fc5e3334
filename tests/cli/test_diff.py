import json
import os
import subprocess

import pytest

from evalspec.cli.main import run
from tests.spec.cases import CONFIG, TEAM, team, write

OWNED = TEAM + "owners: lead@example.com\n"
LOOSER = OWNED.replace("90%", "83%")


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


def commit():
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Specs"]):
        subprocess.run(["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments], check=True)


def test_the_summary(tmp_path, capsys):
    write(tmp_path / "old", OWNED)
    write(tmp_path / "new", LOOSER, CONFIG + "cutoff: 0.41\n")
    assert run(["diff", "old", "new"]) == 1
    assert capsys.readouterr().out == (
        "EASIER   1 change makes passing easier, so product must agree\n\n"
        "Easier to pass\n"
        "  product/recall: the minimum for recall changes from 90% to 83%\n"
        "    new/product.yaml:4\n\n"
        "Other changes\n"
        "  evalspec.yaml: the model's `cutoff` changes from 0.5 to 0.41\n"
        "    new/evalspec.yaml:3\n\n"
        "Who must agree\n"
        "  product: lead@example.com\n"
    )
    assert (run(["diff", "new", "old"]), run(["diff", "old", "old"])) == (0, 0)


def test_json_alone_on_standard_output_and_markdown_that_stays_text(tmp_path, capsys):
    write(tmp_path / "old", team('id: "<img src=x> [a](b) `\\e\\n# c", metric: recall, min: 0.9'))
    write(tmp_path / "new", team("metric: accuracy, min: 0.9"))
    assert run(["diff", "old", "new", "--json", "-", "--markdown", "diff.md"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["easier"], found["owners"]) == (True, {"product": []})
    assert [(c["effect"], c["file"], c["line"], c["needs"]) for c in found["changes"]] == [
        ("easier", "old/product.yaml", 3, ["product"]),
        ("stricter", "new/product.yaml", 3, []),
    ]
    assert "**product/\\<img src=x\\> \\[a\\](b) \\`\ufffd \\# c**" in (tmp_path / "diff.md").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "old",
        "old broken",
        "broken old",
        "old absent",
        "old old --json - --markdown -",
        "old old --json old/product.yaml",
    ],
)
def test_what_cannot_be_compared_is_not_harmless(tmp_path, arguments):
    write(tmp_path / "old")
    write(tmp_path / "broken", TEAM + "    min: 5\n")
    assert run(["diff", *arguments.split()]) == 2
    assert (tmp_path / "old/product.yaml").read_text() == TEAM


def test_against_a_git_revision(tmp_path, capsys, monkeypatch):
    (tmp_path / "légal.txt").write_text(TEAM.replace("product", "legal"))
    specs = write(tmp_path / "models/my specs", OWNED, others={"allowed_signers": "lead@example.com ssh-ed25519 AAAA"})
    (specs / "légal.yaml").symlink_to("../../légal.txt")
    commit()
    assert run(["diff", "--git", "HEAD", "models/my specs"]) == 0
    write(specs, LOOSER)
    (specs / "légal.yaml").unlink()
    monkeypatch.chdir(specs)
    capsys.readouterr()
    assert run(["diff", "--git", "HEAD", ".", "--json", "-"]) == 1
    assert [change["subject"] for change in json.loads(capsys.readouterr().out)["changes"]] == [
        "legal",
        "product/recall",
    ]


@pytest.mark.parametrize("ref", ["nowhere", "--output=written", "", "HEAD:specs", "^HEAD"])
def test_a_ref_is_only_ever_a_revision(tmp_path, capsys, ref):
    write(tmp_path / "specs")
    commit()
    assert run(["diff", f"--git={ref}", "specs"]) == 2
    assert "no revision" in capsys.readouterr().err and not list(tmp_path.rglob("written*"))


def test_a_folder_that_git_does_not_know_is_not_harmless(tmp_path, capsys):
    write(tmp_path / "specs")
    write(tmp_path / "lenient", LOOSER)
    assert run(["diff", "--git", "HEAD", "specs"]) == 2
    commit()
    (tmp_path / "specs").rename(tmp_path / "moved")
    (tmp_path / "specs").symlink_to("lenient")
    assert [run(["diff", "--git", "HEAD", folder]) for folder in ("moved", "specs")] == [2, 2]
    errors = capsys.readouterr().err
    assert all(words in errors for words in ("not in a git checkout", "not in `HEAD`", "is a link"))
