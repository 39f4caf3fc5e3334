"""Values change in place, whatever the style. PyYAML's own loader is the reference for what a file then means."""

import json

import pytest
import yaml

from evalspec.base.errors import InputError
from evalspec.spec.yaml.editing import EditableFile

BAND = {"review": "0.1", "flag": "0.3"}


class AsText(yaml.SafeLoader):
    """It merges keys, and leaves every value as text."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}  # noqa: RUF012


def edited(text, changes, encoding="utf-8"):
    file = EditableFile("a.yaml", text.encode(encoding))
    values = file.values()
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        owner = values
        for step in steps:
            owner = owner[step]
        if value is None:
            del owner[last]
        else:
            owner[last] = value
    result = file.with_values(values, {"better_by": "no_worse_than"}).decode(encoding)
    assert yaml.load(result.replace("\r\r", "\r").rstrip("\x1a"), AsText) == values
    return result


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        ("a: '1'  # 1\nb: \"1\"\n", {"a": "2", "b": "3"}, "a: '2'  # 1\nb: \"3\"\n"),
        ("a: >-\n  90%\n\nb: 1", {"a": "8%"}, "a: >-\n  8%\n\nb: 1"),
        ("a:\n  # why\n  90%\n", {"a": "8%"}, "a:\n  # why\n  8%\n"),
        ("a: 5\n  per day\nb: 1\n", {"a": "6 per day"}, "a: 6 per day\nb: 1\n"),
        ("c: [{m: 1, w: x},  # one\n    {m: 2}]\n", {"c.1.m": "3"}, "c: [{m: 1, w: x},  # one\n    {m: 3}]\n"),
        ("a: 0.5  # now\nb: 1\n", {"a": BAND}, "a: {review: 0.1, flag: 0.3}  # now\nb: 1\n"),
        ("a:  # band\n  review: 1 # r\n  flag: 2 # f\n# end\n", {"a": "3"}, "a:  # band\n  3\n# r\n   # f\n# end\n"),
        ("a:\nb: 1\n", {"a": {"x": "2"}}, "a: {x: 2}\nb: 1\n"),
        ("  a: 1", {"b": "2"}, "  a: 1\n  b: 2"),
        ("a:\n  - x\n  - y  # y\n\n# end\n...\n", {"b": "2"}, "a:\n  - x\n  - y  # y\nb: 2\n\n# end\n...\n"),
        ("a: |\n  # text\n", {"b": "2"}, "a: |\n  # text\nb: 2\n"),
        ("a: {}\nb: {x: 1}\n", {"a.k": "1", "b.no: #": "2"}, 'a: {k: 1}\nb: {x: 1, "no: #": 2}\n'),
        ("v:\n  x: 1  # one\n  y: 2\n  z: 3\n", {"v.x": None, "v.z": None}, "v:\n  # one\n  y: 2\n"),
        ("v:\n  x: 1\n  y: 2\n", {"v.y": None, "v.z": "3"}, "v:\n  x: 1\n  z: 3\n"),
        ("v: {x: 1, 'a #b': 2}  # c\n", {"v.x": None}, 'v: {"a #b": 2}  # c\n'),
        (
            "c:\n- better_by: 2%  # k\n  m: x\n",
            {"c.0.better_by": None, "c.0.no_worse_than": "1%"},
            "c:\n- no_worse_than: 1%  # k\n  m: x\n",
        ),
        ("v:\n  x: 1  # one\nw: 2\n", {"v.x": None, "v.z": "3"}, "v:\n  z: 3\n  # one\nw: 2\n"),
        ("by: plant  # c\n", {"by": "site: a #1"}, 'by: "site: a #1"  # c\n'),
        ("v: {by: plant}\n", {"v.by": "a, b"}, 'v: {by: "a, b"}\n'),
        ("by: 'plant'\n", {"by": "owner's site"}, 'by: "owner\'s site"\n'),
        ("a: &f 5/day\nb: *f\n", {"b": "7.5/day"}, "a: &f 5/day\nb: 7.5/day\n"),
        ("v:\n  x: &f 1\n  y: *f  # y\nw: *f\n", {"v.x": None, "w": "2"}, "v:\n  y: 1  # y\nw: 2\n"),
        ("v: {x: &f 1}\nw: *f\n", {"v": "2"}, "v: 2\nw: 1\n"),
        ("a: &f 90%\nb: *f  # same\n", {"b": "8%"}, "a: &f 90%\nb: 8%  # same\n"),
        ("a: &f 90%\nb: *f\n", {"a": "8%"}, "a: &f 8%\nb: 90%\n"),
        ("a: &f 0.5\nb: *f\n", {"a": BAND}, "a: &f {review: 0.1, flag: 0.3}\nb: 0.5\n"),
        ("a: &w {m: 1, r: A b}\nb: *w\n", {"b.m": "2"}, 'a: &w {m: 1, r: A b}\nb: {m: 2, r: "A b"}\n'),
        ("c:\n- &b {m: 1}\n- <<: *b\n  w: x\n", {"c.1.m": "2"}, "c:\n- &b {m: 1}\n- <<: *b\n  w: x\n  m: 2\n"),
        ("c:\n- &b\n  m: 1\n- {<<: *b, w: x}\n", {"c.0.m": "2"}, "c:\n- &b\n  m: 2\n- {<<: *b, w: x, m: 1}\n"),
        ("a: &b {m: 1}\nz:\n  <<: *b\n", {"k": "2"}, "a: &b {m: 1}\nz:\n  <<: *b\nk: 2\n"),
    ],
)
def test_only_the_values_change(text, changes, expected):
    assert edited(text, changes) == expected


def test_an_anchor_that_is_merged_elsewhere_is_not_deleted():
    with pytest.raises(InputError, match="cannot change this file"):
        edited("v:\n  x: &f {m: 1}\n  y: {<<: *f}\n", {"v.x": None})


def test_json_stays_json():
    text = json.dumps({"task": "binary", "cutoff": 0.5}, indent=2)
    result = edited(text, {"cutoff": {"by": "plant", "default": "1e-12"}, "reviewer": {"recall": "95%"}})
    assert json.loads(result) == {
        "task": "binary",
        "cutoff": {"by": "plant", "default": 1e-12},
        "reviewer": {"recall": "95%"},
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_the_encoding_and_the_line_endings_stay(encoding, ending):
    text = "# Qualité supérieure, déjà vérifiée\na: 1\nb: 2  # £\n"
    result = edited(text.replace("\n", ending), {"b": "30", "c": "4"}, encoding)
    assert result == (text.replace("2", "30") + "c: 4\n").replace("\n", ending)


def test_mixed_line_endings_stay_and_a_name_that_the_encoding_lacks_is_escaped():
    text = "# Qualité supérieure, déjà vérifiée\r\na: 1\nv: {x: 1}\r\n\x1a"
    assert edited(text, {"v.東": "2"}, "cp1252") == text.replace("1}", '1, "\\u6771": 2}')
