"""The inputs that measures are fitted on, each loaded at most once a build."""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from kbuild.corpus.index import Corpus, index_files
from kbuild.corpus.matcher import Matcher
from kbuild.corpus.mentions import Mentions, find_mentions
from kbuild.corpus.phrases import Phrase, phrases
from kbuild.dictionaries.resources import LexicalResources
from kbuild.measures.differences import Wordings
from kbuild.runtime.cache import digest
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.options import BuildOptions
from kbuild.sources.corpus_files import find_corpus_files
from kbuild.sources.documents import TextColumns
from kbuild.sources.encoder import Encoder, fetch_encoder
from kbuild.sources.terms import Reading, read_vocabulary
from kbuild.sources.text import format_suffix

REMEDIES = {
    "wordnet": "run `kbuild fetch wordnet`",
    "corpus": "give --corpus",
    "abstracts": "give --abstracts",
    "dictionary": "give --wiktionary or --abstracts, or a definition column in --terms",
    "vectors": "give --vectors",
    "parser": "install the `parse` extra and run `python -m spacy download en_core_web_sm`, or give CoNLL-U",
    "mediawiki": "give --mediawiki",
    "opensearch": "give --opensearch",
    "encoder": "run `kbuild fetch embeddings`, or give --embedding-model",
}


def own_inputs(options: BuildOptions) -> list[Path]:
    """The files and folders that a build reads as something other than its corpus."""
    single = (options.wiktionary, options.abstracts, options.vectors, options.wordnet)
    models = (options.embedding_model, options.parser_model)
    return [Path(path) for path in (*single, *options.terms, *options.pairs, *models) if path]


class Resources(LexicalResources):
    def has(self, need: str) -> bool:
        """Whether the resource that `REMEDIES` lists under this name is at hand."""
        if need == "encoder":
            return self.encoder is not None
        if need == "dictionary":
            return super().has(need) or self._terms_are_defined
        if need == "parser":
            from kbuild.corpus.parsing import find_model

            is_parsed = any(format_suffix(path) == ".conllu" for path in self.corpus_files)
            # A model that the user names is taken to be there, so that the error says why it is not.
            return is_parsed or bool(self.options.parser_model or (find_spec("spacy") and find_model(None)))
        return super().has(need)

    def read_terms(self) -> list[Reading]:
        options = self.options
        blanks: dict[object, str] = {}
        return [
            read_vocabulary(path, options.encoding, options.term_column, blanks) for path in options.terms
        ]

    @cached_property
    def _terms_are_defined(self) -> bool:
        """The measures are chosen before the build has read its terms."""
        return any(each.has_definitions for each in self.read_terms())

    @cached_property
    def encoder(self) -> Encoder | None:
        """None if the user wants none, or if the default model is neither here nor within reach."""
        model = self.options.embedding_model
        if model == "none":
            return None
        try:
            return Encoder.load(fetch_encoder(model, self.progress))
        except KbuildError as error:
            if model:
                raise
            self.progress.note(str(error))
            return None

    @cached_property
    def corpus_files(self) -> list[Path]:
        options = self.options
        own = [*own_inputs(options), self.cache.folder]
        return find_corpus_files(options.corpus, self.progress, options.text_column, own, options.encoding)

    @cached_property
    def corpus(self) -> Corpus:
        return self.index(self.corpus_files, self.options.text_column)

    def matcher(self, terms: Sequence[str], corpus: Corpus | None = None) -> Matcher:
        """Finds these terms in the corpus, or in another indexed text."""
        indexed = corpus or self.corpus
        key = ("matcher", indexed.key, digest(terms))
        return self.shared(key, lambda: Matcher(terms, indexed.lexicon, self.lemmatizer))

    def mentions(self, terms: Sequence[str], corpus: Corpus | None = None) -> Mentions:
        """How often each term occurs in the corpus, or in another indexed text, and its best sentences."""
        indexed = corpus or self.corpus
        key = (indexed.key, digest(terms))
        return self.shared(key, lambda: find_mentions(indexed, self.matcher(terms, indexed), key))

    def phrases(self, terms: Sequence[str]) -> list[Phrase]:
        return self.shared(("phrases", digest(terms)), lambda: phrases(terms, self.lemmatizer))

    def terms_and_words(self, terms: Sequence[str]) -> Wordings:
        """Its `words` are the terms themselves, and then their words."""
        return self.shared(
            ("words", digest(terms)),
            lambda: Wordings([phrase.words for phrase in self.phrases(terms)], terms),
        )

    def index(self, files: list[Path], text_column: TextColumns = None) -> Corpus:
        digests = [self.digest(path) for path in files]
        return index_files(
            files, digests, text_column, self.options.encoding, self.lemmatizer, self.cache, self.workers
        )
