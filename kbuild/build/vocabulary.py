"""The terms, given concepts and given pairs that a build works on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from kbuild.measures.resources import Resources
from kbuild.runtime.arrays import Ints, locate
from kbuild.runtime.caseless import Spellings
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.wording import first_few
from kbuild.sources.gold import read_pairs
from kbuild.sources.skos import Thesaurus, thesaurus_of
from kbuild.sources.terms import TermList, joined, summary
from kbuild.store.carrying import Legacy
from kbuild.store.loading import table_of, text_table
from kbuild.store.lookup import tidy
from kbuild.thesaurus.given import Given
from kbuild.thesaurus.identifiers import sense_id
from kbuild.thesaurus.pairs import Pair
from kbuild.thesaurus.respelling import respellings

MOST_TERMS = 1_000_000
MOST_EXHAUSTIVE_TERMS = 4_000
MOST_TOPS = 300
# Terms from these say nothing of the field, so that no given pair changes the score of another.
PASSING_SOURCES = ("pairs", "decision")


@dataclass
class Vocabulary:
    # The terms, each with where it comes from.
    sources: dict[str, str] = field(default_factory=dict)
    # Whether neighbours are sought. With --pairs alone, the scope is just those pairs.
    is_open: bool = True
    given: Ints = field(default_factory=lambda: np.zeros((2, 0), np.int32))
    thesaurus: Thesaurus | None = None
    # How many files the thesaurus comes from.
    thesaurus_files: int = 0
    tops: list[str] = field(default_factory=list)
    listed_definitions: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def terms(self) -> list[str]:
        return list(self.sources)

    @property
    def own_terms(self) -> list[str]:
        return [term for term, source in self.sources.items() if source not in PASSING_SOURCES]

    def add_thesaurus(self, thesaurus: Thesaurus) -> None:
        self.thesaurus = thesaurus
        self.sources |= dict.fromkeys(thesaurus.terms, "thesaurus")
        stated = list(Given(thesaurus.labels, [Pair(*link) for link in thesaurus.links]).stated())
        self.add_pairs([each.term_a for each in stated], [each.term_b for each in stated])

    def add_list(self, listed: TermList) -> None:
        for term in listed.terms:
            self.sources.setdefault(term, "terms")
        for term, definitions in listed.definitions.items():
            self.listed_definitions[term] |= dict.fromkeys(definitions)

    def add_unlisted(self, terms: Iterable[str], source: str) -> None:
        """Those that are not yet there, in any case, are added as first spelled."""
        known = Spellings(self.sources)
        for term in terms:
            self.sources.setdefault(known.find_or_add(term), source)

    def add_pairs(self, term_a: Sequence[str], term_b: Sequence[str]) -> None:
        self.add_unlisted([*term_a, *term_b], "pairs")
        self.given = np.hstack([self.given, locate(self.terms, [*term_a, *term_b]).reshape(2, -1)])

    @cached_property
    def definitions(self) -> dict[str, str]:
        """What the measures read: all the definitions of a term, whichever of its concepts has them."""
        texts = defaultdict(set)
        if thesaurus := self.thesaurus:
            for concept, definitions in thesaurus.definitions.items():
                for term in thesaurus.labels[concept]:
                    texts[term].update(definitions)
        return {
            term: " ".join(
                dict.fromkeys([*sorted(texts.get(term, ())), *self.listed_definitions.get(term, ())])
            )
            for term in {*texts, *self.listed_definitions}
        }

    @property
    def tables(self) -> Mapping[str, pa.Table]:
        """The rows of the given concepts. A term with several definitions has a sense for each."""
        rows: list[tuple[str, str, str | None]] = [
            (term, text, sense_id(term, text) if len(texts) > 1 and self.sources[term] == "terms" else None)
            for term, texts in self.listed_definitions.items()
            for text in texts
        ]
        if thesaurus := self.thesaurus:
            rows += [
                (thesaurus.labels[c][0], text, c)
                for c, texts in thesaurus.definitions.items()
                for text in texts
            ]
        own = {
            "given_definition": table_of(rows, "term", "definition", "concept"),
            "top_concept": text_table(term=self.tops),
        }
        return own | (thesaurus.tables if thesaurus else {})


def gather_vocabulary(resources: Resources, legacy: Legacy | None = None) -> Vocabulary:
    options = resources.options
    extracts = options.extract or not (options.terms or options.pairs)
    vocabulary = Vocabulary(is_open=extracts or bool(options.terms))
    _add_listed(vocabulary, resources)
    if extracts:
        vocabulary.add_unlisted(found := extracted_terms(resources), "corpus")
        if not vocabulary.sources:
            raise KbuildError("the corpus is too small to find terms in; give --terms")
        resources.progress.note(f"Found {len(found):,} terms in the corpus: {first_few(found)}")
    if options.top_concept:
        _add_tops(vocabulary, [tidy(term) for term in options.top_concept])
    for path in options.pairs:
        term_a, term_b = read_pairs(path, options.encoding)
        vocabulary.add_pairs(term_a, term_b)
        resources.progress.note(
            f"Read {len(term_a):,} pairs from {path}, the first {term_a[0][:60]!r} and {term_b[0][:60]!r}"
        )
    if legacy:
        held = legacy.held_terms(bool(options.terms)).difference(vocabulary.sources)
        held -= respellings(held, vocabulary.sources, legacy.homographs).keys()
        vocabulary.sources |= dict.fromkeys(sorted(held), "decision")

    size = len(vocabulary.sources)
    if size > MOST_TERMS:
        raise KbuildError(f"{size:,} terms are more than the {MOST_TERMS:,} that one build takes")
    if options.exhaustive and size > MOST_EXHAUSTIVE_TERMS:
        raise KbuildError(
            f"--exhaustive takes at most {MOST_EXHAUSTIVE_TERMS:,} terms, not {size:,}; "
            "leave it out, and name the pairs you need with --pairs"
        )
    return vocabulary


def _add_listed(vocabulary: Vocabulary, resources: Resources) -> None:
    options = resources.options
    readings = resources.read_terms()
    if unused := set(options.term_column) - {reading.chosen for reading in readings}:
        headers = [repr(name[:40]) for reading in readings for name in reading.headers][:20]
        choices = f"choose from {', '.join(headers)}, or " if headers else ""
        raise KbuildError(
            f"no file in --terms has the --term-column {min(unused)!r}; "
            f"{choices}give --term-column '' for none"
        )
    structured = [reading for reading in readings if not isinstance(reading.content, TermList)]
    if structured:
        vocabulary.add_thesaurus(thesaurus_of(joined(structured), structured[0].path))
        vocabulary.thesaurus_files = len(structured)
    for reading in readings:
        if isinstance(reading.content, TermList):
            vocabulary.add_list(reading.content)
        resources.progress.note(summary(reading, vocabulary.thesaurus))


def _add_tops(vocabulary: Vocabulary, names: list[str]) -> None:
    if vocabulary.thesaurus:
        raise KbuildError("an imported thesaurus has its own top concepts; give --top-concept '' for none")
    if len(names) > MOST_TOPS or not all(names):
        raise KbuildError(f"--top-concept takes up to {MOST_TOPS:,} terms, and no blank one")
    vocabulary.add_unlisted(names, "top")
    terms = vocabulary.terms
    vocabulary.tops = list(dict.fromkeys(terms[place] for place in locate(terms, names)))


def extracted_terms(resources: Resources) -> list[str]:
    from kbuild.extraction.terms import extract_terms

    if not resources.has("corpus"):
        raise KbuildError("--extract finds terms in a corpus; give --corpus")
    wordnet = resources.wordnet if resources.has("wordnet") else None
    return extract_terms(resources.corpus, wordnet, resources.options.max_terms)
