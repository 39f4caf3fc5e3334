"""The result of comparing two spec folders, and the wording of its differences."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from evalspec.base.errors import Place
from evalspec.base.numbers import unrounded
from evalspec.base.text import listed

Effect = Literal["easier", "unproved", "stricter", "neutral"]
"""`unproved` may go either way, and so counts as easier."""


@dataclass(frozen=True)
class Difference:
    key: str
    effect: Effect
    says: str

    @property
    def is_easier(self) -> bool:
        return self.effect in ("easier", "unproved")


@dataclass(frozen=True)
class SpecChange:
    """`subject` is a file, a team or `team/id`. `needs` names the old specs' teams that must agree to the change."""

    subject: str
    difference: Difference
    place: Place
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class SpecDiff:
    """`owners` lists who must agree, by team. It comes from the old specs, so that nobody can add themselves."""

    changes: tuple[SpecChange, ...]
    owners: dict[str, tuple[str, ...]]

    @property
    def is_easier(self) -> bool:
        return any(change.difference.is_easier for change in self.changes)


def changed(key: str, effect: Effect, old: object, new: object, name: str | None = None) -> Difference:
    name = name or f"`{key}`"
    if _is_absent(old):
        return Difference(key, effect, f"{name} is set to {describe(new)}")
    if _is_absent(new):
        return Difference(key, effect, f"{name} is removed; it was {describe(old)}")
    return Difference(key, effect, f"{name} changes from {describe(old)} to {describe(new)}")


def if_changed(key: str, effect: Effect, old: object, new: object, name: str | None = None) -> list[Difference]:
    return [] if old == new else [changed(key, effect, old, new, name)]


def easier_if(is_easier: bool) -> Effect:
    return "easier" if is_easier else "stricter"


def reworded(key: str, old: object, new: object) -> list[Difference]:
    verb = "added" if _is_absent(old) else "removed" if _is_absent(new) else "reworded"
    return [] if old == new else [Difference(key, "neutral", f"`{key}` is {verb}")]


def describe(value: object) -> str:
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {describe(each)}" for key, each in value.items()) + "}"
    if isinstance(value, tuple | list):
        return listed(map(describe, value), most=100)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | int):
        return unrounded(value)
    return str(value)


def percentage(share: float | None) -> str | None:
    return None if share is None else unrounded(share, is_share=True)


def _is_absent(value: object) -> bool:
    return value is None or value in ((), {}, "")
