import gzip
import logging
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
import skosify
from hypothesis import given
from hypothesis import strategies as st
from rdflib import DCTERMS, OWL, RDF, SKOS, BNode, Graph, Literal, Namespace
from rdflib.compare import isomorphic

from kbuild import KbuildError
from kbuild.sources.skos import is_skos, read_skos
from kbuild.thesaurus.hierarchy import CYCLE, faulty_links
from kbuild.thesaurus.pairs import Pair

# rdflib's JSON-LD reader warns of its own use of a deprecated class.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

KITCHEN = Path(__file__).parents[2] / "examples" / "kitchen.ttl"
K = Namespace("https://example.org/kitchen/")
SYNTAXES = {"ttl": "turtle", "rdf": "xml", "jsonld": "json-ld", "nt": "nt"}
PREFIXES = f"@prefix skos: <{SKOS}> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix : <{K}> .\n"


@pytest.fixture
def exported(tmp_path):
    """Exports SKOS, and gives the graph as rdflib reads it, with the export's account as `.result`."""

    def export(kb, ending="ttl", **options):
        result = kb.export(tmp_path / f"out.{ending}", "skos", **options)
        graph = Graph().parse(result.paths[0], format=SYNTAXES[ending])
        graph.result = result
        return graph

    return export


@pytest.fixture
def violations(caplog):
    def check(graph):
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            skosify.check.hierarchy_cycles(graph)
            skosify.check.disjoint_relations(graph)
            skosify.check.hierarchical_redundancy(graph)
            skosify.check.preflabel_uniqueness(graph, "shortest")
            skosify.check.label_overlap(graph)
        return caplog.messages

    return check


def named(graph, predicate):
    def name(node):
        return str(node if isinstance(node, Literal) else graph.value(node, SKOS.prefLabel))

    return {(name(a), name(b)) for a, b in graph.subject_objects(predicate)}


def uris(graph):
    labels = [*graph.subject_objects(SKOS.altLabel), *graph.subject_objects(SKOS.prefLabel)]
    return {str(label): concept for concept, label in labels}


def test_a_tangle_of_neighbours_becomes_a_clean_hierarchy(make_kb, exported, caplog):
    rows = [
        ("car", "automobile", "synonym", 0.95),
        ("automobile", "vehicle", "hypernym", 0.95),
        ("car", "vehicle", "related", 0.9),
        ("machine", "vehicle", "hyponym", 0.9),
        ("car", "machine", "hypernym", 0.9),
        ("taxi", "car", "hypernym", 0.9),
        ("machine", "taxi", "hypernym", 0.81),
        ("vehicle", "taxi", "related", 0.9),
        ("taxi", "alley", "related", 0.9),
        ("car", "bicycle", "cohyponym", 0.5),
    ]
    graph = exported(make_kb(rows, {"car": 10}))
    assert named(graph, SKOS.altLabel) == {("car", "automobile")}
    assert named(graph, SKOS.broader) == {("taxi", "car"), ("car", "vehicle"), ("vehicle", "machine")}
    assert named(graph, SKOS.narrower) == {(b, a) for a, b in named(graph, SKOS.broader)}
    assert named(graph, SKOS.related) == {("taxi", "alley"), ("alley", "taxi")}
    assert {top for _, top in named(graph, SKOS.hasTopConcept)} == {"machine", "alley", "bicycle"}
    assert ("car", "Suggested broader concept: vehicle (confidence 0.95)") in named(graph, SKOS.editorialNote)
    with caplog.at_level(logging.WARNING):
        assert set(skosify.skosify(str(graph.result.paths[0]), eliminate_redundancy=True)) == set(graph)
    assert caplog.messages == []


def test_a_word_with_two_senses_labels_two_concepts(make_kb, exported):
    rows = [("bank", "shore", "synonym", 0.9), ("bank", "lender", "synonym", 0.85)]
    graph = exported(make_kb(rows, {"shore": 2, "bank": 1}))
    assert named(graph, SKOS.altLabel) == {("shore", "bank"), ("lender", "bank")}


