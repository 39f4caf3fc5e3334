"""A new limit is written as the old one was."""

import pytest

from evalspec.settle.values import limit_like, set_limit, setting_like


@pytest.mark.parametrize(
    ("old", "limit", "side", "new"),
    [
        ("90%", 0.781, "min", "78.1%"),
        ("90 Percent", 0.07, "min", "7 Percent"),
        (".9", 0.78, "min", "0.78"),
        ("1e-3", 0.0012, "max", "0.0012"),
        ("500 ppm", 0.00061, "max", "610 ppm"),
        ("1 in 2,000", 0.0007, "max", "1 in 1428"),
        ("9 out of 10", 0.78, "min", "7.8 out of 10"),
        ("3 in 10,000", 0.00045, "max", "4.5 in 10,000"),
        ("2 in 3", 0.61234, "min", "1.83702 in 3"),
        ("1 in 20", 0.0, "min", "0"),
        ("5 per day", 2600, "max", "7.124 per day"),
        ("5/day", 2600, "min", "7.123/day"),
        ("285 a week", 123.45 * 365 / 7, "max", "123.45 a week"),
        ("350_000 per month", 12 * 1_204_000, "max", "1_204_000 per month"),
        ("1,200,000", 999_000, "min", "999000"),
        ("1 200", 1300, "max", "1 300"),
        ("−2%", -0.035, "min", "-3.5%"),
    ],
)
def test_a_limit_keeps_its_form_and_is_rounded_only_to_the_looser_side(old, limit, side, new):
    assert limit_like(old, limit, side, "year") == new


@pytest.mark.parametrize(
    ("key", "side", "limit", "expected"),
    [
        ("better_by", "min", 0.01, {"better_by": "1%"}),
        ("better_by", "min", 0.0, {"better_by": "0%"}),
        ("better_by", "min", -0.01, {"no_worse_than": "1%"}),
        ("better_by", "max", -0.01, {"better_by": "1%"}),
        ("no_worse_than", "max", 0.03, {"no_worse_than": "3%"}),
        ("no_worse_than", "min", 0.03, {"better_by": "3%"}),
    ],
)
def test_a_margin_changes_its_key_with_its_sign(key, side, limit, expected):
    keys = {key: "2%"}
    set_limit(keys, side, limit, None)
    assert keys == expected


def test_a_setting_keeps_the_spelling_and_order_of_what_stays():
    old = {"default": "0.50", "by": "Plant", "values": {"West": ".4", "1.0": "0.2", "1": "0.3", "gone": "0.9"}}
    new = {"by": "plant", "values": {"1": 0.35, "1.0": 0.2, "new": 0.1, "west": 0.4}, "default": 0.5}
    found = setting_like(old, new)
    assert found == old | {"values": {"West": ".4", "1.0": "0.2", "1": "0.35", "new": "0.1"}}
    assert list(found) == list(old)
