import bz2
from math import log

import numpy as np
import pytest

from kbuild.dictionaries import index as dictionary_index
from kbuild.dictionaries.definitions import abstracts_corpus, definitions_of
from kbuild.measures.descriptions import describe
from kbuild.measures.registry import MEASURES
from kbuild.measures.resources import Resources
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.options import BuildOptions
from kbuild.sources import dictionary_rows as row

COMMENT = "<http://www.w3.org/2000/01/rdf-schema#comment>"


def entry(word, *senses, pos="noun", **more):
    senses = [{"glosses": [sense]} if isinstance(sense, str) else sense for sense in senses]
    return {"word": word, "pos": pos, "lang_code": "en", "senses": senses, **more}


def using(own=None, **options):
    resources = Resources(BuildOptions(**options))
    resources.definitions = own or {}
    return resources


def texts(resources, term, *roles, source="wiktionary"):
    return definitions_of(resources, [term]).of(*roles, sources=[source])["text"].to_pylist()


@pytest.fixture
def wiktionary(json_lines):
    return json_lines(
        "wiktionary.jsonl",
        entry("all", "Everything."),
        entry("cat", "A purring pet."),
        entry("CAT", "Initialism of computed tomography."),
        entry("DNA", "The molecule of heredity."),
        entry("Water", "A surname.", pos="name"),
        entry("water", "A clear liquid."),
        entry("galaxy", {"glosses": ["A splendid crowd."], "tags": ["archaic"]}, "A system of stars."),
        entry("star", {"glosses": ["Something bright.", "A ball of plasma."]}),
        entry("stars", {"glosses": ["plural of star"], "form_of": [{"word": "star"}]}, "Outer space."),
        entry("T cell", "A lymphocyte."),
        entry("zorb", "A ball to roll in."),
        entry("zorben", {"glosses": ["plural of zorb"], "form_of": [{"word": "zorb"}]}),
        entry("chat", "A cat.") | {"lang_code": "fr"},
        {"title": "a redirect", "redirect": "cat", "pos": "hard-redirect"},
    )


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("all", ["Everything."]),
        ("ALL", []),
        ("cat", ["A purring pet."]),
        ("CAT", ["Initialism of computed tomography."]),
        ("dna", ["The molecule of heredity."]),
        ("Water", ["A clear liquid.", "A surname."]),
        ("Galaxies", ["A system of stars.", "A splendid crowd."]),
        ("stars", ["A ball of plasma.", "Outer space."]),
        ("Star (astronomy)", ["A ball of plasma."]),
        ("T-cells", ["A lymphocyte."]),
        ("zorben", ["A ball to roll in."]),
        ("chat", []),
    ],
)
def test_a_term_finds_its_glosses_commonest_first(wiktionary, term, expected):
    assert texts(using(wiktionary=wiktionary), term, row.GLOSS, row.MINOR_GLOSS) == expected


def test_a_dictionary_in_many_parts_survives_the_loss_of_one(wiktionary, tmp_path, monkeypatch):
    monkeypatch.setattr(dictionary_index, "PART_BYTES", 1)
    monkeypatch.setattr("kbuild.sources.text.BLOCK_BYTES", 600)
    options = {"wiktionary": wiktionary, "cache": tmp_path, "wordnet": None}
    terms = ["all", "stars", "zorben"]
    expected = definitions_of(using(**options), terms).rows
    assert expected["text"].to_pylist()[-1] == "A ball to roll in."
    parts = list((tmp_path / "dictionary").iterdir())
    assert len(parts) > 3
    for part in parts:
        part.write_bytes(b"")
        assert definitions_of(using(**options), terms).rows == expected


def test_short_definitions_come_from_the_best_source_at_hand(wiktionary, json_lines, tiny_wordnet):
    abstracts = json_lines(
        "abstracts.jsonl",
        {"title": "Cat", "text": "The cat of St. Ives is a pet. It purrs."},
        {"title": "Dog", "text": "Dog may refer to several things."},
        {"title": "Water", "text": "Water is wet."},
        {"title": "Tom", "text": "The tom of St. Ives is a pet. It purrs."},
    )
    resources = using({"water": "Mine."}, wiktionary=wiktionary, abstracts=abstracts, wordnet=tiny_wordnet)
    assert describe(resources, ["tom", "water", "cat", "dog", "all", "xyzzy"])[0] == [
        "The tom of St. Ives is a pet.",
        "Mine.",
        "a small hunter with four legs",
        "a tame hunter with four legs and a tail",
        "Everything.",
        None,
    ]


