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

_COLUMNS = {
    "dish": ("rank", "dish", "dish_en", "score", "because", "recipe_id", "recipe_url"),
    "recipe": ("rank", "recipe_id", "title", "score", "because", "recipe_url"),
}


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
    level: Annotated[
        Literal["dish", "recipe"] | None, typer.Option(help="[default: dish, if there are dish lists]")
    ] = None,
    top: TopOption = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="INGREDIENT",
            help="Leave out recipes that name it or list no ingredients. May be repeated. "
            "This is no allergy guarantee.",
        ),
    ] = None,
    site: SiteOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a user's list, or make one for someone new.

    Example: foodchi recommend --likes 回锅肉 "mapo tofu" --without peanut --db foodchi-demo.db
    """
    if (user is None) == (not likes):
        raise BadInputError(
            "Name either one user, or dishes after --likes. Repeat --without to leave out more."
        )

    from foodchi.api.opening import one_site
    from foodchi.lookup import lists, users

    with one_site(load_config(config, db, site)) as (database, chosen), database.read() as connection:
        if user is None:
            from foodchi.lookup.names import DishNames

            lister = lists.Lister(connection, chosen, level, top, without or ())
            typed = likes or []
            answer = lister.for_likes(DishNames.enough_for(connection, chosen, typed), typed)
        else:
            known = users.find(connection, chosen, user)
            answer = lists.Lister(connection, chosen, level, top, without or ()).for_user(known)
    for note in answer.notes:
        log.info("%s", note)
    if as_json:
        print_json(asdict(answer))
    else:
        rows = [
            {name: getattr(row, name) for name in _COLUMNS[answer.level]} for row in answer.recommendations
        ]
        print_table([_without_echo(row, "dish") for row in rows], _heading(answer))


@app.command()
def similar(
    name: Annotated[list[str], typer.Argument(metavar="NAME", help="In Chinese, English or pinyin.")],
    top: TopOption = None,
    site: SiteOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the dishes most like one dish.

    Example: foodchi similar "kung pao chicken" --db foodchi-demo.db
    """
    from foodchi.lookup import similar as lookup
    from foodchi.lookup.dishes import label
    from foodchi.lookup.names import DishNames

    typed = " ".join(name)
    from foodchi.api.opening import one_site

    with one_site(load_config(config, db, site)) as (database, chosen), database.read() as connection:
        names = DishNames.enough_for(connection, chosen, [typed])
        answer = lookup.to_name(connection, chosen, names, typed, top)
    if as_json:
        print_json(asdict(answer))
    else:
        rows = [
            _without_echo(asdict(row), "similar_dish") | {"similar_dish_id": None} for row in answer.similar
        ]
        print_table(rows, f"Dishes like {label(answer.dish, answer.dish_en)}")


def _without_echo(row: dict[str, object], column: str) -> dict[str, object]:
    """An English name needs no translation beside it."""
    return row | {f"{column}_en": None} if row.get(f"{column}_en") == row.get(column) else row


def _heading(answer: "Recommendations") -> str:
    whom = f"user {answer.user_id}"
    if answer.likes:
        whom = f"someone who likes {', '.join(like.label for like in answer.likes)}"
    without = f", without {', '.join(answer.without)}" if answer.without else ""
    return f"For {whom}{without}; {answer.model} model of {answer.trained_at:%Y-%m-%d %H:%M} UTC"
