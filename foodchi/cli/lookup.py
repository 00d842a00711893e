"""`recommend` and `similar`."""

import logging
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config
from foodchi.cli.output import print_json, print_table
from foodchi.errors import BadInputError
from foodchi.lookup.limits import MAX_ROWS

if TYPE_CHECKING:
    from foodchi.lookup.lists import Recommendations

log = logging.getLogger(__name__)

app = typer.Typer()

TopOption = Annotated[
    int | None, typer.Option(min=1, max=MAX_ROWS, metavar="N", help="Rows to show. [default: all stored]")
]
LevelOption = Annotated[
    Literal["dish", "recipe"] | None, typer.Option(help="[default: dish, if there are dish lists]")
]
TagOption = Annotated[
    list[str] | None,
    typer.Option("--tag", metavar="TAG", help="A diet such as vegan, or a tag of the site. May be repeated."),
]
WithoutOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="INGREDIENT",
        help="Leave out recipes that may hold it. May be repeated. This is no allergy guarantee.",
    ),
]
MaxMinutesOption = Annotated[
    int | None, typer.Option(metavar="N", help="Only recipes that are known to take at most this long.")
]

_COLUMNS = {
    "dish": ("rank", "dish", "dish_en", "score", "reason", "because", "recipe_id", "recipe_url"),
    "recipe": ("rank", "recipe_id", "title", "score", "reason", "because", "recipe_url"),
}
_SIMILAR_COLUMNS = (
    "rank",
    "similar_dish",
    "similar_dish_en",
    "similar_recipe_id",
    "similar_title",
    "score",
    "recipe_url",
)


class _SeveralLikes(TyperCommand):
    """Reads `--likes A B` as `--likes A --likes B`, since an option takes only one value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for argument in args:
            if spelt_out[-2:-1] == ["--likes"] and not argument.startswith("-"):
                spelt_out.append("--likes")
            spelt_out += argument.split("=", 1) if argument.startswith("--likes=") else [argument]
        return super().parse_args(ctx, spelt_out)


@app.command(cls=_SeveralLikes)
def recommend(
    user: Annotated[str | None, typer.Argument(metavar="USER", help="The site's own id of a user.")] = None,
    likes: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="Dishes that someone new likes; at recipe level also recipes."),
    ] = None,
    popular: Annotated[
        bool, typer.Option("--popular", help="The list for someone of whom nothing is known.")
    ] = False,
    list_name: Annotated[
        str | None, typer.Option("--list", metavar="NAME", help="The user's list of [lists.NAME].")
    ] = None,
    level: LevelOption = None,
    top: TopOption = None,
    tags: TagOption = None,
    without: WithoutOption = None,
    max_minutes: MaxMinutesOption = None,
    site: SiteOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a user's list, or make one for someone new.

    Example: foodchi recommend --likes 回锅肉 "mapo tofu" --without peanut --db foodchi-demo.db
    """
    from foodchi.api import lookups

    if user is not None and (likes or popular) and (without or tags):
        raise BadInputError(f"{user!r} was taken for a user. Repeat --without or --tag to give more.")
    answer = lookups.recommend(
        load_config(config, db, site),
        user,
        likes or (),
        popular=popular,
        list_name=list_name,
        level=level,
        top=top,
        tags=tags or (),
        without=without or (),
        max_minutes=max_minutes,
    )
    for note in answer.notes:
        log.info("%s", note)
    if as_json:
        print_json(asdict(answer))
    else:
        columns = _COLUMNS[answer.level] + (("minutes",) if max_minutes else ())
        rows = [{name: getattr(row, name) for name in columns} for row in answer.recommendations]
        print_table([_without_echo(row, "dish") for row in rows], _heading(answer))


@app.command()
def similar(
    name: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME",
            help="A dish in Chinese, English or pinyin, or a recipe's title or id.",
        ),
    ],
    level: LevelOption = None,
    model: Annotated[
        Literal["word2vec"] | None, typer.Option(help="The Food χ report's neighbours, from stars alone.")
    ] = None,
    top: TopOption = None,
    tags: TagOption = None,
    without: WithoutOption = None,
    max_minutes: MaxMinutesOption = None,
    site: SiteOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the dishes most like one dish, or the recipes most like one recipe.

    Example: foodchi similar "kung pao chicken" --db foodchi-demo.db
    """
    from foodchi.api import lookups
    from foodchi.lookup.dishes import label
    from foodchi.lookup.similar import SimilarDishes

    answer = lookups.similar(
        load_config(config, db, site),
        " ".join(name),
        level=level,
        model=model,
        top=top,
        tags=tags or (),
        without=without or (),
        max_minutes=max_minutes,
    )
    for note in answer.notes:
        log.info("%s", note)
    if as_json:
        print_json(asdict(answer))
        return
    if isinstance(answer, SimilarDishes):
        heading = f"Dishes like {label(answer.dish, answer.dish_en)}"
    else:
        heading = f"Recipes like {answer.title or 'recipe'} ({answer.recipe_id})"
    rows = [{name: getattr(row, name, None) for name in _SIMILAR_COLUMNS} for row in answer.similar]
    print_table([_without_echo(row, "similar_dish") for row in rows], heading)


def _without_echo(row: dict[str, object], column: str) -> dict[str, object]:
    """An English name needs no translation beside it."""
    return row | {f"{column}_en": None} if row.get(f"{column}_en") == row.get(column) else row


def _heading(answer: "Recommendations") -> str:
    whom = "someone new" if answer.user_id is None else f"user {answer.user_id}"
    if answer.likes:
        whom = f"someone who likes {', '.join(like.label for like in answer.likes)}"
    wishes = [
        answer.list_name and f"list {answer.list_name}",
        *answer.tags,
        answer.without and f"without {', '.join(answer.without)}",
        answer.max_minutes and f"in at most {answer.max_minutes} minutes",
    ]
    asked = ", ".join([whom, *(str(wish) for wish in wishes if wish)])
    return f"For {asked}; {answer.model} model of {answer.trained_at:%Y-%m-%d %H:%M} UTC"
