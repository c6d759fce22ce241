"""Finding terms as the knowledge base spells them: exactly first, then without regard to case."""

import unicodedata

from kbuild.errors import KbuildError
from kbuild.store.connections import Connection


def literal(text: str) -> str:
    """Text as an SQL constant. Binding a parameter instead makes DuckDB load NumPy, which slows start-up."""
    return "'" + text.encode(errors="replace").decode().replace("\0", " ").replace("'", "''") + "'"


def tidy(term: str) -> str:
    return unicodedata.normalize("NFC", term).strip()


def find_term(con: Connection, term: str) -> str | None:
    given = literal(tidy(term))
    rows = con.execute(
        f"SELECT term FROM term WHERE lower(term) = lower({given}) ORDER BY term <> {given}, term DESC LIMIT 1"
    ).fetchall()
    return rows[0][0] if rows else None


def resolve_term(con: Connection, term: str) -> str:
    if (found := find_term(con, term)) is not None:
        return found
    close = con.execute(
        f"""
        SELECT term, jaro_winkler_similarity(lower(term), lower({literal(tidy(term)[:200])})) AS likeness
        FROM term WHERE likeness > 0.8 ORDER BY likeness DESC, term LIMIT 5
        """
    ).fetchall()
    remedy = f"did you mean {', '.join(repr(row[0]) for row in close)}?" if close else "add it to --terms"
    raise KbuildError(f"{term!r} is not in the vocabulary; {remedy}")
