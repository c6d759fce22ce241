"""Text in CSV and TSV, which a spreadsheet must not run."""

import re

# Such a cell gets an apostrophe before it. Those already there count, so that the guard can always be undone.
FORMULA = r"^'*[=+\-@＝＋－＠\t\r]"


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(FORMULA, cell) else cell
