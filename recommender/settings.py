"""How lists are trained."""

from typing import Literal

from pydantic import Field

from foodchi.settings import Settings


class TrainSettings(Settings):
    level: Literal["dish", "recipe"] | None = None
    model: str = "auto"
    top: int = Field(20, ge=1, le=200)
    force: bool = False
