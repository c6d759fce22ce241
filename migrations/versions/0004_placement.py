"""Merges, what a draft hierarchy is made from, and what placement has learned."""

import sqlalchemy as sa
from alembic import op
from kbuild.migrations.clashes import add_column, make_room

revision = "0004"
down_revision = "0003"

# Until the next build, the draft has the broader terms that were exported before.
LIKELY_PARENTS = """
INSERT INTO likely_link
SELECT DISTINCT
    if(type = 'hypernym', term_a, term_b), if(type = 'hypernym', term_b, term_a), 'parent',
    coalesce(direct, confidence)
FROM relation WHERE type IN ('hypernym', 'hyponym') AND verdict IS NULL AND confidence >= 0.8::FLOAT
ORDER BY ALL
"""


def required(kind: sa.types.TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    con = op.get_bind().connection.driver_connection
    tables = {
        "likely_link": [
            *required(sa.Text(), "term_a", "term_b", "type"),
            *required(sa.REAL(), "probability"),
        ],
        "top_concept": required(sa.Text(), "term"),
        "placement_model": [
            *required(sa.LargeBinary(), "data"),
            *required(sa.Text(), "shipped"),
            *required(sa.Integer(), "links"),
        ],
    }
    # DuckDB alters no table whose rows the transaction has changed, as an earlier migration may have.
    con.execute("COMMIT; BEGIN")
    make_room(con, set(tables))
    for name, columns in tables.items():
        op.create_table(name, *columns)
    for table in ("decision", "decision_history"):
        add_column(con, table, "merged", "TEXT")
    con.execute(LIKELY_PARENTS)
