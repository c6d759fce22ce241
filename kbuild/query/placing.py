"""Placing terms in a knowledge base's concepts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from textwrap import shorten

import numpy as np
import pyarrow as pa

from kbuild.placement.lessons import ACTIONS, LABEL
from kbuild.placement.placements import ALREADY, placements
from kbuild.placement.placer import FEWEST_TO_LEARN_FROM, Placer
from kbuild.placement.taxonomy import Means
from kbuild.runtime.caseless import Spellings, lowered
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.strings import positions
from kbuild.runtime.wording import counted
from kbuild.runtime.workers import Workers
from kbuild.store.connections import Connection
from kbuild.store.loading import given, table_of, text_table
from kbuild.store.placement import StoredTaxonomy, stored_placer

MOST_TERMS = 100_000
_LONGEST_SENTENCE = 160

REJECTED = """
WITH side AS (
    SELECT unnest([term_a, term_b]) AS term, unnest([term_b, term_a]) AS other,
        unnest([concept_b, concept_a]) AS concept
    FROM decision WHERE verdict = 'rejected'
)
SELECT side.term, coalesce(side.concept, label.concept) FROM side LEFT JOIN label ON label.term = other
"""

# The sentence that most often says so.
SENTENCES = """
WITH stated AS (
    SELECT term_a, term_b, 'narrower' AS action, count, sentence
    FROM pattern_match JOIN pattern_example USING (example) WHERE direction = 'hypernym'
    UNION ALL SELECT term_a, term_b, 'label', count, sentence FROM alias
)
SELECT term_a, action, concept, first(sentence ORDER BY count DESC, length(sentence), sentence)
FROM stated JOIN label ON label.term = term_b
WHERE term_a IN (FROM given) AND sentence IS NOT NULL GROUP BY ALL
"""


class Placing:
    """It holds for as long as the file does not change."""

    def __init__(self, con: Connection, means: Means, workers: Workers) -> None:
        self._con, self.workers = con, workers
        self.stored = StoredTaxonomy(con, means)
        self.taxonomy, self.ids = self.stored.taxonomy, self.stored.ids.to_pylist()

    @cached_property
    def placer(self) -> Placer:
        if stored := stored_placer(self._con):
            return stored
        if len(self.stored.settled_concepts) >= FEWEST_TO_LEARN_FROM:
            self.workers.progress.note(
                "Learning from the thesaurus. `kbuild build` does this once and for all."
            )
        return self.stored.learn(self.workers)

    def place(self, definitions: Mapping[str, str | None], actions: Sequence[int], top: int) -> pa.Table:
        """For terms with their definitions, if they have any."""
        if len(definitions) > MOST_TERMS:
            raise KbuildError(
                f"{len(definitions):,} terms are more than the {MOST_TERMS:,} that `place` takes at once"
            )
        asked = list(definitions)
        spelled, own = self._in_vocabulary(asked)
        given_now = np.array([bool(text) for text in definitions.values()])
        terms = self.stored.terms(
            spelled, [definitions[term] or text for term, text in zip(asked, own, strict=True)], given_now
        )
        sentences, names = (
            self._sentences(terms.texts[terms.places >= 0].tolist()),
            self.taxonomy.preferred.texts,
        )
        rows: list[tuple] = []
        rank = 0
        for found in placements(
            self.taxonomy, self.placer, terms, actions, top, self._rejected, self.workers
        ):
            rank = rank + 1 if rows and rows[-1][0] == asked[found.term] else 1
            action, concept = ACTIONS[found.action], self.ids[found.concept]
            sentence = found.reason != ALREADY and sentences.get((spelled[found.term], action, concept))
            reason = (
                f'{found.reason}; the text says "{shorten(sentence, _LONGEST_SENTENCE)}"'
                if sentence
                else found.reason
            )
            rows.append(
                (asked[found.term], action, concept, names[found.concept], reason, rank, found.confidence)
            )
        table = table_of(
            rows, "term", "action", "concept", "label", "reason", rank="int32", confidence="float32"
        )
        table = table.select(["term", "rank", "action", "concept", "label", "confidence", "reason"])
        if given_now.any():
            table = table.append_column(
                "definition", pa.array([definitions[row[0]] for row in rows], pa.string())
            )
        return table.replace_schema_metadata({"trial": " ".join(self._trials(actions))})

    def _in_vocabulary(self, words: list[str]) -> tuple[list[str], list[str | None]]:
        """Each as the vocabulary spells it, if it has it, and its definition there."""
        query = "SELECT term, definition FROM term WHERE lower(term) IN (SELECT lower(word) FROM given)"
        with given(self._con, text_table(word=words)):
            definitions = dict(self._con.execute(query).fetchall())
        spelled = [
            term or word for word, term in zip(words, map(Spellings(definitions).find, words), strict=True)
        ]
        return spelled, [definitions.get(term) for term in spelled]

    @cached_property
    def _rejected(self) -> set[tuple[str, int]]:
        rows = self._con.execute(REJECTED).fetchall()
        places = positions(pa.array([concept for _, concept in rows], pa.string()), self.stored.ids)
        return {(lowered(term), place) for (term, _), place in zip(rows, places.tolist(), strict=True)}

    def _sentences(self, terms: list[str]) -> dict[tuple[str, str, str], str]:
        if not terms:
            return {}
        with given(self._con, text_table(term=terms)):
            return {row[:3]: row[3] for row in self._con.execute(SENTENCES).fetchall()}

    def _trials(self, actions: Sequence[int]) -> Iterator[str]:
        for number in actions:
            if trial := self.placer.trials.get(ACTIONS[number]):
                hidden, right = ("label", "its concept") if number == LABEL else ("concept", "a parent")
                yield (
                    f"Of {counted(trial.asked, hidden)} hidden from this thesaurus, "
                    f"{trial.first / trial.asked:.0%} got {right} first, "
                    f"and {trial.among_five / trial.asked:.0%} among five."
                )
        if not len(self.stored.settled_concepts):
            yield "No broader link is accepted yet, so the confidences are untested here."
