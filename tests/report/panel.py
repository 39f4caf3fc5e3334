"""A report open in a browser beside its spec folder, so that what the page says can be put to the engine."""

import re
import shlex
import shutil

import evalspec
from tests.kit import ROOT, cli

_SHOWN = """key => [...document.querySelectorAll(`#meeting [data-${key[0]}]`)]
    .map(node => [node.dataset[key[0]], node.querySelector(`[data-${key[1]}]`).dataset[key[1]]])"""
_WHERE = r"(.+), in place of lines? (\d+)(?: to (\d+))?"
_UNPROVEN = ("failed", "rejected", "inconclusive")


def example(name):
    """An example's folder, predictions and other files."""
    folder = ROOT / "specs" / name
    files = {role: folder / f"{role}.csv" for role in ("train", "reference", "production")}
    return folder, folder / "predictions.csv", {role: file for role, file in files.items() if file.exists()}


class OpenReport:
    def __init__(self, page, scratch, folder, rows, options=None):
        self.page, self.scratch, self.folder, self.rows, self.options = page, scratch, folder, rows, options or {}
        self.result = evalspec.check(folder, rows, **self.options)
        self.file = scratch / "report.html"
        self.result.to_html(self.file)
        page.goto(self.file.as_uri())

    def statuses(self):
        return dict(self.page.evaluate(_SHOWN, ["criterion", "status"]))

    def verdicts(self):
        return dict(self.page.evaluate(_SHOWN, ["team", "verdict"]))

    def outcome(self):
        return self.page.inner_text("[data-outcome]")

    def edits(self):
        return "".join(self.page.locator(".edit pre").all_text_contents())

    def row(self, name):
        return self.page.locator(f'#meeting [data-criterion="{name}"]')

    def turn_to(self, share):
        self.page.fill("#dial", str(round(share * int(self.page.get_attribute("#dial", "max")))))

    def copy_of_specs(self):
        copy = self.scratch / "edited"
        shutil.rmtree(copy, ignore_errors=True)
        return shutil.copytree(self.folder, copy, ignore=shutil.ignore_patterns("*.csv"))

    def pasted(self, by_clipboard=False):
        """A copy of the specs with each block, unchanged, in place of the lines that the page names."""
        copy = self.copy_of_specs()
        for box in self.page.locator(".edit").all():
            file, first, last = re.fullmatch(_WHERE, box.locator("p").inner_text()).groups()
            text = box.locator("pre").text_content()
            if by_clipboard:
                box.locator("button").click()
                text = self.page.evaluate("navigator.clipboard.readText()")
            lines = (copy / file).read_text("utf-8").splitlines(keepends=True)
            lines[int(first) - 1 : int(last or first)] = [text]
            (copy / file).write_text("".join(lines), "utf-8")
        return copy

    def settled(self):
        """A copy of the specs, after the command that the page shows has been given the file that it saves."""
        with self.page.expect_download() as saving:
            self.page.click("[data-save]")
        saving.value.save_as(saved := self.scratch / saving.value.suggested_filename)
        assert shlex.split(self.page.inner_text("[data-command]"))[1:] == ["settle", str(self.folder), saved.name]
        ran = cli("settle", copy := self.copy_of_specs(), saved)
        assert ran.code == 0, ran
        return copy

    def check(self, rows=None, specs=None):
        """Holds the page to what the engine says of the edited specs, and returns that."""
        options = {} if rows is not None else self.options
        judged = evalspec.check(specs or self.pasted(), self.rows if rows is None else rows, **options)._document
        truth = {team.name_of(spec): result.status for team, spec, result in judged.criteria()}
        for shown, true in ((self.statuses(), truth), (self.verdicts(), {t.team: t.verdict for t in judged.teams})):
            vague = {name: true[name] for name in shown if shown[name] == "unproven" and true[name] in _UNPROVEN}
            assert shown | vague == true, self.edits()
        assert (self.outcome() == "Every team would accept") == (judged.verdict == "accepted")
        return judged
