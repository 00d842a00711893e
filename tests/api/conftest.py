import shutil

import pytest

import foodchi
from tests.api.tables import app_tables


@pytest.fixture(scope="session")
def trained_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("api") / "trained.db"
    config = file.with_name("foodchi.toml")
    config.write_text("[lists.quick]\nmax_minutes = 30\n")
    with foodchi.connect(file, config=config) as db:
        db.import_data(*app_tables(), site="app")
        db.etl()
        db.train(model="ease")
    return file


@pytest.fixture
def db(trained_file, tmp_path):
    """A trained site named app, in foodchi.db."""
    with foodchi.connect(shutil.copy(trained_file, tmp_path / "foodchi.db")) as client:
        yield client
