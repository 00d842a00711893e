-- A PostgreSQL role that reads foodchi's views and none of the tables behind them. It cannot log in.
-- Run this in foodchi's database, as a user who may create roles and grant on the views:
--
--   psql "$FOODCHI_DB" -v ON_ERROR_STOP=1 -f deploy/readonly-role.sql
--
-- If foodchi has a schema of its own, put PGOPTIONS=-csearch_path=THAT_SCHEMA before the command.
-- Then give each analyst a login:  CREATE ROLE ana LOGIN IN ROLE foodchi_reader;  \password ana
-- The grants survive `foodchi migrate`. Run this again when an upgrade adds a view.

DO $$
BEGIN
    IF to_regrole('foodchi_reader') IS NULL THEN
        CREATE ROLE foodchi_reader NOLOGIN;
    END IF;
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO foodchi_reader', current_database());
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO foodchi_reader', current_schema());
END
$$;

GRANT SELECT ON
    stars, recipes, recipe_tags, recipe_dishes, dish_counts, popular_dishes,
    recommendations, recipe_recommendations, named_recommendations, recommendation_history,
    similar_dishes, similar_recipes, model_runs, list_results, crawl_status, crawl_failures, runs
TO foodchi_reader;
