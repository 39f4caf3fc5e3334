"""The stored document, which is the only source of every report's figures, and its digest."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from evalspec.data.inputs import Note
from evalspec.errors import InputError, Place
from evalspec.files import PathLike
from evalspec.judge.records import CriterionResult, TeamResult, Verdict
from evalspec.metrics.pictures import Picture
from evalspec.negotiate.records import Negotiation
from evalspec.spec.models import Config, Criterion, Record, Team

FORMAT = 1
_OUTSIDE_THE_DIGEST = ("created", "tool", "digest", "locations")
_RUN_AGAIN = "write it again with `evalspec check SPECS PREDICTIONS --json FILE`"


class Data(Record):
    """`sha256` is that of the predictions; `inputs` has every input's, by the name of its option.

    `units` counts the evidence, as a criterion's `rows` does. `unit_name` is "rows", or for a ranking "queries".
    """

    rows: int
    units: int
    unit_name: str
    dropped: int
    sha256: str
    test_set: str | None
    inputs: dict[str, str]


class StoredSpecs(Record):
    """The specs as they were parsed. A setting given as an option is in `negotiation.current`, and not here."""

    config: Config
    teams: tuple[Team, ...]


class Location(Record):
    file: str
    line: int | None = None


class Locations(Record):
    """File names and line numbers, which the digest leaves out. `warnings` are the specs', with their places."""

    inputs: dict[str, str] = Field(default_factory=dict)
    teams: dict[str, Location] = Field(default_factory=dict)
    criteria: dict[str, Location] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()


class Document(Record):
    format: Literal[1]
    created: str
    tool: str
    digest: str
    verdict: Verdict
    data: Data
    teams: tuple[TeamResult, ...]
    negotiation: Negotiation
    specs: StoredSpecs
    pictures: tuple[Picture, ...]
    notes: tuple[Note, ...]
    locations: Locations

    def criteria(self) -> Iterator[tuple[Team, Criterion, CriterionResult]]:
        """Each criterion's team, spec and result."""
        for team, judged in zip(self.specs.teams, self.teams, strict=True):
            for criterion, result in zip(team.criteria, judged.criteria, strict=True):
                yield team, criterion, result

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True, indent=1) + "\n"

    def sealed(self) -> "Document":
        return self.model_copy(update={"digest": digest_of(self.to_dict())})


class AlteredResultError(InputError):
    """A result whose content is not what its digest says."""


def digest_of(stored: Mapping[str, Any]) -> str:
    """The SHA-256 of a result in its canonical form. Figures count to 9 digits; specs and the setting count in full."""
    content = {key: value for key, value in stored.items() if key not in _OUTSIDE_THE_DIGEST}
    exact = [content.pop("specs"), stored["negotiation"]["current"]]
    canonical = [_canonical(content, ".9g"), _canonical(exact, ".17g")]
    return hashlib.sha256(json.dumps(canonical, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _canonical(node: Any, digits: str) -> Any:
    """Numbers become marked text, so that 1 and 1.0 agree. Null keys are left out, so a later format can add some."""
    kind = type(node)
    if kind is float or kind is int:
        return f"#{node + 0.0:{digits}}" if node % 1 or abs(node) > 2**53 else f"#{int(node)}"
    if kind is dict:
        return {key: _canonical(value, digits) for key, value in node.items() if value is not None}
    if kind is list:
        return [_canonical(value, digits) for value in node]
    return f"'{node}" if kind is str else node


def read_document(path: PathLike) -> Document:
    """Open a stored result, and refuse one that was changed after it was written."""
    place = Place(os.fspath(path))
    try:
        stored = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the result: {error.strerror}", place, _RUN_AGAIN) from None
    except (ValueError, RecursionError) as error:
        line = Place(place.file, getattr(error, "lineno", None), getattr(error, "colno", None))
        raise InputError("this is not a result: it is not whole JSON", line, _RUN_AGAIN) from None
    if not isinstance(stored, dict) or not {"format", "digest"} <= stored.keys():
        raise InputError("this is not a result: it has no `format` and `digest`", place, _RUN_AGAIN)
    if stored["format"] != FORMAT:
        message = f"this result has format {stored['format']}, and this evalspec reads format {FORMAT}"
        raise InputError(message, place, "upgrade evalspec")
    try:
        document = Document.model_validate(stored)
    except ValidationError as error:
        problem = error.errors()[0]
        message = f"this result is damaged at `{'.'.join(map(str, problem['loc']))}`: {problem['msg']}"
        raise AlteredResultError(message, place, _RUN_AGAIN) from None
    try:
        intact = digest_of(stored) == document.digest
    except OverflowError:  # A whole number too large for a float, which we never write.
        intact = False
    if not intact:
        raise AlteredResultError("this result was changed after it was written: its digest is wrong", place, _RUN_AGAIN)
    return document
