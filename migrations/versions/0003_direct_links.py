"""The probability that a broader or narrower term is a direct one."""

from alembic import op
from kbuild.migrations.clashes import add_column

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    con = op.get_bind().connection.driver_connection
    for table in ("pair", "relation"):
        add_column(con, table, "direct", "REAL")
