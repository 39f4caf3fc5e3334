"""What a meeting agreed to write into the specs. The report's page saves one as a file, and `settle` applies it."""

from typing import Literal

from pydantic import Field

from evalspec.base.record import Record
from evalspec.base.types import Setting, Side
from evalspec.digest import spec_hash
from evalspec.result import Document, StoredSpecs
from evalspec.spec.models import Specs


class NewLimit(Record):
    """`to` is in the result's units: a share as a fraction, a count per the period of `volume`, a margin signed."""

    criterion: str
    bound: Side
    in_waiver: bool = False
    to: float


class Agreement(Record):
    """`digest` is the result's, and `specs` has a hash of each team's spec as it was judged, and of the config at "".

    `reviewer` is given if the setting needs one that the specs do not have.
    """

    format: Literal[1] = Field(alias="agreement")
    digest: str
    specs: dict[str, str]
    dial: str | None
    setting: Setting | None
    reviewer: dict[str, float] | None = None
    limits: tuple[NewLimit, ...] = ()


def as_judged(document: Document) -> Agreement:
    """The agreement to change nothing, from which any other is made."""
    dial, setting = document.negotiation.dial, document.negotiation.current
    return Agreement(format=1, digest=document.digest, specs=spec_hashes(document.specs), dial=dial, setting=setting)


def spec_hashes(specs: Specs | StoredSpecs) -> dict[str, str]:
    return {"": spec_hash(specs.config)} | {team.team: spec_hash(team) for team in specs.teams}
