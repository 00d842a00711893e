from datetime import timedelta
from pathlib import Path

import pytest

from foodchi import config
from foodchi.crawler.settings import CrawlSettings
from foodchi.errors import BadInputError


def test_a_flag_beats_the_environment_which_beats_the_file(monkeypatch):
    Path("foodchi.toml").write_text('db = "/file.db"\n[train]\ntop = 5\nmodel = "ease"\n')
    assert (config.load(None).database, config.load(None).train.top) == ("/file.db", 5)
    monkeypatch.setenv("FOODCHI_DB", "variable.db")
    monkeypatch.setenv("FOODCHI_TRAIN__TOP", "6")
    loaded = config.load(None)
    assert (loaded.database, loaded.train.top, loaded.train.model) == ("variable.db", 6, "ease")
    assert config.load(None, db="flag.db").database == "flag.db"
    assert config.with_flags(loaded.train, top=7, model=None) == loaded.train.model_copy(update={"top": 7})


def test_paths_are_relative_to_the_file_which_may_come_from_windows(tmp_path):
    file = tmp_path / "etc" / "a.toml"
    file.parent.mkdir()
    file.write_bytes('\ufeffdb = "a.db"\r\n[sites.x]\r\nproxies = "p.txt"\r\nmax_time = "4h"\r\n'.encode())
    loaded = config.load(file)
    assert (Path(loaded.database), loaded.sites["x"].proxies) == (
        file.with_name("a.db"),
        file.with_name("p.txt"),
    )
    assert config.with_flags(loaded.sites["x"], rate=1).max_time == timedelta(hours=4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[train]\ntpo = 5", "foodchi.toml: train.tpo: unknown key"),
        ("[trian]", "foodchi.toml: trian: unknown key"),
        ('_env_prefix = "x"', "foodchi.toml: _env_prefix: unknown key"),
        ("[sites.x]\nmax_time = 4", "sites.x.max_time: write a duration like"),
        ("[sites.x.import]\nsnapshoot = true", "sites.x.import.snapshoot: unknown key"),
        ("top 5", "not valid TOML"),
    ],
)
def test_a_bad_file_names_the_key(cli, text, message):
    Path("foodchi.toml").write_text(text)
    assert message in cli("etl", status=2).err


def test_a_bad_variable_or_flag_is_named(monkeypatch):
    with pytest.raises(BadInputError, match="--max-time: write a duration"):
        config.with_flags(CrawlSettings(), max_time="soon")
    monkeypatch.setenv("FOODCHI_TRAIN__TOP", "many")
    with pytest.raises(BadInputError, match="FOODCHI_TRAIN__TOP: "):
        config.load(None)


def test_a_site_with_only_an_import_table_is_not_crawled(tmp_path, monkeypatch):
    file = tmp_path / "etc" / "a.toml"
    file.parent.mkdir()
    file.write_text(
        '[sites.files.import]\nsource = "a.csv"\ncolumns = "user=who"\nevents = {source = "like"}\n'
        '[sites.both]\nworkers = 2\n[sites.both.import]\nquery = "SELECT 1"\n[sites.crawled]\n'
    )
    monkeypatch.setenv("FOODCHI_SITES__BOTH__IMPORT__SOURCE", "postgresql://me:hunter2@127.0.0.1/app")
    loaded = config.load(file)
    assert (sorted(loaded.sites), sorted(loaded.imports)) == (["both", "crawled"], ["both", "files"])
    files = loaded.imports["files"]
    assert (files.source, files.columns) == (str(file.with_name("a.csv")), {"user": "who"})
    assert files.events == {"source": "like"}
    assert "hunter2" in loaded.imports["both"].source and "hunter2" not in repr(loaded)