def test_the_users_definitions_alone_will_do(scored):
    resources = using({"pulsar": "A spinning star.", "nova": "A flaring star.", "moon": "A satellite."})
    resources.wordnet_path = None
    for measure in ("definition_tfidf", "wktwiki"):
        score = scored(measure, resources, "pulsar, nova, moon")
        assert score("pulsar", "nova") > score("pulsar", "moon") == 0


def test_raw_and_processed_categories_in_one_file(json_lines):
    path = json_lines(
        "mixed.jsonl",
        entry("owl", "A bird.", categories=["en:Owls", "English nouns"]),
        entry("owl", {"glosses": ["A sage."], "categories": [{"orig": "en:People"}, {"name": "Pages"}]}),
    )
    assert texts(using(wiktionary=path), "owl", row.CATEGORY) == ["Owls", "People"]


def test_the_raw_files_other_languages_and_redirects_are_passed_over(json_lines, monkeypatch):
    monkeypatch.setattr("kbuild.sources.text.BLOCK_BYTES", 200)
    others = [{"title": "chat", "redirect": "Chat", "pos": "hard-redirect"}] * 9
    others += [entry("chat", "A cat.") | {"lang_code": "fr"}] * 9
    translated = entry("chat", "A talk.") | {"translations": [{"lang_code": "fr", "word": "causerie"}]}
    bare = {"word": "chat", "lang_code": "en", "pos": "soft-redirect", "senses": [{"tags": ["no-gloss"]}]}
    path = json_lines("raw.jsonl", *others, translated, *others, bare, entry("chat", "A bird."))
    assert texts(using(wiktionary=path), "chat", row.GLOSS) == ["A talk.", "A bird."]


def test_real_files(shared):
    formats = shared / "formats"
    raw = using(wiktionary=formats / "kaikki_raw_10_entries.jsonl")
    assert "nonmagical" in texts(raw, "magical", row.ANTONYM)
    assert "Falconry" in texts(raw, "falcons", row.CATEGORY)
    assert len(texts(raw, "bring", row.EXAMPLE)) > 5
    processed = using(wiktionary=formats / "kaikki_postprocessed_dictionary.jsonl")
    assert "wordbook" in texts(processed, "dictionary", row.HYPERNYM)
    assert "Dictionaries" in texts(processed, "dictionary", row.CATEGORY)
    dbpedia = using(abstracts=formats / "dbpedia_short_abstracts_en.sample.ttl")
    assert texts(dbpedia, "Abu Dhabi TV", row.GLOSS, source="abstracts")[0].endswith('"HD" (1080i)')


def test_dbpedia_titles_escapes_and_languages(tmp_path):
    lines = [
        "# started",
        f'<http://dbpedia.org/resource/Who%3F_Caf\\u00E9> {COMMENT} "A \\"caf\\u00E9\\"."@en .',
        f'<http://dbpedia.org/resource/AC/DC> {COMMENT} "Un groupe."@fr .',
        f'<http://dbpedia.org/resource/AC/DC> {COMMENT} "A band."@en .',
    ]
    (tmp_path / "short.ttl.bz2").write_bytes(bz2.compress("\r\n".join(lines).encode()))
    resources = using(abstracts=tmp_path / "short.ttl.bz2")
    found = [texts(resources, term, row.GLOSS, source="abstracts") for term in ("Who? Café", "AC/DC")]
    assert found == [['A "café".'], ["A band."]]
    assert abstracts_corpus(resources).sizes["documents"] == 2


@pytest.mark.parametrize(
    ("option", "name", "lines", "message"),
    [
        ("wiktionary", "a.jsonl", [entry("a", "b"), "", '{"word": "cut'], "line 3: .*remove the line"),
        ("wiktionary", "a.jsonl", [entry("a", "b"), {"word": "c", "senses": "d"}], "line 2: .*senses"),
        ("wiktionary", "a.jsonl", ["null"], "line 1: .*no JSON object"),
        ("wiktionary", "a.jsonl", [entry("a", "b"), "null", "[1]"], "line [23]: .*no JSON object"),
        ("wiktionary", "a.jsonl", [{"title": "a", "text": "b"}], "no English Wiktionary entry.*kaikki"),
        ("wiktionary", "a.jsonl", [], "no English Wiktionary entry"),
        ("abstracts", "a.jsonl", [{"title": "a", "text": "b"}, '{"title": '], "line 2: not valid JSON"),
        ("abstracts", "a.jsonl", [{"text": "b"}], "no English abstract with a title"),
        ("abstracts", "a.jsonl", [entry("a", "b")], "Give --abstracts"),
        ("abstracts", "a.ttl", ["", f'<http://a.example/resource/A> {COMMENT} "cut'], "line 2: .*remove the"),
    ],
)
def test_a_damaged_dictionary_names_the_cause_and_the_remedy(json_lines, option, name, lines, message):
    with pytest.raises(KbuildError, match=f"{name}.*{message}"):
        definitions_of(using(**{option: json_lines(name, *lines)}), ["a"])


