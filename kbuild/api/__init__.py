"""The Python API of a knowledge base, one module a group of methods."""

from kbuild.api.combining import Combining
from kbuild.api.evaluating import Evaluating
from kbuild.api.exporting import Exporting
from kbuild.api.mining import Mining
from kbuild.api.queries import Queries
from kbuild.api.reviewing import Reviewing
from kbuild.api.taxonomy import Taxonomy
from kbuild.api.training import Training


class KnowledgeBase(Taxonomy, Reviewing, Exporting, Mining, Training, Evaluating, Combining, Queries):
    """A thesaurus in one DuckDB file. `kbuild.open` and `kbuild.build` return one."""
