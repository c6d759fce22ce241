"""A vocabulary in any format: a plain list of terms, or the SKOS statements of one that says more."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kbuild.runtime.errors import KbuildError
from kbuild.runtime.wording import counted, first_few
from kbuild.sources.obo import read_obo
from kbuild.sources.owl import with_skos
from kbuild.sources.rdf import LOCAL, SKOS, Statement
from kbuild.sources.skos import Thesaurus, is_skos, read_statements, thesaurus_of
from kbuild.sources.solr import is_solr, read_solr, rule_lines
from kbuild.sources.tables import check_length
from kbuild.sources.term_layout import MAX_LINES, Layout, open_terms, read_layout
from kbuild.sources.term_tables import ConceptTable, definitions_of
from kbuild.sources.text import format_suffix


@dataclass(frozen=True)
class TermList:
    terms: list[str]
    definitions: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    path: Path
    content: TermList | list[Statement]
    # How the file was understood, and the name in --term-column that it took.
    manner: str
    chosen: str | None = None
    headers: Sequence[str] = ()

    @property
    def has_definitions(self) -> bool:
        content = self.content
        return bool(
            (content if isinstance(content, TermList) else thesaurus_of(content, self.path)).definitions
        )

    def thesaurus(self) -> Thesaurus | None:
        return None if isinstance(self.content, TermList) else thesaurus_of(self.content, self.path)


def read_terms(path: Path, encoding: str = "utf-8", chosen: Sequence[str] = ()) -> TermList:
    """The distinct terms of any vocabulary."""
    reading = read_vocabulary(Path(path), encoding, chosen)
    if isinstance(reading.content, TermList):
        return reading.content
    thesaurus = thesaurus_of(reading.content, path)
    definitions = {thesaurus.labels[concept][0]: texts for concept, texts in thesaurus.definitions.items()}
    return TermList(thesaurus.terms, definitions)


def read_vocabulary(
    path: Path, encoding: str, chosen: Sequence[str] = (), blanks: dict[object, str] | None = None
) -> Reading:
    """`chosen` are names or numbers for the column of terms. Files that are read together share `blanks`."""
    if is_skos(path):
        stated = read_statements(path, blanks)
        statements = with_skos(stated)
        return Reading(path, statements, "as SKOS" if statements is stated else "as OWL classes")
    if format_suffix(path) == ".obo":
        return Reading(path, read_obo(path, encoding), "as OBO")
    check_length(path, encoding, MAX_LINES)
    if format_suffix(path) == ".solr" or ("1" not in chosen and _holds_rules(path, encoding, chosen)):
        return Reading(path, read_solr(path, encoding), "as Solr synonym rules")
    layout = read_layout(path, encoding, chosen)
    content: TermList | list[Statement]
    if layout.is_structured:
        table = ConceptTable(layout)
        content, read = list(table.statements()), table.columns
    else:
        content, read = _plain_list(layout), set(layout.having("term", "definition", "description"))
    return Reading(path, content, _manner(layout, read), layout.chosen, list(layout.headers.values()))


def _holds_rules(path: Path, encoding: str, chosen: Sequence[str]) -> bool:
    verdict = is_solr(path, encoding)
    if verdict is False:
        return False
    if verdict and any("=>" in line for _, line in rule_lines(path, encoding)):
        return True
    sheet = open_terms(path, encoding, chosen)
    # Below another line with commas, "id, code" is a rule and no header.
    above = [row for row in sheet.sample[: sheet.header] if len(row) > 1 and not row[0].startswith("#")]
    if sheet.header is not None and not (verdict and above):
        return False
    if verdict is None and not read_layout(path, encoding, chosen).is_structured:
        raise KbuildError(
            f"{path} could hold Solr synonym rules, a table, or terms with commas. End its name in .solr or "
            ".csv for the first two, or give --term-column 1 for a term a line."
        )
    return bool(verdict)


def _plain_list(layout: Layout) -> TermList:
    """The distinct terms in file order. A term listed twice gets both of its definitions."""
    terms = layout.cells(layout.having("term")[0])
    definitions: dict[str, dict[str, None]] = {}
    if layout.having("definition", "description"):
        for term, definition in zip(terms, definitions_of(layout), strict=True):
            if definition:
                definitions.setdefault(term, {})[definition] = None
    return TermList(list(dict.fromkeys(terms)), {term: list(all_) for term, all_ in definitions.items()})


def _manner(layout: Layout, read: set[str]) -> str:
    own = layout.having("term") or layout.having("path")[:1] or layout.having("level")
    others = [column for column in layout.table.columns if column not in own]
    parts = {
        "column" if len(own) == 1 else "columns": own,
        "also": [column for column in others if column in read],
        "passed over": [column for column in others if column not in read],
    }
    return "; ".join(f"{how} {', '.join(map(layout.name, some[:20]))}" for how, some in parts.items() if some)


def summary(reading: Reading, thesaurus: Thesaurus | None) -> str:
    """One line that lets the user see a misreading. The thesaurus is that of all the files."""
    if isinstance(reading.content, TermList):
        terms = reading.content.terms
        counts = counted(len(terms), "term")
    else:
        assert thesaurus is not None
        subjects = dict.fromkeys(each.subject for each in reading.content)
        concepts = [concept for concept in subjects if concept in thesaurus.labels]
        terms = list(dict.fromkeys(term for concept in concepts for term in thesaurus.labels[concept]))
        links = {link for link in thesaurus.links if link[0] in subjects}
        counts = f"{counted(len(terms), 'term')}, {counted(len(concepts), 'concept')}"
        counts += f" and {counted(len(links), 'link')}"
    return f"Read {counts} from {reading.path} ({reading.manner}): {first_few(terms)}"


def joined(readings: Iterable[Reading]) -> list[Statement]:
    """The statements of several files. Two files may not give one id to different concepts."""
    names: dict[str, tuple[str, Path]] = {}
    statements = []
    for reading in readings:
        for each in () if isinstance(reading.content, TermList) else reading.content:
            statements.append(each)
            if each.predicate == SKOS + "prefLabel" and each.subject.startswith(LOCAL):
                name, path = names.setdefault(each.subject, (each.object, reading.path))
                if name != each.object and path != reading.path:
                    raise KbuildError(
                        f"{reading.path} gives {each.object!r} the id that {path} gives {name!r}. "
                        "Put a prefix before the ids in one of the files."
                    )
    return statements
