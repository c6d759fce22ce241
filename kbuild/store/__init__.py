"""The DuckDB file: its tables, connections, bulk loading and UDFs."""
