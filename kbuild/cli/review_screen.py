"""`kbuild review`: one relation a screen, one key a decision."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

import pyarrow as pa
import typer
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.segment import Segment, SegmentLines
from rich.text import Text

from kbuild.api import KnowledgeBase
from kbuild.cli.explanation_view import (
    concept_rows,
    evidence_rows,
    evidence_table,
    heading,
    measure_table,
    outcome,
)
from kbuild.cli.output import note, shown
from kbuild.query.explanation import Explanation
from kbuild.runtime.errors import KbuildError
from kbuild.store.outcomes import Outcome
from kbuild.thesaurus.decisions import Side

COMMANDS = {"a": "accept", "r": "reject", "s": "skip", "u": "undo", "m": "measures", "q": "quit"}
ALIASES = {"y": "a", "n": "r", " ": "s"}
TYPE_KEYS = {
    "1": ("synonym", "synonym"),
    "2": ("hypernym", "broader"),
    "3": ("hyponym", "narrower"),
    "4": ("cohyponym", "same kind"),
    "5": ("antonym", "opposite"),
    "6": ("meronym", "part"),
    "7": ("holonym", "whole"),
    "8": ("related", "related"),
}


class Review:
    def __init__(self, base: KnowledgeBase, queue: pa.Table) -> None:
        self.base = base
        self.queue = queue
        self.position = 0
        self.loaded: tuple[int, Explanation | None] = -1, None
        # Each step taken: where in the queue, and its decision. A skip has no verdict.
        self.steps: list[tuple[int, Outcome]] = []
        self.message = Text("Each decision is saved at once.", "dim")
        self.with_measures = False
        self.console = Console()

    def run(self) -> None:
        if not self.queue.num_rows:
            note("Nothing to review: no such relation is undecided.")
            return
        try:
            with self.console.screen(), suppress(KeyboardInterrupt, EOFError):
                while self.step():
                    pass
        finally:
            note(f"Saved: {self.tally()}.")

    def tally(self) -> str:
        counts = Counter(decision.verdict for _, decision in self.steps)
        return f"{counts['accepted']:,} accepted, {counts['rejected']:,} rejected"

    def step(self) -> bool:
        """Show a relation and act on one key. Gives False to quit."""
        explanation = self.current()
        # Builds and other reviewers can use the file while this one thinks.
        self.base.close()
        self.draw(explanation)
        key = typer.getchar().lower()
        key = ALIASES.get(key, key)
        try:
            if key == "u":
                self.undo()
            elif key == "m":
                self.with_measures = not self.with_measures
            elif key != "q" and explanation:
                self.decide(explanation, key)
        except KbuildError as error:
            self.message = Text(shown(f"Not saved: {error}"), "bold red")
        return key != "q"

    def current(self) -> Explanation | None:
        """None at the end of the queue, and while another program has the file."""
        if self.loaded[0] != self.position:
            try:
                explanation = self.next_undecided()
            except KbuildError as error:
                self.message = Text(shown(str(error)), "bold red")
                return None
            self.loaded = self.position, explanation
        return self.loaded[1]

    def next_undecided(self) -> Explanation | None:
        """Passes over the pairs that were decided, or whose terms a build removed, since the review began."""
        while self.position < self.queue.num_rows:
            pair = self.sides(self.position)
            if self.base.is_undecided(*pair):
                # A link of the draft hierarchy is offered as that, whatever the pair's likeliest type is.
                [offer] = self.queue.select(["type", "confidence"]).slice(self.position, 1).to_pylist()
                return replace(self.base.explain(*pair), **offer)
            self.position += 1
        return None

    def sides(self, position: int) -> tuple[Side, Side]:
        [row] = self.queue.slice(position, 1).to_pylist()
        return Side(row["term_a"], row["concept_a"]), Side(row["term_b"], row["concept_b"])

    def decide(self, explanation: Explanation, key: str) -> None:
        pair = self.sides(self.position)
        actions: dict[str, Callable[[Side, Side], Outcome]] = {
            "a": partial(self.base.accept, type=explanation.type),
            "r": self.base.reject,
            "s": lambda a, b: Outcome(a.term, b.term),
            **{key: partial(self.base.accept, type=type) for key, (type, _) in TYPE_KEYS.items()},
        }
        if key in actions:
            decision = actions[key](*pair)
            self.steps.append((self.position, decision))
            self.position += 1
            self.message = outcome(decision)

    def undo(self) -> None:
        if not self.steps:
            self.message = Text("Nothing to undo.")
            return
        position, decision = self.steps[-1]
        if decision.verdict:
            self.base.undecide(*self.sides(position))
        self.steps.pop()
        self.position, self.loaded = position, (-1, None)
        self.message = Text("Undone.")

    def draw(self, explanation: Explanation | None) -> None:
        total = self.queue.num_rows
        title = Rule(Text(f"{min(self.position + 1, total):,} of {total:,}: {self.tally()}"), style="dim")
        footer = self.lines(Group(Rule(style="dim"), *self.keys(explanation), self.message))
        room = max(self.console.height - len(footer) - 1, 3)
        if explanation is None:
            ending = "That was the last one." if self.position == total else "Press any key to try again."
            body = self.lines(Group(title, ending))
        elif self.with_measures:
            body = self.lines(Group(title, heading(explanation), "", measure_table(explanation)))
        else:
            body = self.with_evidence(title, explanation, room)
        self.console.clear()
        self.console.print(SegmentLines([*(body + [[]] * room)[:room], *footer], new_lines=True), end="")

    def with_evidence(self, title: Rule, explanation: Explanation, room: int) -> list[list[Segment]]:
        """The concepts, and as many rows of every kind of evidence as there is room for."""
        rows, concepts = evidence_rows(explanation), concept_rows(explanation)
        for most in (4, 2, 1):
            kept = [row for _, kind in groupby(rows, lambda row: row["kind"]) for row in islice(kind, most)]
            tables = [
                evidence_table(explanation, concepts + kept),
                *([] if kept else [measure_table(explanation)]),
            ]
            lines = self.lines(Group(title, heading(explanation), "", *tables))
            if len(lines) <= room:
                break
        return lines

    def keys(self, explanation: Explanation | None) -> list[RenderableType]:
        def row(labels: dict[str, str], gap: int = 3) -> Columns:
            return Columns(
                [Text.assemble((key, "bold yellow"), f" {label}") for key, label in labels.items()], (0, gap)
            )

        if explanation is None:
            return [row({key: COMMANDS[key] for key in "uq"})]
        question = Text(shown(f"Or accept with what {explanation.term_b} is to {explanation.term_a}:"), "dim")
        return [row(COMMANDS), question, row({key: label for key, (_, label) in TYPE_KEYS.items()}, gap=1)]

    def lines(self, content: RenderableType) -> list[list[Segment]]:
        return self.console.render_lines(content, pad=False)
