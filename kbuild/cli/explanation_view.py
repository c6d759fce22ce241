"""An explanation as the terminal shows it. Users' text goes in as Rich `Text`, which is never markup."""

import re
import textwrap
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from kbuild.cli.output import shown
from kbuild.query.explanation import Explanation
from kbuild.store.outcomes import Outcome

# How "b ... a" reads for each type.
PHRASES = {
    "synonym": "is a synonym of",
    "hypernym": "is broader than",
    "hyponym": "is narrower than",
    "cohyponym": "is of the same kind as",
    "antonym": "is the opposite of",
    "meronym": "is a part of",
    "holonym": "contains",
    "related": "is related to",
}
BAR_WIDTH = 24
LONGEST_DEFINITION = 240


def claim(term_a: str, term_b: str, type: str | None) -> Text:
    a, b = (shown(term_a), "bold cyan"), (shown(term_b), "bold cyan")
    return Text.assemble(b, f" {PHRASES[type]} ", a) if type else Text.assemble(a, " and ", b)


def outcome(decision: Outcome) -> Text:
    verdict = (decision.verdict or "undecided").capitalize()
    ending = ", and takes its place" if decision.is_merge else ""
    return Text.assemble(f"{verdict}: ", claim(decision.term_a, decision.term_b, decision.type), ending)


def heading(explanation: Explanation) -> Text:
    facts = [explanation.verdict, explanation.type]
    if explanation.confidence is not None and not explanation.verdict:
        facts.append(f"confidence {explanation.confidence:.2f}")
    if explanation.score is not None:
        facts.append(f"score {explanation.score:.3f} by {explanation.method}")
    facts_line = ", ".join(filter(None, facts)) or "no combined score"
    return Text.assemble(
        claim(explanation.term_a, explanation.term_b, explanation.type), "\n", shown(facts_line)
    )


def measure_table(explanation: Explanation) -> Table:
    table = Table("measure", box=None, pad_edge=False)
    table.add_column("score", justify="right")
    table.add_column("share", justify="right")
    table.add_column()
    for row in explanation.measures.to_pylist():
        share = row["share"] or 0
        bar = Text(
            ("█" if share > 0 else "░") * round(abs(share) * BAR_WIDTH), "green" if share > 0 else "red"
        )
        if row["unknown"]:
            bar = Text(shown(f"does not know {' or '.join(row['unknown'])}"), "dim")
        percent = "" if row["share"] is None else f"{share:z.0%}"
        table.add_row(Text(shown(row["measure"])), shown(row["score"]), percent, bar)
    return table


def concept_rows(explanation: Explanation) -> list[dict[str, Any]]:
    """Each concept that says more than its term does, as a row of evidence."""
    rows, concepts = [], explanation.concepts.to_pylist()
    for term, concept, label, parents, definition in (each.values() for each in concepts):
        is_shared = sum(each["term"] == term for each in concepts) > 1
        text = term if term == label else f"{term} = {label}"
        text += f", under {' and '.join(parents)}" if parents else ""
        text += (
            f": {textwrap.shorten(definition, LONGEST_DEFINITION, placeholder=' …')}" if definition else ""
        )
        if text != term or is_shared:
            rows.append({"kind": "concept", "text": text, "source": concept if is_shared else None})
    return rows


def evidence_rows(explanation: Explanation) -> list[dict[str, Any]]:
    """Without the terms' own definitions, where their concepts show those."""
    defined = {each["term"] for each in explanation.concepts.to_pylist() if each["definition"]}
    return [
        row
        for row in explanation.evidence.to_pylist()
        if row["kind"] != "definition" or not row["text"].startswith(tuple(f"{term}: " for term in defined))
    ]


def evidence_table(explanation: Explanation, rows: list[dict[str, Any]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    terms = "|".join(re.escape(shown(term)) for term in (explanation.term_a, explanation.term_b))
    previous = None
    for row in rows:
        text = Text(shown(row["text"]))
        text.highlight_regex(rf"(?i)(?<!\w)({terms})(e?s)?(?!\w)", "cyan")
        if row["source"]:
            text.append(f"  ({shown(row['source'])})", "dim")
        table.add_row("" if row["kind"] == previous else row["kind"], text)
        previous = row["kind"]
    return table


def print_explanation(explanation: Explanation) -> None:
    console = Console()
    parts: list[RenderableType] = [heading(explanation)]
    if concepts := concept_rows(explanation):
        parts += ["", evidence_table(explanation, concepts)]
    parts += ["", measure_table(explanation)]
    if evidence := evidence_rows(explanation):
        parts += ["", evidence_table(explanation, evidence)]
    for segments in console.render_lines(Group(*parts), pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line)
