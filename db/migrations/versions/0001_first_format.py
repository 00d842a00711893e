"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "fc_crawl_entries",
        sa.Column("user_id", Id, nullable=False),
        sa.Column("recipe_id", Id, nullable=False),
        sa.Column("list_id", Id, nullable=False),
        sa.Column("page", sa.Integer()),
        sa.Column("first_pass", sa.Integer(), nullable=False),
        sa.Column("misses", sa.Integer(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("user_id", "recipe_id", "list_id", name="fc_crawl_entries_pk"),
        sqlite_with_rowid=False,
    )
    op.create_index("fc_crawl_entries_list_id_ix", "fc_crawl_entries", ["list_id"])
    op.create_table(
        "fc_crawl_hours",
        sa.Column("site_id", Id, nullable=False),
        sa.Column("hour", sa.BigInteger(), nullable=False),
        sa.Column("requests", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("pages", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("blocks", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("new_stars", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("site_id", "hour", name="fc_crawl_hours_pk"),
    )
    op.create_table(
        "fc_crawl_lists",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("passes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("length", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("trail", sa.Text(), server_default="", nullable=False),
        sa.Column("pager", sa.Text()),
        sa.Column("unsettled_at", sa.Double()),
        sa.Column("held", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="fc_crawl_lists_pk"),
        sa.UniqueConstraint("site_id", "external_id", name="fc_crawl_lists_site_id_external_id_uq"),
    )
    op.create_index(
        "fc_crawl_lists_owner_ix",
        "fc_crawl_lists",
        ["owner"],
        sqlite_where=sa.text("owner IS NOT NULL"),
        postgresql_where=sa.text("owner IS NOT NULL"),
    )
    op.create_index(
        "fc_crawl_lists_unsettled_at_ix",
        "fc_crawl_lists",
        ["unsettled_at"],
        sqlite_where=sa.text("unsettled_at IS NOT NULL"),
        postgresql_where=sa.text("unsettled_at IS NOT NULL"),
    )
    op.create_table(
        "fc_crawl_page_counts",
        sa.Column("site_id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("pages", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("last_fetched_at", sa.Double()),
        sa.PrimaryKeyConstraint("site_id", "kind", "state", name="fc_crawl_page_counts_pk"),
    )
    op.create_table(
        "fc_crawl_pages",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("calm", sa.SmallInteger(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("lease", sa.BigInteger()),
        sa.Column("attempts", sa.SmallInteger(), server_default="0", nullable=False),
        sa.Column("blocks", sa.Integer(), server_default="0", nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("fetched_at", sa.Double()),
        sa.Column("lastmod", sa.Double()),
        sa.Column("owner", sa.Text()),
        sa.Column("list_id", Id),
        sa.Column("etag", sa.Text()),
        sa.Column("last_modified", sa.Text()),
        sa.Column("digest", sa.Text()),
        sa.Column("pager", sa.Text()),
        sa.Column("stars", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name="fc_crawl_pages_pk"),
        sa.UniqueConstraint("site_id", "url", name="fc_crawl_pages_site_id_url_uq"),
    )
    op.create_index(
        "fc_crawl_pages_list_id_ix",
        "fc_crawl_pages",
        ["list_id"],
        sqlite_where=sa.text("list_id IS NOT NULL"),
        postgresql_where=sa.text("list_id IS NOT NULL"),
    )
    op.create_index(
        "fc_crawl_pages_owner_ix",
        "fc_crawl_pages",
        ["owner"],
        sqlite_where=sa.text("owner IS NOT NULL"),
        postgresql_where=sa.text("owner IS NOT NULL"),
    )
    op.create_index(
        "fc_crawl_pages_queue_ix", "fc_crawl_pages", ["site_id", "state", "kind", "calm", "due_at"]
    )
    op.create_table(
        "fc_crawl_rests",
        sa.Column("site_id", Id, nullable=False),
        sa.Column("route", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
        sa.Column("strikes", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("site_id", "route", "kind", name="fc_crawl_rests_pk"),
    )
    op.create_table(
        "fc_crawl_routes",
        sa.Column("site_id", Id, nullable=False),
        sa.Column("route", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("answers", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("blocks", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("failures", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("latency", sa.Double()),
        sa.Column("last_error", sa.Text()),
        sa.Column("last_used_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "route", name="fc_crawl_routes_pk"),
    )
    op.create_table(
        "fc_crawl_sites",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("last_slot_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("delay", sa.Double(), server_default="0", nullable=False),
        sa.Column("slowdown", sa.Double(), server_default="1", nullable=False),
        sa.Column("robots_digest", sa.Text()),
        sa.Column("robots_changed_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("full_page", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("scouted_recipe_id", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("reread", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("vanished", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("site_id", name="fc_crawl_sites_pk"),
    )
    op.create_table(
        "fc_dish_lists",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("dish_id", Id, nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("item_ids", sa.LargeBinary(), nullable=False),
        sa.Column("scores", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("version_id", "dish_id", name="fc_dish_lists_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fc_dish_popularity",
        sa.Column("site_id", Id, nullable=False),
        sa.Column("dish_id", Id, nullable=False),
        sa.Column("users", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "dish_id", name="fc_dish_popularity_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fc_dishes",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_en", sa.Text()),
        sa.Column("pinyin", sa.Text()),
        sa.Column("family", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="fc_dishes_pk"),
        sa.UniqueConstraint("name", name="fc_dishes_name_uq"),
    )
    op.create_table(
        "fc_incidents",
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("channel", "subject", "kind", name="fc_incidents_pk"),
    )
    op.create_table(
        "fc_mapping_rules",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", name="fc_mapping_rules_pk"),
    )
    op.create_table(
        "fc_model_arrays",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("version_id", "name", "part", name="fc_model_arrays_pk"),
    )
    op.create_table(
        "fc_own_dishes",
        sa.Column("id", Id, nullable=False),
        sa.Column("name_zh", sa.Text()),
        sa.Column("name_en", sa.Text()),
        sa.Column("aliases", sa.Text(), nullable=False),
        sa.Column("family", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="fc_own_dishes_pk"),
    )
    op.create_table(
        "fc_pins",
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("dish", sa.Text()),
        sa.PrimaryKeyConstraint("title", name="fc_pins_pk"),
    )
    op.create_table(
        "fc_ranks",
        sa.Column("rank", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("rank", name="fc_ranks_pk"),
    )
    op.create_table(
        "fc_recipe_dishes",
        sa.Column("recipe_id", Id, autoincrement=False, nullable=False),
        sa.Column("title", sa.Text()),
        sa.Column("dish_id", Id),
        sa.Column("confidence", sa.Double()),
        sa.Column("method", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("recipe_id", name="fc_recipe_dishes_pk"),
    )
    op.create_index("fc_recipe_dishes_dish_id_ix", "fc_recipe_dishes", ["dish_id"])
    op.create_table(
        "fc_recipes",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text()),
        sa.Column("ingredients", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="fc_recipes_pk"),
        sa.UniqueConstraint("external_id", "site_id", name="fc_recipes_external_id_site_id_uq"),
    )
    op.create_table(
        "fc_runs",
        sa.Column("id", Id, nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("site", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double()),
        sa.Column("detail", sa.Text()),
        sa.Column("facts", sa.JSON()),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("lock", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="fc_runs_pk"),
    )
    op.create_index("fc_runs_status_ix", "fc_runs", ["status"])
    op.create_table(
        "fc_schedulers",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("lines", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("token", name="fc_schedulers_pk"),
    )
    op.create_table(
        "fc_sites",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("top_rating", sa.Double()),
        sa.PrimaryKeyConstraint("id", name="fc_sites_pk"),
        sa.UniqueConstraint("name", name="fc_sites_name_uq"),
    )
    op.create_table(
        "fc_stars",
        sa.Column("user_id", Id, nullable=False),
        sa.Column("recipe_id", Id, nullable=False),
        sa.Column("rating", sa.Double()),
        sa.Column("starred_at", sa.BigInteger()),
        sa.Column("first_seen_at", sa.BigInteger()),
        sa.Column("removed_at", sa.BigInteger()),
        sa.Column("imported", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "recipe_id", name="fc_stars_pk"),
        sqlite_with_rowid=False,
    )
    op.create_index("fc_stars_recipe_id_removed_at_ix", "fc_stars", ["recipe_id", "removed_at"])
    op.create_table(
        "fc_ticks",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("claimed_at", sa.Double(), nullable=False),
        sa.Column("lock", sa.Text()),
        sa.Column("deaths", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("job", "tick", name="fc_ticks_pk"),
    )
    op.create_table(
        "fc_user_lists",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("item_ids", sa.LargeBinary(), nullable=False),
        sa.Column("scores", sa.LargeBinary(), nullable=False),
        sa.Column("because_ids", sa.LargeBinary(), nullable=False),
        sa.Column("recipe_ids", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("version_id", "user_id", name="fc_user_lists_pk"),
    )
    op.create_table(
        "fc_users",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="fc_users_pk"),
        sa.UniqueConstraint("site_id", "external_id", name="fc_users_site_id_external_id_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fc_forgotten_users",
        sa.Column("site_id", Id, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["fc_sites.id"], name="fc_forgotten_users_site_id_fk"),
        sa.PrimaryKeyConstraint("site_id", "digest", name="fc_forgotten_users_pk"),
    )
    op.create_table(
        "fc_list_versions",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("trained_at", sa.Double(), nullable=False),
        sa.Column(
            "trained_time", sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite"), nullable=False
        ),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("params", sa.JSON(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("top", sa.Integer(), nullable=False),
        sa.Column("users", sa.Integer(), nullable=False),
        sa.Column("likes", sa.BigInteger(), nullable=False),
        sa.Column("scored_share", sa.Double(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("searched_at", sa.Double()),
        sa.Column("searched_likes", sa.BigInteger()),
        sa.Column("id_width", sa.Integer(), nullable=False),
        sa.Column("recipe_id_width", sa.Integer(), nullable=False),
        sa.Column("score_scale", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["fc_sites.id"], name="fc_list_versions_site_id_fk"),
        sa.PrimaryKeyConstraint("id", name="fc_list_versions_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("fc_list_versions_site_level_ix", "fc_list_versions", ["site", "level"])
    op.create_table(
        "fc_model_runs",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("trained_at", sa.Double(), nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("won", sa.Boolean(), nullable=False),
        sa.Column("ndcg", sa.Double()),
        sa.Column("ndcg_low", sa.Double()),
        sa.Column("ndcg_high", sa.Double()),
        sa.Column("coverage", sa.Double()),
        sa.ForeignKeyConstraint(["site_id"], ["fc_sites.id"], name="fc_model_runs_site_id_fk"),
        sa.PrimaryKeyConstraint("version_id", "model", name="fc_model_runs_pk"),
    )
    op.create_table(
        "fc_live_versions",
        sa.Column("site_id", Id, nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("version_id", Id, nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("checked_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["fc_list_versions.id"], name="fc_live_versions_version_id_fk"
        ),
        sa.PrimaryKeyConstraint("site_id", "level", name="fc_live_versions_pk"),
        sqlite_with_rowid=False,
    )
