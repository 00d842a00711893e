"""What every model is."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.ranking.scorers import Scorer
from foodchi.recommender.storage import Storable


@dataclass(frozen=True)
class ModelConfig:
    """A model's settings. Every field has a default, and a value that JSON can hold."""

    seed: int = 0


ConfigT = TypeVar("ConfigT", bound=ModelConfig)


class Model(ABC, Generic[ConfigT]):
    """A way to score items. What it learns is in the `Scorer` that `fit` returns."""

    name: ClassVar[str]
    defaults: ConfigT
    variety: float = 0.0
    """The variety of the lists that the model is fitted for."""
    memo: Storable | None = None
    """What is slow to learn and slow to change. `fit` may leave one here, and reuses any that it finds."""

    def __init__(self, **params: Any) -> None:
        self.config: ConfigT = replace(self.defaults, **params)

    @property
    def params(self) -> dict[str, Any]:
        """The arguments that build this model again."""
        return asdict(self.config)

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        """The settings worth trying on `data`, the likeliest first. Empty if the model does not suit it."""
        return [{}]

    @abstractmethod
    def fit(self, data: Dataset) -> Scorer:
        """Learn from `data`, however little there is. The same data and settings give the same scores."""
