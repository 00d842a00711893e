"""An app's tables, made from the practice site's world."""

import pandas as pd

from foodchi.demo.world import World


def app_tables(users=120):
    """Stars and recipes. Users are numbered from 0."""
    world = World(users, recipes=240)
    stars = pd.DataFrame(sorted(world.stars()), columns=["user_id", "recipe_id"])
    stars["user_id"] = pd.factorize(stars["user_id"])[0]
    recipes = [
        (each.id, each.english_title, list(each.dish.english_ingredients), each.minutes)
        for each in map(world.recipe, stars["recipe_id"].unique())
    ]
    return stars, pd.DataFrame(recipes, columns=["recipe_id", "title", "ingredients", "minutes"])
