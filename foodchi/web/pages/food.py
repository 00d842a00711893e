"""A dish, a recipe and the dish map."""

from foodchi.db.text import storable
from foodchi.errors import NotFoundError
from foodchi.lookup import recipes, similar
from foodchi.web.pages import options as list_options
from foodchi.web.pages.layout import page, page_router
from foodchi.web.source import SourceOf
from foodchi.web.state import StateOf

_RECIPES = 10
_TITLES = 20
_NEIGHBOURS = 10

router = page_router()


@router.get("/sites/{site}/dishes/{name:path}")
def dish_page(source: SourceOf, state: StateOf, site: str, name: str) -> str:
    with source.visit(site) as visit:
        connection, options = visit.connection, list_options.read(source, visit, state)
        dish = source.names(visit).understand(name)
        best = recipes.best(connection, visit.site, dish.id, _RECIPES)
        neighbours = None
        if "dish" in options.levels and options.filter is not None:
            neighbours = similar.to_dish(connection, visit.site, dish, _NEIGHBOURS, options.filter)
        found = {
            "similar": neighbours,
            "recipes": best,
            "stars": recipes.count_stars(connection, best),
            "titles": recipes.titles(connection, visit.site, dish.id, _TITLES),
            "is_on_map": any(point["id"] == dish.id for point in source.dish_map(visit)),
        }
    return page("dish.html", source, state, visit.site, dish=dish, typed=name, options=options, **found)


@router.get("/sites/{site}/recipes/{recipe_id:path}")
def recipe_page(source: SourceOf, state: StateOf, site: str, recipe_id: str) -> str:
    with source.visit(site) as visit:
        connection, options = visit.connection, list_options.read(source, visit, state)
        if not (recipe := recipes.by_id(connection, visit.site, [storable(recipe_id)]).get(recipe_id)):
            raise NotFoundError(f"{site} has no recipe with the id {recipe_id!r}.")
        neighbours = None
        if "recipe" in options.levels and options.filter is not None:
            names = source.names(visit)
            rows = similar.recipes(
                connection, visit.site, names, recipe_id, _NEIGHBOURS, options.filter
            ).similar
            by_id = recipes.by_id(connection, visit.site, [row.similar_recipe_id for row in rows])
            neighbours = [(row, by_id[row.similar_recipe_id]) for row in rows]
        found = {"similar": neighbours, "stars": recipes.count_stars(connection, [recipe])[recipe.key]}
    return page("recipe.html", source, state, visit.site, recipe=recipe, options=options, **found)


@router.get("/sites/{site}/map")
def map_page(source: SourceOf, state: StateOf, site: str) -> str:
    with source.visit(site) as visit:
        dishes = source.dish_map(visit)
    return page("map.html", source, state, visit.site, dishes=dishes)
