"""What foodchi needs of a PostgreSQL server that it shares: its own schema, sessions, and private tables."""

import logging
from collections.abc import Collection
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg import sql

from foodchi.errors import BadInputError

log = logging.getLogger(__name__)

_DEFAULTS = {
    "application_name": "foodchi",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_POOLER_PROBES = 5

# A grant is deliberate if it lets a role read a view that was there before, and is not given by default.
_UNWANTED_GRANTS = sa.text("""
    SELECT DISTINCT class.oid::regclass::text, coalesce(quote_ident(role.rolname), 'PUBLIC'), privilege_type
    FROM pg_class AS class
    CROSS JOIN aclexplode(class.relacl) AS acl
    LEFT JOIN pg_roles AS role ON role.oid = acl.grantee
    WHERE class.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
      AND (class.relname = ANY (:names) OR class.relkind = 'S' AND class.relname = ANY (:sequences))
      AND acl.grantee <> class.relowner
      AND NOT (class.relname = ANY (:earlier_views) AND acl.privilege_type = 'SELECT' AND NOT EXISTS (
          SELECT FROM pg_default_acl AS usual, aclexplode(usual.defaclacl) AS given
          WHERE given.grantee = acl.grantee AND usual.defaclrole = class.relowner
            AND usual.defaclobjtype = 'r' AND usual.defaclnamespace IN (0, class.relnamespace)))
""")


def create_engine(url: sa.URL, schema: str | None) -> sa.Engine:
    defaults = {name: value for name, value in _DEFAULTS.items() if name not in url.query}
    engine = sa.create_engine(url, connect_args=defaults, pool_pre_ping=True, hide_parameters=True)
    checked = False

    @sa.event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: list[str], settings: dict[str, Any]) -> Any:
        nonlocal checked
        connection = psycopg.connect(*arguments, **settings, autocommit=True)
        if not checked and _is_pooled(connection):
            with psycopg.connect(*arguments, **settings, autocommit=True) as other:
                _require_own_sessions(connection, other)
        checked = True
        if schema:
            connection.execute(sql.SQL("SET search_path = {}").format(sql.Identifier(schema)))
        connection.autocommit = False
        return connection

    return engine


def create_schema(connection: sa.Connection, schema: str) -> None:
    # IF NOT EXISTS would still need the right to create schemas.
    if not sa.inspect(connection).has_schema(schema):
        connection.execute(sa.schema.CreateSchema(schema))
        if connection.scalar(sa.select(sa.func.to_regrole(schema))):
            log.warning(
                "The schema %s has the name of a role. In that role's queries, foodchi's views now hide any "
                "table of the same name in `public`, so write public.recipes there.",
                schema,
            )


def close_to_others(
    connection: sa.Connection, names: Collection[str], earlier_views: Collection[str]
) -> None:
    """Take back what other roles were given on these tables and views, as hosted servers do by default."""
    sequences = [f"{name}_id_seq" for name in names]
    values = {"names": list(names), "sequences": sequences, "earlier_views": list(earlier_views)}
    unwanted = connection.execute(_UNWANTED_GRANTS, values).all()
    for name, role, privilege in unwanted:
        connection.exec_driver_sql(f"REVOKE {privilege} ON {name} FROM {role} CASCADE".replace("%", "%%"))
    if unwanted:
        roles = ", ".join(sorted({role for _, role, _ in unwanted}))
        log.info(
            "Closed foodchi's tables to %s. The scripts in deploy/ make roles that read the views.", roles
        )


def _server_process(connection: psycopg.Connection[Any]) -> object:
    return connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0]


def _is_pooled(connection: psycopg.Connection[Any]) -> bool:
    """A pooler tells its client a process id of its own making."""
    return _server_process(connection) != connection.info.backend_pid


def _require_own_sessions(*connections: psycopg.Connection[Any]) -> None:
    """With sessions of their own, connections each keep one server process, and share it with no other."""
    seen = {tuple(map(_server_process, connections)) for _ in range(_POOLER_PROBES)}
    if len(seen) > 1 or len(set(seen.pop())) < len(connections):
        connections[0].close()
        raise BadInputError(
            "This address is a connection pooler in transaction mode, through which foodchi's locks would "
            "outlive a killed job. Give the server's own address, or a pool in session mode."
        )
