"""How lists are trained."""

from datetime import timedelta
from typing import Literal

from pydantic import Field, field_validator

from foodchi.recommender.models import AUTO, MODELS
from foodchi.settings import Duration, Settings


class TrainSettings(Settings):
    level: Literal["dish", "recipe"] | None = None
    model: str = AUTO
    top: int = Field(20, ge=1, le=200)
    variety: float = Field(0.5, ge=0, le=1)
    """0 ranks by predicted likes alone. Higher values make lists differ more."""
    force: bool = False
    if_changed: bool = False
    keep: int = Field(3, ge=1, le=100)
    """Versions of the lists to keep at each level, the live one included."""
    search_every: Duration = timedelta(days=7)
    """How long `auto` reuses its choice before it compares models again."""

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        if name != AUTO and name not in MODELS:
            raise ValueError(f"choose from {', '.join([AUTO, *MODELS])}")
        return name


class NamedListSettings(Settings):
    """A filtered list of recipes, which `train` publishes for every user."""

    tags: list[str] = Field(default_factory=list)
    without: list[str] = Field(default_factory=list)
    max_minutes: int | None = Field(None, ge=1)
    top: int | None = Field(None, ge=1, le=200)
