"""Alembic's entry point. The caller hands over an open connection."""

from alembic import context

from kbuild.store.connections import VERSION_TABLE
from kbuild.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, version_table=VERSION_TABLE
)
with context.begin_transaction():
    context.run_migrations()