def test_a_rejected_link_does_not_return_through_a_synonym(make_kb, exported):
    kb = make_kb([("car", "automobile", "synonym", 0.9), ("automobile", "toy", "hypernym", 0.9)])
    kb.reject("car", "toy")
    assert named(exported(kb), SKOS.broader) == set()


@pytest.mark.parametrize("ending", SYNTAXES)
def test_awkward_terms_stay_text(make_kb, partners, exported, violations, left_out, ending):
    partners["carriage\rreturn"] = "plain"
    kb = make_kb(
        [(term, plain, "synonym", 0.9) for term, plain in partners.items()], dict.fromkeys(partners, 1)
    )
    graph = exported(kb, ending)
    unfit = {"bell\x07"} if ending == "rdf" else set()
    assert left_out(graph.result) == unfit
    assert set(map(frozenset, named(graph, SKOS.altLabel))) == {
        frozenset(pair) for pair in partners.items() if pair[0] not in unfit
    }
    assert violations(graph) == []


@given(
    st.lists(
        st.tuples(*[st.sampled_from("abcdefg")] * 2, st.sampled_from(["hypernym", "related"])), unique=True
    )
)
def test_the_hierarchy_is_the_transitive_reduction_of_what_closes_no_cycle(edges):
    links = [Pair(a, b, kind, 1, False) for a, b, kind in edges if a != b]
    faults, graph = faulty_links(links), nx.DiGraph()
    graph.add_nodes_from("abcdefg")
    for link in links:
        if link.type == "hypernym":
            assert (faults.get(link) == CYCLE) == nx.has_path(graph, link.b, link.a)
            graph.add_edges_from([] if faults.get(link) == CYCLE else [link[:2]])
    kept = {link[:2] for link in links if link.type == "hypernym" and link not in faults}
    assert kept == set(nx.transitive_reduction(graph).edges)
    for link in links:
        if link.type == "related":
            assert (link in faults) == (nx.has_path(graph, *link[:2]) or nx.has_path(graph, link.b, link.a))


def synonyms(*terms):
    return [(a, b, "synonym", 0.9) for a in terms for b in terms if a < b]


def test_a_uri_outlives_changes_to_its_concepts_labels(make_kb, rebuild, exported):
    kb = make_kb(synonyms("car", "motorcar"), {"car": 5, "road": 1})
    first = uris(exported(kb, base_uri="https://example.com/cars"))
    assert first["car"].startswith("https://example.com/cars/c")

    gained = exported(rebuild(kb, synonyms("car", "motorcar", "auto"), {"auto": 9, "road": 1}))
    assert gained.value(first["car"], SKOS.prefLabel) == Literal("auto", "en")
    assert uris(gained)["road"] == first["road"]

    split = uris(exported(rebuild(kb, synonyms("motorcar", "auto"), {"car": 5})))
    assert split["auto"] == first["car"] != split["car"]
    assert uris(exported(rebuild(kb, [], {"motorcar": 1, "road": 1})))["motorcar"] == first["car"]


def test_a_merged_concept_points_to_its_successor_and_can_come_back(make_kb, exported):
    kb = make_kb([], {"car": 5, "auto": 1})
    apart = uris(exported(kb))
    kb.accept("auto", "car", "synonym")
    merged = exported(kb)
    assert uris(merged)["auto"] == apart["car"]
    assert merged.value(apart["auto"], DCTERMS.isReplacedBy) == apart["car"]
    assert merged.value(apart["auto"], OWL.deprecated).value is True
    kb.reject("auto", "car")
    assert uris(exported(kb)) == apart


