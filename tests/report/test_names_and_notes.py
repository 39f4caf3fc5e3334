"""The baseline's name, and keys in backticks, in every format."""

import re
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import pypdf
import pytest

import evalspec
from tests.kit import cli, scored, write_specs

BEATS = {"t": {"signoff": "none", "criteria": [{"metric": "recall", "versus": "baseline", "better_by": 0.9}]}}
NAME = "<b>v3</b> & *co* |\nlast"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = scored(300).reset_index()
    rows.to_csv("new.csv", index=False)
    rows.assign(score=rows.score / 2).to_csv("old.csv", index=False)


def specs(folder, teams=BEATS, **config):
    return write_specs(Path(folder), teams, columns={"label": "label", "score": "score", "id": "index"}, **config)


@pytest.mark.parametrize("keys", [None, {"cutoff": 0.5}, {"score": "score", "cutoff": 0.3}])
def test_naming_the_baseline_changes_no_digest_and_needs_no_review(keys):
    plain = specs("plain", **({"baseline": keys} if keys else {}))
    named = specs("named", baseline={"name": NAME} | (keys or {}))
    assert len({evalspec.check(each, "new.csv", baseline="old.csv").digest for each in (plain, named)}) == 1
    ran = cli("diff", plain, named)
    assert ran.code == 0 and "`baseline.name` is added" in ran.out


def test_the_baseline_s_name_is_text_in_every_format():
    outputs = ["--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"]
    ran = cli("check", specs("named", baseline={"name": NAME}), "new.csv", "--baseline", "old.csv", *outputs)
    page, markdown = (Path(name).read_text("utf-8") for name in ("r.html", "r.md"))
    said = "above <b>v3</b> & *co* | last"
    assert said in " ".join(ran.out.split()) and said in "".join(ElementTree.parse("r.xml").getroot().itertext())
    assert "above &lt;b&gt;v3&lt;/b&gt; &amp; *co* | last" in page and "<b>v3" not in page
    assert "v3" in markdown and not re.search(r"<b>v3|\*co\*|[^\\]\| last", markdown)
    assert "in production" not in ran.out + page + markdown


def test_keys_in_notes_are_set_as_code_and_a_team_s_own_words_are_left_alone():
    criteria = [
        {"metric": "recall", "min": 0.5, "where": {"plant": "a<i>"}, "why": "See `this`."},
        {"metric": "recall", "min": 0.5, "for_each": "label"},
    ]
    cli("check", specs("s", criteria, max_dropped=0.1), "new.csv", "--html", "r.html", "--pdf", "r.pdf")
    page = re.sub(r"<script.*?</script>|<style.*?</style>", "", Path("r.html").read_text("utf-8"), flags=re.S)
    printed = " ".join(sheet.extract_text() for sheet in pypdf.PdfReader(BytesIO(Path("r.pdf").read_bytes())).pages)
    assert "<code>max_dropped: 0.1</code>" in page and "<code>label</code>" in page and "a<i>" not in page
    assert "max_dropped" in printed
    assert set(re.findall("`.*?`", page)) == set(re.findall("`.*?`", printed)) == {"`this`"}
