import subprocess
import sys

import pytest

from evalspec.cli.main import run
from tests.kit import cli, write_specs
from tests.spec.cases import CONFIG, TEAM, team, write


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_warning_alone_is_no_failure(tmp_path, capsys):
    write(tmp_path / "specs", team("metric: recall, max: 90%"))
    assert run(["lint", "specs"]) == 0
    printed = capsys.readouterr()
    assert printed.err.startswith("warning: `max: 90%` rewards a worse model")
    assert printed.out == "specs: 1 team, 1 criterion, no errors, 1 warning\n"


def test_errors_and_warnings_come_together(tmp_path, capsys):
    write(tmp_path / "specs", team("metric: acuracy, min: 0.5", "metric: recall, min: 90", "metric: f1, min: 0"))
    assert run(["lint", "specs"]) == 2
    printed = capsys.readouterr().err
    assert all(f"product.yaml:{line}:" in printed for line in (3, 4, 5))
    assert printed.endswith("specs: 2 errors, 1 warning\n")


@pytest.mark.parametrize(("capacity", "code"), [("4%", 1), ("4.5%", 0)])
def test_a_contradiction_points_at_both_lines(tmp_path, capsys, capacity, code):
    operations = f"team: operations\ncriteria:\n  - {{metric: flag_rate, max: {capacity}}}\n"
    write(tmp_path / "specs", TEAM, CONFIG + "prevalence: 5%", {"operations.yaml": operations})
    assert run(["lint", "specs"]) == code
    printed = capsys.readouterr().err
    assert ("product.yaml:4:" in printed and "operations.yaml:3:" in printed) == bool(code)


def test_lint_imports_nothing_heavy(tmp_path):
    write(tmp_path / "specs")
    script = "import sys; from evalspec.cli.main import run; run(['lint', 'specs']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "evalspec.spec.load" in modules
    assert not {"pandas", "pyarrow", "scipy", "weasyprint", "rich", "jinja2"} & set(modules)


def test_on_github_problems_are_annotated_on_their_lines(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.chdir(tmp_path)
    teams = {"a": [{"metric": "recall", "min": 0.9}], "b": [{"metric": "flag_rate", "max": 0.01}]}
    for written in (teams, {"a": [{"metric": "recall", "min": 90}]}):
        write_specs(tmp_path / "specs", written, prevalence=0.05)
        assert "::error file=specs/team0.yaml,line=4," in cli("lint", "specs").out
