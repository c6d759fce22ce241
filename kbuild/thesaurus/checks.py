"""The faults that show in a thesaurus's statements: qSKOS's checks (Suominen & Mader 2014), offline."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kbuild.sources.rdf import DCTERMS, OWL, RDFS, SKOS, SKOSXL, TYPE, Statement
from kbuild.sources.skos_schema import INVERSES, LABELS, concepts_among, meanings
from kbuild.thesaurus.findings import Finding
from kbuild.thesaurus.hierarchy import CYCLE, IN_LINE, faulty_links, lineage
from kbuild.thesaurus.pairs import Pair, ends

Key = TypeVar("Key")

_NOTES = ("note", "changeNote", "definition", "editorialNote", "example", "historyNote", "scopeNote")
_MAPPINGS = ("exactMatch", "closeMatch", "broadMatch", "narrowMatch", "relatedMatch", "mappingRelation")
_SKOS_NAMES = {
    *LABELS, *INVERSES, *_NOTES, *_MAPPINGS, "Concept", "ConceptScheme", "Collection", "OrderedCollection",
    "inScheme", "hasTopConcept", "topConceptOf", "notation", "semanticRelation", "broaderTransitive",
    "narrowerTransitive", "member", "memberList", "",
}  # fmt: skip
_TITLES = (RDFS + "label", DCTERMS + "title", "http://purl.org/dc/elements/1.1/title")


def _namespace(uri: str) -> str:
    return uri[: max(map(uri.rfind, "/#:"))]


class Checker:
    def __init__(self, statements: Iterable[Statement]) -> None:
        self._all = sorted(statements, key=lambda each: (*each[:3], each.language or ""))
        self._meaning = meanings(self._all)
        self._by_predicate: dict[str, list[Statement]] = defaultdict(list)
        for each in self._all:
            self._by_predicate[self._meaning.get(each.predicate, each.predicate)].append(each)
        forms = {each.subject: each for each in self._by_predicate[SKOSXL + "literalForm"]}
        # By subject: kind, language and text. SKOS-XL often repeats a plain label.
        self._labels: dict[str, set[tuple[str, str, str]]] = defaultdict(set)
        for kind in LABELS:
            for each in self._by_predicate[kind]:
                if (form := each if each.datatype else forms.get(each.object)) is not None:
                    self._labels[each.subject].add((kind, form.language or "", form.object))
        typed = {subject for subject, kind in self._pairs(TYPE) if kind == SKOS + "Concept"}
        described = {each.subject for each in self._all}
        stated = {end for name in INVERSES for pair in self._pairs(name) for end in pair}
        self._concepts = sorted(
            concepts_among(self._all, self._meaning) & {*typed, *self._labels, *(stated & described)}
        )

    def findings(self) -> Iterator[Finding]:
        for check in (
            self._hierarchy,
            self._connections,
            self._schemes,
            self._mappings,
            self._own_labels,
            self._shared_labels,
            self._languages,
        ):
            yield from check()

    def name(self, uri: str) -> str:
        """Its preferred label, in English if it has one."""
        labels = self._labels.get(uri) or {("", "", uri)}
        return min(
            labels,
            key=lambda label: (label[0] != "prefLabel", label[1].partition("-")[0] not in ("en", ""), label),
        )[2]

    def _pairs(self, predicate: str) -> list[tuple[str, str]]:
        return [(each.subject, each.object) for each in self._by_predicate[predicate] if not each.datatype]

    def _stated_either_way(self, predicate: str, inverse: str) -> list[tuple[str, str]]:
        return sorted({*self._pairs(predicate), *((b, a) for a, b in self._pairs(inverse))})

    @cached_property
    def _broader(self) -> list[tuple[str, str]]:
        return self._stated_either_way("broader", "narrower")

    @cached_property
    def _related(self) -> list[tuple[str, str]]:
        return sorted({ends(*pair) for pair in self._pairs("related")})

    @cached_property
    def _parents(self) -> dict[str, set[str]]:
        return _grouped(self._broader)

    @cached_property
    def _tops(self) -> list[tuple[str, str]]:
        """Each with its scheme."""
        return self._stated_either_way(SKOS + "topConceptOf", SKOS + "hasTopConcept")

    @cached_property
    def _schemes_of(self) -> dict[str, set[str]]:
        return _grouped([*self._pairs(SKOS + "inScheme"), *self._tops])

    def _hierarchy(self) -> Iterator[Finding]:
        links = [
            *(Pair(a, b, "hypernym") for a, b in self._broader),
            *(Pair(a, b, "related") for a, b in self._related),
        ]
        for a in sorted({link.a for link in links if link.a == link.b}):
            yield Finding("self-link", a, "it is linked to itself")
        links = [link for link in links if link.a != link.b]
        for (a, b, *_), reason in faulty_links(links).items():
            if reason == CYCLE:
                yield Finding("cycle", a, f"it is under {self.name(b)}, which is below it", b)
            elif reason == IN_LINE:
                yield Finding(
                    "relation-clash", a, f"it is related to {self.name(b)}, but one is above the other", b
                )
            else:
                yield Finding(
                    "redundant-link", a, f"another of its parents is already below {self.name(b)}", b
                )
        for a, b in self._related:
            if a != b and not self._parents[a].isdisjoint(self._parents[b]):
                yield Finding("related-siblings", a, f"it is related to its sibling {self.name(b)}", b)

        transitive = self._stated_either_way(SKOS + "broaderTransitive", SKOS + "narrowerTransitive")
        for a, above in _grouped(transitive).items():
            for b in sorted(above - lineage(a, self._parents)):
                yield Finding("only-transitive", a, f"only broaderTransitive puts it below {self.name(b)}", b)
        for name, inverse in INVERSES.items():
            back = set(self._pairs(inverse))
            for a, b in self._pairs(name):
                if (b, a) not in back:
                    yield Finding(
                        "one-way-link", a, f"its {name} link to {self.name(b)} has no {inverse} link back", b
                    )

    def _connections(self) -> Iterator[Finding]:
        deprecated = {
            each.subject for each in self._by_predicate[OWL + "deprecated"] if each.object in ("true", "1")
        }
        known = {*self._concepts, *self._labels, *(subject for subject, _ in self._pairs(TYPE))} - deprecated
        namespaces = set(map(_namespace, self._concepts))
        links = [*self._broader, *self._related]
        for a, b in sorted({*links, *(link[::-1] for link in links)}):
            # A link may well lead into another vocabulary.
            if a in known and b not in known and (b in deprecated or _namespace(b) in namespaces):
                fault = "is deprecated" if b in deprecated else "the thesaurus does not describe"
                yield Finding("dangling-link", a, f"it is linked to {self.name(b)}, which {fault}", b)
        if not links:
            return
        # Top concepts are joined by their scheme.
        nodes = {
            node: place
            for place, node in enumerate(
                dict.fromkeys([*self._concepts, *(end for pair in (*links, *self._tops) for end in pair)])
            )
        }
        a, b = np.array([(nodes[a], nodes[b]) for a, b in (*links, *self._tops)]).T
        _, part_of = connected_components(
            sparse.coo_array((np.ones(len(a)), (a, b)), (len(nodes),) * 2), directed=False
        )
        parts = _grouped((part_of[nodes[concept]], concept) for concept in self._concepts)
        is_linked = {end for pair in (*links, *self._tops) for end in pair}
        largest, tops = max(parts.values(), key=len, default=set()), {top for top, _ in self._tops}
        for members in parts.values():
            root = min(members, key=lambda concept: (bool(self._parents[concept]), concept))
            if root not in is_linked:
                yield Finding("orphan", root, "it has no link, and is no top concept")
            elif tops and members is not largest and tops.isdisjoint(members):
                yield Finding(
                    "disconnected", root, f"no link joins its group of {len(members):,} to a top concept"
                )

    def _schemes(self) -> Iterator[Finding]:
        with_tops = {scheme for _, scheme in self._tops}
        titled = {each.subject for name in _TITLES for each in self._by_predicate[name]} | self._labels.keys()
        for scheme, kind in self._pairs(TYPE):
            if kind == SKOS + "ConceptScheme" and scheme not in with_tops:
                yield Finding("no-top-concepts", scheme, "the concept scheme names no top concept")
            if kind == SKOS + "ConceptScheme" and scheme not in titled:
                yield Finding("undocumented", scheme, "the concept scheme has no label or title")
        for top, scheme in self._tops:
            # A concept can be at the top of one scheme, and under a concept of another.
            for parent in sorted(self._parents[top]):
                if scheme in (self._schemes_of[parent] or {scheme}):
                    yield Finding(
                        "top-with-parent", top, f"it is a top concept, but under {self.name(parent)}", parent
                    )
        notations = self._by_predicate[SKOS + "notation"]
        for (notation, _), holders in _grouped(
            ((each.object, each.datatype), each.subject) for each in notations
        ).items():
            for a, b in self._in_one_scheme(holders):
                yield Finding("shared-notation", a, f"{self.name(b)} has its notation {notation} too", b)
        names = Counter(
            name
            for each in self._all
            for name in (each.predicate, each.object * (not each.datatype))
            if name.startswith(SKOS)
        )
        for name, uses in names.items():
            if name.removeprefix(SKOS) not in _SKOS_NAMES:
                yield Finding(
                    "undefined-skos", name, f"SKOS does not define this, and it is used {uses:,} times"
                )

    def _mappings(self) -> Iterator[Finding]:
        kinds = _grouped((ends(*pair), name) for name in _MAPPINGS for pair in self._pairs(SKOS + name))
        for (a, b), names in kinds.items():
            if "exactMatch" in names and (clashing := names & {"broadMatch", "narrowMatch", "relatedMatch"}):
                a, b = (b, a) if b in self._labels else (a, b)
                yield Finding(
                    "mapping-clash", a, f"{self.name(b)} is both its exactMatch and a {min(clashing)}", b
                )
            if not self._schemes_of[a].isdisjoint(self._schemes_of[b]):
                yield Finding(
                    "mapping-in-scheme",
                    a,
                    f"a {min(names)} joins it to {self.name(b)}, in the same scheme",
                    b,
                )

    def _own_labels(self) -> Iterator[Finding]:
        notes = (*_NOTES, *(SKOS + name for name in _NOTES))
        documented = {each.subject for name in notes for each in self._by_predicate[name]}
        for concept in self._concepts:
            labels = sorted(self._labels.get(concept, ()))
            preferred = _grouped((language, text) for kind, language, text in labels if kind == "prefLabel")
            if not preferred:
                yield Finding("missing-label", concept, "it has no preferred label")
            for language, texts in preferred.items():
                if len(texts) > 1:
                    yield Finding(
                        "preferred-labels",
                        concept,
                        f"it has several in {language or 'no language'}: {'; '.join(sorted(texts))}",
                    )
            for (_, text), kinds in _grouped((label[1:], label[0]) for label in labels).items():
                if len(kinds) > 1:
                    yield Finding("label-clash", concept, f"{text} is both its {' and '.join(sorted(kinds))}")
                if not text.strip():
                    yield Finding("empty-label", concept, f"one of its labels is empty ({min(kinds)})")
                elif text != text.strip() or (
                    not text.isprintable()
                    and any(unicodedata.category(c) in ("Cc", "Co") or c in "\u200b\ufeff\xad" for c in text)
                ):
                    yield Finding(
                        "unprintable-label",
                        concept,
                        f"the label {text!r} has an outer space or an invisible character",
                    )
            if concept not in documented:
                yield Finding("undocumented", concept, "it has no definition or note")

    def _shared_labels(self) -> Iterator[Finding]:
        holders: dict[tuple[str, str], dict[str, tuple[str, str]]] = defaultdict(dict)
        for concept in self._concepts:
            for kind, language, text in sorted(self._labels.get(concept, ())):
                if kind != "hiddenLabel" and text.strip():
                    holders[language, text.casefold()][concept] = kind, text
        reported = set()
        for found in holders.values():
            for a, b in self._in_one_scheme(found) if len(found) > 1 else ():
                is_same = found[a] == found[b] and found[a][0] == "prefLabel"
                if (a, b, is_same) not in reported:
                    reported.add((a, b, is_same))
                    check = "same-preferred-label" if is_same else "shared-label"
                    yield Finding(check, a, f"its label {found[a][1]} is a label of {self.name(b)} too", b)

    def _in_one_scheme(self, concepts: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each of the concepts, with the first of them in its scheme."""
        first: dict[str, str] = {}
        for concept in sorted(concepts):
            earlier = {first.setdefault(scheme, concept) for scheme in self._schemes_of[concept] or {""}} - {
                concept
            }
            yield from ((concept, other) for other in sorted(earlier)[:1])

    def _languages(self) -> Iterator[Finding]:
        spoken = {
            concept: {language.partition("-")[0] for _, language, _ in self._labels[concept]}
            for concept in self._concepts
            if concept in self._labels
        }
        counts = Counter(language for languages in spoken.values() for language in languages - {""})
        for concept, languages in spoken.items():
            if "" in languages:
                yield Finding("no-language-tag", concept, "one of its labels has no language tag")
            elif lacking := counts.keys() - languages:
                yield Finding("untranslated", concept, f"it has no label in {', '.join(sorted(lacking))}")
        for main, _ in counts.most_common(1):
            for concept, languages in spoken.items():
                if languages.isdisjoint((main, "")):
                    yield Finding(
                        "no-common-language", concept, f"it has no label in {main}, which most concepts have"
                    )


def _grouped(pairs: Iterable[tuple[Key, str]]) -> dict[Key, set[str]]:
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return groups
