-- A PostgreSQL role for an app: it reads the lists, and no one's stars. It cannot log in.
-- Run this as you would readonly-role.sql, then give it to the app's login:  GRANT foodchi_app TO my_app;

DO $$
BEGIN
    IF to_regrole('foodchi_app') IS NULL THEN
        CREATE ROLE foodchi_app NOLOGIN;
    END IF;
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO foodchi_app', current_database());
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO foodchi_app', current_schema());
END
$$;

GRANT SELECT ON
    recommendations, recipe_recommendations, named_recommendations,
    similar_dishes, similar_recipes, popular_dishes
TO foodchi_app;