def test_wktwiki_is_a_cosine_of_pmi_and_1_for_related_entries(scored, json_lines):
    path = json_lines(
        "wiktionary.jsonl",
        entry("ale", "hop malt"),
        entry("whisky", "malt peat"),
        entry("bog", "peat moss moss moss moss moss moss moss", related=[{"word": "fens"}]),
    )
    score = scored("wktwiki", using(wiktionary=path), "ale, whisky, bog, fen")
    hop, malt = log((1 / 2) / (1 / 12)), log((1 / 2) / (2 / 12))
    assert score("ale", "whisky") == pytest.approx(malt**2 / np.hypot(hop, malt) / np.hypot(malt, malt))
    assert score("bog", "fen") == score("fen", "bog") == 1
    assert score("ale", "bog") == 0


@pytest.mark.parametrize(
    ("definition", "genus"),
    [
        ("A large, carnivorous fish that eats squid.", "fish"),
        ("Any of several species of fish found near squid.", "fish"),
        ("(zoology) A deep-sea fish eating squid.", "fish"),
        ("The zorb (a squid is its prey) is a kind of small fish with fins.", "fish"),
        ("Zorbs are squid eaten by fish.", "squid"),
        ("A fish which is eaten by squid.", "fish"),
        ("Zorb refers to a fish market.", None),
        ("Found in fish. A squid is its prey.", None),
    ],
)
def test_genus(scored, definition, genus):
    score = scored("definition_tfidf", using({"zorb": definition}), "zorb, fish, squid")
    assert [term for term in ("fish", "squid") if score("zorb", term, "genus_ab")] == [genus] * bool(genus)
    assert score("fish", "zorb", "mentions_ba") > 0.5 > score("fish", "zorb", "mentions_ab")


@pytest.mark.parametrize(
    ("record", "feature"),
    [
        (entry("zorb", "Synonym of glass ball."), "dictionary_synonym"),
        (entry("zorb", "Alternative spelling of glass-ball"), "dictionary_synonym"),
        (entry("zorb", "Abbreviation of glass balls (“toys”)."), "dictionary_synonym"),
        (entry("zorb", "A toy; a glass ball."), "dictionary_synonym"),
        (entry("zorb", "A toy.", synonyms=[{"word": "glass ball"}]), "dictionary_synonym"),
        (entry("zorb", "A toy.", antonyms=[{"word": "glass ball"}]), "dictionary_antonym"),
        (entry("zorb", "The opposite of a glass ball."), "dictionary_antonym"),
        (entry("zorb", "A toy.", hypernyms=[{"word": "glass ball"}]), "genus_ab"),
    ],
)
def test_stated_relations_are_features_and_candidates(scored, json_lines, tiny_wordnet, record, feature):
    resources = using(
        wiktionary=json_lines("a.jsonl", record, entry("zorby", "A toy zorb.")), wordnet=tiny_wordnet
    )
    terms = ["zorb", "glass", "glass ball", "zorby"]
    score = scored("definition_tfidf", resources, ", ".join(terms))
    assert score("zorb", "glass ball", feature) >= 0.5
    assert score("zorb", "glass", feature) == 0
    assert 2 in MEASURES["definition_tfidf"].fit(resources, terms).nearest(np.zeros(1, np.int32), 2)[1]


def test_an_abstracts_other_names_are_synonyms(scored, json_lines):
    text = "Zorbitol (ZBT) (SAP) (French: zorbe), also known as zorbic acid, is a sugar known as food."
    resources = using(abstracts=json_lines("a.jsonl", {"title": "Zorbitol", "text": text}))
    terms = ["ZBT", "zorbic acid", "acid", "sugar", "food", "sap", "French"]
    score = scored("definition_tfidf", resources, ", ".join(["zorbitol", *terms]))
    assert [term for term in terms if score(term, "zorbitol", "dictionary_synonym")] == terms[:2]


def test_an_undefined_term_takes_the_definitions_of_its_phrases(scored, json_lines, tiny_wordnet):
    path = json_lines(
        "a.jsonl", entry("red dwarf", "A cool sun."), entry("dwarf", "A gnome."), entry("sol", "A sun.")
    )
    score = scored(
        "definition_tfidf", using(wiktionary=path, wordnet=tiny_wordnet), "Flaring red dwarfs, sol"
    )
    assert score("Flaring red dwarfs", "sol") > 0.2
