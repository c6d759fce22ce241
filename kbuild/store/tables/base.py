"""The one catalogue of tables."""

from sqlalchemy import MetaData

metadata = MetaData()
