"""Checks the thesaurus as a SKOS export would write it, so that a decision can clear a finding."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from kbuild.build.placement_means import NoEmbeddings
from kbuild.export.skos_statements import edition_of, uri_of
from kbuild.placement.suspicions import LEAST_CONFIDENCE, Inspection, confidence_of, misspellings
from kbuild.query.placing import Placing
from kbuild.runtime.errors import KbuildError
from kbuild.sources.rdf import DEFAULT_BASE
from kbuild.store.concepts import read_scheme
from kbuild.store.connections import Connection
from kbuild.store.contexts import published_base
from kbuild.store.loading import table_of
from kbuild.store.rulings import read_rulings
from kbuild.thesaurus.checks import Checker
from kbuild.thesaurus.decisions import ACCEPTED, REJECTED
from kbuild.thesaurus.findings import CHECKS, SEVERITIES, Finding
from kbuild.thesaurus.pairs import ends
from kbuild.thesaurus.rulings import Rulings
from kbuild.thesaurus.scheme import Scheme

COLUMNS = ("severity", "check", "concept", "label", "message", "other")


def check(con: Connection, names: Sequence[str], placing: Callable[[], Placing]) -> pa.Table:
    """By check, the gravest first, and then by confidence. The metadata's `notes` say what was not listed."""
    wanted = _checks_named(names)
    rulings, scheme, base = read_rulings(con), read_scheme(con), published_base(con) or DEFAULT_BASE
    checker = Checker(edition_of(con, rulings, scheme, scheme, base, "Thesaurus").statements)
    ids = {uri_of(concept, base): concept for concept in scheme.labels}
    found = [
        each._replace(
            concept=ids.get(each.concept, each.concept), other=each.other and ids.get(each.other, each.other)
        )
        for each in checker.findings()
    ]
    notes = []
    if unlisted := Counter(each.check for each in found if each.check not in wanted and not names):
        counts = ", ".join(f"{count:,} {name}" for name, count in sorted(unlisted.items()))
        notes.append(f"--only note lists these too: {counts}.")
    if scheme.labels and any(CHECKS[name] == "suspicion" for name in wanted):
        try:
            found += _suspicions(placing(), wanted, rulings, scheme)
        except NoEmbeddings as error:
            if names:
                raise
            notes.append(f"Only the structure was checked: {error}.")

    order = {name: place for place, name in enumerate(CHECKS)}
    found = [each for each in found if each.check in wanted]
    found.sort(key=lambda each: (order[each.check], -each.confidence, *each[1:3]))
    rows = (
        (CHECKS[name], name, concept, checker.name(uri_of(concept, base)), message, other, confidence)
        for name, concept, message, other, confidence in found
    )
    return table_of(rows, *COLUMNS, confidence="float32").replace_schema_metadata({"notes": "\n".join(notes)})


def _checks_named(names: Sequence[str]) -> set[str]:
    words = {word.strip().lower() for name in names for word in name.split(",")} or set(SEVERITIES) - {"note"}
    if unknown := words - {*CHECKS, *SEVERITIES}:
        raise KbuildError(f"unknown check {min(unknown)!r}; choose from {', '.join((*SEVERITIES, *CHECKS))}")
    return {name for name, severity in CHECKS.items() if not words.isdisjoint((name, severity))}


def _suspicions(placing: Placing, wanted: set[str], rulings: Rulings, scheme: Scheme) -> Iterator[Finding]:
    """The user answers one by accepting the present link or label, or by rejecting the other."""
    inspection = Inspection(placing.taxonomy, placing.ids, placing.placer, placing.workers)
    found: list[Finding] = []
    settled, labels = placing.stored.settled_concepts, placing.stored.settled_labels
    decided, confirmed, confirmed_labels = {}, set(), set()
    for decision in (way for each in rulings.in_force for way in (each, each.turned())):
        a, b = (
            concept or scheme.home.get(term, "")
            for term, concept in decision.redirected(rulings.current.replaced).sides
        )
        decided[ends(a, b)] = decision.verdict
        if decision.verdict == ACCEPTED and decision.type == "hypernym":
            confirmed.add(a)
        elif decision.makes_synonyms:
            confirmed_labels.add((a, decision.term_b))
    if not wanted.isdisjoint(("misplaced", "too-high", "duplicate")):
        found += inspection.of_concepts(settled[[placing.ids[each] not in confirmed for each in settled]])
    if "misnamed" in wanted:
        taxonomy = placing.taxonomy
        named = zip(taxonomy.concept_of[labels], taxonomy.labels.texts[labels], strict=True)
        found += inspection.of_labels(
            labels[[(placing.ids[c], text) not in confirmed_labels for c, text in named]]
        )
        yield from misspellings(taxonomy, placing.ids)
    for each in found:
        verdict = decided.get(ends(each.concept, str(each.other)))
        is_answered = verdict == REJECTED or (verdict and each.check == "duplicate")
        if (confidence := confidence_of(each.check, each.confidence)) >= LEAST_CONFIDENCE and not is_answered:
            yield each._replace(confidence=confidence)