def test_a_thesaurus_gives_its_english_labels_definitions_and_links(tmp_path):
    path = tmp_path / "small.ttl.gz"
    text = f"""\ufeff{PREFIXES}
        :all a skos:ConceptScheme ; skos:prefLabel "Everything"@en .
        :1 skos:prefLabel "colour"@en-GB, "color"@en, "couleur"@fr ; skos:hiddenLabel " collor\\n" ;
            skos:narrower :2 ; skos:scopeNote "Passed over."@en ;
            skos:definition "What the eye tells apart."@en .
        :2 xl:prefLabel [ xl:literalForm "cafe\u0301 au lait"@en ] ; skos:related :3 ;
            skos:scopeNote "A brown."@en .
        :3 skos:prefLabel "coffee"@en ; skos:broader :4 .
        :4 skos:prefLabel "beverage"@en ; <{OWL.deprecated}> true .
    """
    path.write_bytes(gzip.compress(text.encode()))
    assert is_skos(path) and not is_skos(Path("terms.txt"))
    thesaurus = read_skos(path)
    assert thesaurus.terms == ["color", "colour", "collor", "café au lait", "coffee"]
    assert thesaurus.definitions == {f"{K}1": ["What the eye tells apart."], f"{K}2": ["A brown."]}
    assert [(a.removeprefix(K), b.removeprefix(K), kind) for a, b, kind in sorted(thesaurus.links)] == [
        ("2", "1", "hypernym"),
        ("2", "3", "related"),
        ("3", "4", "hypernym"),
    ]
    assert read_skos(path).tables == thesaurus.tables


XML = f"""<rdf:RDF xmlns:rdf="{RDF}" xmlns:skos="{SKOS}">
<skos:Concept rdf:about="{K}1"><skos:prefLabel>café</skos:prefLabel></skos:Concept>
</rdf:RDF>"""
ENTITIES = '<!ENTITY e0 "text">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_rdf_xml_may_declare_its_encoding_and_entities(tmp_path, encoding):
    header = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE rdf:RDF [{ENTITIES}]>'
    (tmp_path / "old.rdf").write_text(header + XML.replace("é", "é &e0;"), encoding)
    assert read_skos(tmp_path / "old.rdf").terms == ["café text"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "cut.ttl",
            PREFIXES + ':1 skos:prefLabel "a" .\n:2 skos:prefLabel',
            "cut.ttl is not readable as Turtle .*line 3",
        ),
        ("french.ttl", PREFIXES + ':1 skos:prefLabel "chat"@fr .', "no concept with an English"),
        ("list.rdf", "<terms><term>cat</term></terms>", "not readable as RDF/XML"),
        ("cut.rdf", XML[:-10], "line 3"),
        ("nested.rdf", f"<!DOCTYPE rdf:RDF [{ENTITIES}]>{XML.replace('é', '&e9;')}", "amplification"),
        ("empty.jsonld", "", "not readable as JSON-LD"),
    ],
)
def test_a_faulty_thesaurus_is_refused_in_one_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(KbuildError, match=message) as refusal:
        read_skos(tmp_path / name)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("ending", SYNTAXES)
def test_a_round_trip_keeps_blank_nodes_datatypes_and_other_languages(make_kb, exported, tmp_path, ending):
    path = tmp_path / "source.ttl"
    path.write_text(KITCHEN.read_text() + 'k:4 k:history [ k:year 1999 ; k:note "a\\r\\nb <c>" ] .')
    graph = exported(make_kb([], thesaurus=path), ending)
    assert isomorphic(graph, Graph().parse(path))
    assert read_skos(graph.result.paths[0]).terms == read_skos(path).terms


def statements(graph):
    """The statements, with each blank node replaced by what is said of it."""
    said = {
        node: frozenset(graph.predicate_objects(node)) for node in graph.subjects() if isinstance(node, BNode)
    }
    return Counter(tuple(said.get(node, node) for node in statement) for statement in graph)


def test_the_astronomy_thesaurus_loses_no_statement(make_kb, exported, violations, shared):
    path = shared / "formats" / "UAT.rdf.gz"
    source = statements(Graph().parse(data=gzip.decompress(path.read_bytes()), format="xml"))
    kb = make_kb([], thesaurus=path)
    graph = exported(kb, "nt")
    assert statements(graph) == source
    assert "--repair" in graph.result.notes[0]

    repaired = exported(kb, "nt", repair=True)
    assert violations(graph) and not violations(repaired)
    assert {predicate for _, predicate, _ in source - statements(repaired)} == {
        SKOS.broader,
        SKOS.narrower,
        SKOS.related,
    }
    assert len(graph) - len(repaired) == 2 * sum(map(len, repaired.result.left_out.values()))


