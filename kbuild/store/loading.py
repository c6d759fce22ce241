"""Bulk loading through Arrow."""

import pyarrow as pa

from kbuild.store.connections import Connection


def append(con: Connection, table: str, rows: pa.Table) -> None:
    """Add rows to one of our tables. Columns match by name, and those left out get their defaults."""
    if rows.num_rows:
        con.register("incoming_rows", rows)
        con.execute(f'INSERT INTO "{table}" BY NAME FROM incoming_rows')
        con.unregister("incoming_rows")
