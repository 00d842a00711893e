from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodchi.demo.world import TOWN_USERS, World, id_of


def test_the_seed_alone_decides_the_world():
    assert World(30, seed=1).stars() == World(30, seed=1).stars() != World(30, seed=2).stars()


def test_a_dozen_users_include_every_awkward_case():
    world = World(12)
    lists = [found for user in world.users() for found in world.lists_of(user.id)]
    assert any(found.deleted for found in lists)
    assert any(not found.recipe_ids and not found.deleted for found in lists)
    assert max(Counter(found.owner_id for found in lists).values()) == 3
    assert max(len(found.recipe_ids) for found in lists) > 20
    for ids in (*zip(*world.stars(), strict=True), [found.id for found in lists]):
        assert {len(id_) for id_ in ids} == {9, 19}


def test_users_have_tastes_and_share_names_and_titles_are_noisy():
    world = World(100)
    stars = [(world.user(user), world.recipe(recipe)) for user, recipe in world.stars()]
    assert 0.6 < sum(user.taste == recipe.dish.taste for user, recipe in stars) / len(stars) < 0.95
    assert len({user.name for user in world.users()}) < 100
    assert 0.1 < sum(recipe.title == recipe.dish.chinese for _, recipe in stars) / len(stars) < 0.6
    assert any(recipe.dish.chinese not in recipe.title for _, recipe in stars)


@settings(max_examples=8)
@given(users=st.integers(1, 10**8), recipes=st.none() | st.integers(1, 100), share=st.floats(0, 0.999))
def test_any_user_of_a_world_of_any_size_is_found_from_their_recipes(users, recipes, share):
    world = World(users, recipes=recipes)
    user_id = id_of(int(users * share))
    for recipe_id in world.starred_by(user_id):
        fans = {found.owner_id for found in world.lists_holding(recipe_id)}
        assert user_id in fans
        assert len(fans) <= TOWN_USERS


def test_edits_show_in_the_truth():
    world = World(12)
    before = world.stars()
    edited, deleted = (world.lists_of(id_of(user))[0] for user in (2, 3))
    new = next(id_of(n) for n in range(world.recipe_count) if id_of(n) not in edited.recipe_ids)
    world.add_star(edited.id, new)
    world.remove_star(edited.id, edited.recipe_ids[0])
    world.delete_list(deleted.id)
    assert world.stars() - before == {(edited.owner_id, new)}
    gone = {(deleted.owner_id, recipe_id) for recipe_id in deleted.recipe_ids}
    assert before - world.stars() == gone | {(edited.owner_id, edited.recipe_ids[0])}
    assert edited.id in [found.id for found in world.lists_holding(new)]
    assert edited.id not in [found.id for found in world.lists_holding(edited.recipe_ids[0])]
    with pytest.raises(KeyError):
        world.add_star(edited.id, "5")
