"""The formats that are the selected rows of `relation`, which DuckDB writes itself."""

import duckdb

from kbuild.export.base import Export, counted
from kbuild.store.connections import write_failure


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


# A spreadsheet would run a cell that starts like this. Apostrophes before it count, so that the guard
# can always be undone.
FORMULA = sql_text(r"^'*[=+\-@＝＋－＠\t\r]")


def copy_rows(export: Export, options: str, query: str | None = None) -> str:
    draft = sql_text(str(export.draft(export.path)))
    try:
        [(count,)] = export.con.execute(
            f"COPY ({query or export.selection.rows_sql()}) TO {draft} ({options})"
        ).fetchall()
    except duckdb.IOException as error:
        raise write_failure(export.path, error) from None
    return counted(count, "relation")


def copy_delimited(export: Export, delimiter: str, verbatim: bool) -> str:
    options = f"FORMAT csv, HEADER, DELIMITER '{delimiter}'"
    if verbatim:
        return copy_rows(export, options)
    rows = export.selection.rows_sql()
    guarded = ", ".join(
        f"if(regexp_matches({column}, {FORMULA}), '''' || {column}, {column}) AS {column}"
        for column in ("term_a", "term_b", "measure")
    )
    [(count,)] = export.con.execute(f"""
        SELECT count(DISTINCT term) FROM (SELECT unnest([term_a, term_b]) AS term FROM ({rows}))
        WHERE regexp_matches(term, {FORMULA})
    """).fetchall()
    if count:
        export.result.notes.append(
            f"An apostrophe stands before {counted(count, 'term')} that a spreadsheet would run. "
            "For other programs, add --verbatim."
        )
    return copy_rows(export, options, f"SELECT * REPLACE ({guarded}) FROM ({rows})")
