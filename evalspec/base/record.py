"""The base class of stored models."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    """The base of everything that a result stores."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, populate_by_name=True, defer_build=True)


def damaged_at(error: ValidationError) -> str:
    """Completes "this result is …" with the first key that is wrong, and why."""
    problem = error.errors()[0]
    return f"damaged at `{'.'.join(map(str, problem['loc']))}`: {problem['msg']}"