SUGGESTIONS = [
    ("aubergine", "brinjal", "synonym", 0.9),
    ("courgette", "food", "hypernym", 0.9),
    ("aubergine", "zucchini", "cohyponym", 0.9),
    ("oven", "bread", "related", 0.9),
    ("lemon", "citrus", "hypernym", 0.85),
    ("lemon", "citrus fruit", "hypernym", 0.95),
    ("bread", "flour", "meronym", 0.9),
    ("salmon", "trout", "cohyponym", 0.3),
    ("frypan", "frying pan", "synonym", 0.9),
]


def test_new_suggestions_are_what_the_thesaurus_does_not_imply(make_kb):
    kb = make_kb(SUGGESTIONS, thesaurus=KITCHEN)
    assert [(row["term_a"], row["term_b"], row["type"]) for row in kb.relations(new=True).to_pylist()] == [
        ("citrus fruit", "lemon", "hyponym"),
        ("bread", "flour", "meronym"),
        ("frying pan", "frypan", "synonym"),
    ]
    assert kb.relations(new=True, types="cohyponym")["term_a"].to_pylist() == ["salmon"]
    assert kb.relations(new=True, types="hypernym")["term_a"].to_pylist() == ["lemon"]


def test_only_reviewed_changes_reach_an_imported_thesaurus(make_kb, rebuild, exported, violations, left_out):
    source, kb = set(Graph().parse(KITCHEN)), make_kb(SUGGESTIONS, thesaurus=KITCHEN)
    assert set(exported(kb)) == source
    assert (K["12"], SKOS.related, K["13"]) in exported(kb, review="any")

    kb.accept("lemon", "citrus", "hypernym")
    kb.accept("frypan", "frying pan")
    kb.reject("brinjal", "eggplant")
    kb.reject("oven", "bread")
    graph = exported(rebuild(kb, SUGGESTIONS, thesaurus=KITCHEN))
    added = {
        (K["4"], SKOS.broader, K["3"]),
        (K["3"], SKOS.narrower, K["4"]),
        (K["21"], SKOS.altLabel, Literal("frypan", "en")),
    }
    assert set(graph) - source == set(exported(kb, "nt", new=True)) == added
    assert source - set(graph) == {
        (K["4"], SKOS.broader, K["2"]),
        (K["7"], SKOS.altLabel, Literal("brinjal", "en")),
        (K["12"], SKOS.related, K["22"]),
    }
    assert left_out(graph.result) == {"lemon → fruit (hypernym)"}
    assert violations(graph) == []


def test_a_retyped_label_becomes_a_concept_of_the_imported_scheme(make_kb, exported):
    kb = make_kb([], thesaurus=KITCHEN)
    kb.accept("skillet", "frying pan", "hypernym")
    graph = exported(kb)
    skillet = graph.value(None, SKOS.prefLabel, Literal("skillet", "en"))
    assert {(RDF.type, SKOS.Concept), (SKOS.inScheme, K.scheme), (SKOS.broader, K["21"])} <= set(
        graph.predicate_objects(skillet)
    )
    assert graph.value(K["21"], SKOS.altLabel) is None


def test_a_new_import_replaces_the_old_links_but_not_the_users_decisions(make_kb, rebuild):
    kb = make_kb([], thesaurus=KITCHEN)
    kb.reject("food", "trout")
    decisions = rebuild(kb, [], thesaurus=KITCHEN).decisions().to_pylist()
    assert [row["verdict"] for row in decisions if "trout" in (row["term_a"], row["term_b"])] == ["rejected"]
    assert rebuild(kb, []).decisions()["source"].to_pylist() == ["user"]
