import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi import Client
from foodchi.api.phrasing import Phrasing

METHODS = {
    "import": Client.import_data,
    "crawl": Client.crawl,
    "train": Client.train,
    "evaluate": Client.evaluate,
    "recommend": Client.recommend,
    "dishes import": Client.import_dishes,
}
in_python = Phrasing(METHODS, Client.import_data)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give --top-rating N, or add --force.", "Give top_rating=N, or add force=True."),
        ("Add --force if they were renamed.", "Add force=True if they were renamed."),
        ("Use --level recipe.", 'Use level="recipe".'),
        ("Leave out `--level recipe`.", 'Leave out `level="recipe"`.'),
        ("Add --date-order dmy or mdy.", 'Add date_order="dmy" or "mdy".'),
        ("Add --ratings counts.", 'Add ratings="counts".'),
        ("Name it with --columns user=NAME", 'Name it with columns="user=NAME"'),
        ("--refresh-after 0s reads them all.", 'refresh_after="0s" reads them all.'),
        ("Add --columns 'user=member no'.", "Add columns='user=member no'."),
        ("--top must be from 1 to 5.", "`top=` must be from 1 to 5."),
        ("--top-rating: too low.", "top_rating: too low."),
        ("Pick one with --site: a, b.", "Pick one with `site=`: a, b."),
        ("Repeat --tag.", "Repeat `tags=`."),
        ("Run `foodchi train --site app --force`.", 'Run `db.train(site="app", force=True)`.'),
        (
            "Run `foodchi import` or `foodchi dishes import`.",
            "Run `db.import_data()` or `db.import_dishes()`.",
        ),
        (
            "The site's lists need --force, as the user's do.",
            "The site's lists need force=True, as the user's do.",
        ),
    ],
)
def test_flags_and_commands_become_keywords_and_calls(message, expected):
    assert in_python(message) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Run `foodchi backup --site a`.",
        "There is no dish '--force'.",
        "See a--top and /x/--top.",
        "Add --json.",
    ],
)
def test_other_commands_and_the_users_own_text_stay(message):
    assert in_python(message) == message


@given(st.text(st.sampled_from("-top fa'\"`\\:")))
def test_quoted_text_always_stays(text):
    assert in_python(f"No dish {text + ' --force'!r}. Use --force.") == (
        f"No dish {text + ' --force'!r}. Use force=True."
    )
