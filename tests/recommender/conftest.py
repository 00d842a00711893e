import pytest

from foodchi.recommender.similarity import dish_map


@pytest.fixture
def no_map(monkeypatch):
    """Drawing the map takes longer than all the rest of a small run."""
    monkeypatch.setattr(dish_map, "MIN_DISHES", 10**9)
