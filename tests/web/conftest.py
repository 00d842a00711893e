import pytest

from tests.lookup.kitchen import kitchen, postgres_kitchen, sqlite_kitchen  # noqa: F401
from tests.web.serving import serving


@pytest.fixture(scope="session")
def sqlite_client(request):
    with serving(request.getfixturevalue("sqlite_kitchen")) as client:
        yield client


@pytest.fixture(scope="session")
def postgres_client(request):
    with serving(request.getfixturevalue("postgres_kitchen")) as client:
        yield client


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def client(request):
    """A client of a server that shows the kitchen."""
    return request.getfixturevalue(f"{request.param}_client")
