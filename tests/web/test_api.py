import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

from foodchi.etl.job import run_etl
from tests.lookup.kitchen import ODD_USER, TOP, retrain, stock
from tests.support import add_stars
from tests.web.serving import serving

SITE = "/api/sites/local"
ANN = f"{SITE}/users/ann/recommendations"


@pytest.mark.parametrize(
    ("path", "command"),
    [
        (ANN, ["recommend", "ann"]),
        (f"{SITE}/users/{quote(ODD_USER, safe='')}/recommendations", ["recommend", ODD_USER]),
        (
            f"{ANN}?level=recipe&top=2&without=egg",
            ["recommend", "ann", "--level=recipe", "--top=2", "--without=egg"],
        ),
        (
            f"{SITE}/recommendations?likes=scones&likes=麻婆豆腐",
            ["recommend", "--likes", "scones", "麻婆豆腐"],
        ),
        (f"{SITE}/recommendations?likes=scones,麻婆豆腐", ["recommend", "--likes", "scones", "麻婆豆腐"]),
        (f"{SITE}/dishes/mapo tofuu/similar?top=3", ["similar", "mapo tofuu", "--top=3"]),
        (f"{ANN}?tag=vegetarian", ["recommend", "ann", "--tag=vegetarian"]),
        (f"{SITE}/dishes/scones/similar?without=egg", ["similar", "scones", "--without=egg"]),
        (f"{SITE}/dishes/scones/similar?model=word2vec", ["similar", "scones", "--model=word2vec"]),
        (f"{SITE}/recipes/mapo/similar", ["similar", "mapo", "--level=recipe"]),
    ],
)
def test_the_api_answers_as_the_commands_do(sqlite_client, cli, sqlite_kitchen, path, command):
    assert sqlite_client.get(path).json() == cli(*command, "--db", sqlite_kitchen, "--json").json


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        (f"{SITE}/users/bob/recommendations", 404, "Unknown user 'bob'"),
        (f"{SITE}/users/ann%00/recommendations", 404, "Unknown user"),
        (f"{SITE}/users/%FF/recommendations", 404, "Unknown user"),
        ("/api/sites/other%00/users/ann/recommendations", 404, "Unknown site"),
        (f"{SITE}/dishes/红烧羊肉/similar", 404, "Did you mean 红烧肉"),
        (f"{SITE}/recommendations?likes=x%00y&level=recipe", 404, "No dish here"),
        (f"{ANN}?top=0", 422, "top: "),
        (f"{ANN}?top=201", 422, "less than or equal to 200"),
        (f"{ANN}?level=menu", 422, "level: "),
        (f"{SITE}/recommendations", 422, "likes: Field required"),
        (f"{SITE}/recommendations?likes=", 422, "from 1 to 50"),
        (f"{SITE}/recommendations?{'likes=scones&' * 51}", 422, "at most 50"),
        (f"{SITE}/recommendations?likes={'scones,' * 51}", 422, "from 1 to 50"),
        (f"{SITE}/dishes/{'x' * 201}/similar", 422, "at most 200"),
        (f"{ANN}?tags=x&offset=5", 422, "Unknown parameter 'tags'. Did you mean `tag`?"),
        ("/api/sites?top=1", 422, "This address takes: none."),
        (f"{ANN}?top=1&top=2", 422, "`top` takes one value"),
        (f"{ANN}?tag=vegetarain", 422, "Did you mean vegetarian"),
        (f"{ANN}?max_minutes=0", 422, "max_minutes: "),
        (f"{ANN}?list=brunch", 404, "brunch"),
        (f"{ANN}?list=brunch&without=egg", 422, "has its own filter"),
        (f"{SITE}/recipes/xyzzy%00/similar", 404, "xyzzy"),
        ("/api/nothing", 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:70],
)
def test_an_error_says_what_is_wrong(client, path, status, message):
    response = client.get(path)
    assert response.status_code == status
    assert message in response.json()["detail"]


def test_an_unknown_user_s_error_leads_to_the_popular_list_with_the_same_filters(client):
    error = client.get(f"{SITE}/users/bob/recommendations?level=recipe&top=3&without=egg").json()
    answer = client.get(error["popular"]).json()
    assert (answer["level"], answer["without"]) == ("recipe", ["egg"])
    assert [row["reason"] for row in answer["recommendations"]] == ["popular"] * 3
    assert answer.keys() == client.get(ANN).json().keys()


def test_every_endpoint_has_an_example_that_works(client):
    sections = client.get("/sites/local/api").text.split('class="card endpoint"')[1:]
    assert len(sections) == len(client.get("/openapi.json").json()["paths"])
    for section in sections:
        links = re.findall('href="([^"]+)"', section)
        assert {client.get(html.unescape(link)).status_code for link in links} == {200}, section


def test_search_and_sites(client):
    assert client.get("/api/sites").json() == {"sites": ["local"]}
    assert [dish["dish"] for dish in client.get(f"{SITE}/dishes?q=hongsh").json()["dishes"]] == ["红烧肉"]


def test_openapi_describes_only_reading(sqlite_client):
    paths = sqlite_client.get("/openapi.json").json()["paths"]
    assert {"/api/sites/{site}/users/{user_id}/recommendations", "/healthz", "/metrics"} <= set(paths)
    assert {method for methods in paths.values() for method in methods} == {"get"}
    assert sqlite_client.post(ANN).status_code == 405


def test_metrics_hold_list_age_and_requests_but_no_user(client):
    client.get(ANN)
    text = client.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    ages = {each.labels["level"]: each.value for each in samples if each.name == "foodchi_list_age_seconds"}
    assert set(ages) == {"dish", "recipe"}
    assert 0 < ages["dish"] < 3600
    assert "/api/sites/{site}/users/{user_id}/recommendations" in {
        each.labels.get("route") for each in samples
    }
    assert "/ann" not in text


def test_new_lists_and_dishes_are_picked_up_with_no_error_meanwhile(database, target):
    site = stock(database)
    with serving(target) as client, ThreadPoolExecutor(1) as reader:
        assert "foodchi train" in client.get(ANN).json()["detail"]
        retrain(database, site, "popular", level="recipe")
        paths, done = [ANN, f"{SITE}/recommendations?likes=mapo"], threading.Event()

        def poll():
            answers = []
            while not done.wait(0.01):
                answers += [client.get(path).raise_for_status().json() for path in paths]
            return answers

        polled = reader.submit(poll)
        try:
            for model in ("ease", "popular", "ease"):
                retrain(database, site, model, level="recipe", keep=1)
                assert [client.get(path).json()["model"] for path in paths] == [model, model]
        finally:
            done.set()
        assert polled.result()
        for answer in polled.result():
            has_reason = [bool(row["because"]) for row in answer["recommendations"]]
            assert has_reason == [answer["model"] == "ease"] * TOP

        run_etl(database, add_stars(database, [("ann", "new")], {"new": "可乐鸡翅"}))
        assert any(client.get(f"{SITE}/dishes?q=kele").json()["dishes"] for _ in range(2000))


def test_a_database_that_is_away_gives_503(tmp_path):
    with serving(str(tmp_path / "gone.db")) as client:
        assert client.get("/healthz").json() == {"status": "ok"}
        (tmp_path / "gone.db").write_text("This is no database." * 100)
        for path in ("/healthz", "/", ANN):
            response = client.get(path)
            assert response.status_code == 503
            assert str(tmp_path) not in response.text
        assert [client.get(path).status_code for path in ("/nothing", "/api/nothing")] == [404, 404]
