"""WordNet as arrays: its synsets, words and links, and the senses of any term."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from kbuild.languages.acronyms import is_acronym
from kbuild.languages.inflections import ADJECTIVE, NOUN, VERB, regular_stems
from kbuild.runtime.arrays import Floats, Ints, offsets
from kbuild.runtime.cache import Cache, digest
from kbuild.runtime.files import replacing
from kbuild.runtime.ragged import gather, highest
from kbuild.runtime.strings import ends_with, flags, positions
from kbuild.sources.wordnet_files import PARTS_OF_SPEECH, convert, find_wordnet, read_files

__all__ = ["WordNet", "find_wordnet", "load_wordnet", "write_gloss_corpus"]

ANY_POS = -1
HYPERNYMS = ("hypernym", "instance_hypernym")
MERONYMS = ("part_meronym", "member_meronym", "substance_meronym")
# What is left of the weight of a less likely reading: "building" as "build", or "parks" as Rosa Parks.
UNLIKELY = 0.1


@dataclass(frozen=True, eq=False)
class WordNet:
    """Synsets are numbered through nouns, verbs, adjectives and adverbs: the parts of speech 0 to 3."""

    key: str
    # Distinct and sorted, in lower case, with spaces between words.
    lemmas: pa.Array
    # By synset. A newline separates examples, and a topic is the number of a lexicographer's file.
    glosses: pa.Array
    examples: pa.Array
    synset_pos: Ints
    synset_offsets: Ints
    synset_topics: Ints
    # A row for each word of each synset, by synset: synset, lemma, written, (sense) number, (SemCor) count.
    words: pa.Table
    # source, target, kind: the target is the source's `kind`. A link between two particular words, such as
    # an antonym, has their rows of `words` in source_word and target_word; other links have -1.
    links: pa.Table
    # Irregular inflections: form, lemma, pos.
    exceptions: pa.Table

    @property
    def size(self) -> int:
        return len(self.synset_pos)

    @cached_property
    def word_synsets(self) -> Ints:
        return self.words["synset"].to_numpy()

    @cached_property
    def word_lemmas(self) -> Ints:
        return self.words["lemma"].to_numpy()

    @cached_property
    def word_weights(self) -> Floats:
        """How common each word's sense is: its SemCor count + 1 / its sense number."""
        return (self.words["count"].to_numpy() + 1 / self.words["number"].to_numpy()).astype(np.float32)

    @cached_property
    def synset_lemmas(self) -> sparse.csr_array:
        """[synset, lemma]: the weight of that sense."""
        return highest(self.word_synsets, self.word_lemmas, self.word_weights, (self.size, len(self.lemmas)))

    @cached_property
    def synset_names(self) -> pa.Array:
        """Each synset's words as written, with commas between them."""
        starts = offsets(np.bincount(self.word_synsets)).astype(np.int32)
        return pc.binary_join(pa.ListArray.from_arrays(starts, self.words["written"].combine_chunks()), ", ")

    @cached_property
    def lemma_senses(self) -> Ints:
        """[lemma, part of speech]: the number of senses."""
        return self._by_lemma(np.maximum, "number")

    @cached_property
    def lemma_tags(self) -> Ints:
        """[lemma, part of speech]: the count in SemCor."""
        return self._by_lemma(np.add, "count")

    def _by_lemma(self, combine: np.ufunc, column: str) -> Ints:
        totals = np.zeros(len(self.lemmas) * len(PARTS_OF_SPEECH), np.int32)
        cells = self.word_lemmas * len(PARTS_OF_SPEECH) + self.synset_pos[self.word_synsets]
        combine.at(totals, cells, self.words[column].to_numpy().astype(np.int32))
        return totals.reshape(len(self.lemmas), -1)

    def links_of(self, *kinds: str) -> pa.Table:
        return self.links.filter(pc.is_in(self.links["kind"], pa.array(kinds)))

    def graph(self, *kinds: str) -> sparse.csr_array:
        """[source, target]: 1 where there is a link of one of these kinds."""
        links = self.links_of(*kinds)
        ends = links["source"].to_numpy(), links["target"].to_numpy()
        return highest(*ends, np.ones(len(links), np.float32), (self.size, self.size))

    def senses(self, terms: Sequence[str]) -> sparse.csr_array:
        """[term, synset]: the weight of each of a term's senses. A commoner sense weighs more."""
        found = self.term_words(terms).tocoo()
        return highest(found.row, self.word_synsets[found.col], found.data, (len(terms), self.size))

    def term_words(self, terms: Sequence[str]) -> sparse.csr_array:
        """[term, row of `words`]: the weight of each word that a term can be read as.

        A term stands for itself and for what it is an inflection of. Failing both, it is looked up without
        its accents, spaces, hyphens, full stops and apostrophes.
        """
        written = pa.array(terms, pa.string())
        lower = pc.utf8_lower(written)
        acronym = is_acronym(written)
        # An acronym's only inflection is a plural s in lower case: "CDs" has one, and "AIDS" has none.
        plural = np.flatnonzero(acronym & ends_with(written, "s"))
        readings = pa.concat_tables(
            [
                _readings(np.arange(len(terms)), lower, ANY_POS),
                _readings(plural, pc.utf8_slice_codeunits(lower.take(plural), 0, -1), NOUN),
                *self._bases(np.flatnonzero(~acronym), lower.filter(~acronym)),
            ]
        ).combine_chunks()
        term, pos = readings["term"].to_numpy(), readings["pos"].to_numpy()
        lemma = positions(readings["form"].combine_chunks(), self.lemmas)
        lemma[(pos != ANY_POS) & (self.lemma_senses[lemma, pos] == 0)] = -1
        lost = np.flatnonzero(~np.isin(term, term[lemma >= 0]))
        if len(lost):
            lemma[lost] = positions(_bare(readings["form"].take(lost).combine_chunks()), self._bare_lemmas)
        usable = np.flatnonzero(lemma >= 0)

        order, starts = self._words_by_lemma
        reading, place = gather(starts, lemma[usable])
        term, pos, word = term[usable][reading], pos[usable][reading], order[place]
        spelling = self.words["written"].take(word).combine_chunks()
        keep = (pos == ANY_POS) | (pos == self.synset_pos[self.word_synsets[word]])
        keep &= ~acronym[term] | is_acronym(spelling)
        term, inflected, word, spelling = term[keep], pos[keep] != ANY_POS, word[keep], spelling.filter(keep)

        in_lower_case = flags(pc.equal(spelling, pc.utf8_lower(spelling)))
        other_case = flags(pc.equal(written, lower))[term] & ~in_lower_case
        unlikely = np.isin(term, term[~inflected & ~other_case]) & inflected
        unlikely |= np.isin(term, term[~other_case]) & other_case
        # However common "rise" is, the term "rose" is a flower.
        weights = np.where(
            unlikely, UNLIKELY * np.minimum(self.word_weights[word], 1), self.word_weights[word]
        )
        return highest(term, word, weights, (len(terms), len(self.words)))

    def _bases(self, terms: Ints, lower: pa.Array) -> Iterator[pa.Table]:
        """Readings of the terms as each form that they could be an inflection of."""
        for pos in (NOUN, VERB, ADJECTIVE):
            place, stems, _ = regular_stems(lower, [pos])
            # The list of exceptions also says that "seed" is no form of "see".
            listed = self.exceptions["form"].filter(pc.equal(self.exceptions["pos"], pos))
            yield _readings(terms[place], stems, pos).filter(~flags(pc.is_in(lower.take(place), listed)))
        # An irregular form is the whole term, or its last word.
        for front in (r"", r"(?:.* )?"):
            halves = pc.extract_regex(lower, f"(?s)^(?P<front>{front})(?P<form>.*)$")
            hits = pa.table({"term": terms, "front": halves.field(0), "form": halves.field(1)})
            hits = hits.join(self.exceptions, "form", join_type="inner", use_threads=False)
            forms = pc.binary_join_element_wise(hits["front"], hits["lemma"], "")
            yield _readings(hits["term"].to_numpy(), forms, hits["pos"].to_numpy())

    @cached_property
    def _words_by_lemma(self) -> tuple[Ints, Ints]:
        return np.argsort(self.word_lemmas, kind="stable"), offsets(np.bincount(self.word_lemmas))

    @cached_property
    def _bare_lemmas(self) -> pa.Array:
        return _bare(self.lemmas)


def _readings(terms: Ints, forms: pa.Array, pos: int | Ints) -> pa.Table:
    return pa.table({"term": terms, "form": forms, "pos": np.full(len(terms), pos, np.int8)})


def _bare(forms: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_normalize(forms, "NFKD"), r"[\p{Mn}\p{Pd} _.'’]", "")


def load_wordnet(path: Path, cache: Cache) -> WordNet:
    files = read_files(path)
    key = digest([np.frombuffer(content, np.uint8) for content in files.values()])
    return WordNet(key, **cache.get("wordnet", key, lambda: convert(path, files)))


def write_gloss_corpus(wordnet: WordNet, path: Path) -> None:
    """Write JSON Lines with a document a synset: its words and gloss, then a paragraph an example."""
    columns = (wordnet.synset_names, wordnet.glosses, wordnet.examples)
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        for synset, (name, gloss, examples) in enumerate(zip(*(c.to_pylist() for c in columns), strict=True)):
            text = f"{name}: {gloss}.\n{examples}".rstrip()
            print(json.dumps({"id": str(synset), "title": name, "text": text}), file=file)
