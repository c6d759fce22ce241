"""A term's senses are weighed by the user's terms, text and definitions."""

import pytest

import kbuild
from kbuild.measures.descriptions import Source, describe
from kbuild.measures.resources import Resources
from kbuild.runtime.options import BuildOptions

SKY = """planet; dwarf planet; inner planet; planet orbit; satellite orbit; natural satellite; solar wind;
solar system; asteroid; asteroid belt; comet orbit; Saturn; rings of Saturn; Venus; Titan; Mercury"""
MYTHS = "Greek mythology; Norse mythology; Greek god; god of war; sea god; giant; Zeus; Gaea; Uranus; Titan"
QUERIES = "Each literal in the query is a string constant. The parser casts a literal to the column type. "


def likeliest_gloss(kb, term):
    query = (
        "SELECT gloss FROM term_sense JOIN synset USING (synset) WHERE term = ? ORDER BY share DESC LIMIT 1"
    )
    return kb.connection.execute(query, [term]).fetchall()[0][0]


def build(path, terms, **options):
    return kbuild.build(path / "kb.duckdb", terms=terms, measures="wordnet_walk,gloss_tfidf", **options)


@pytest.mark.parametrize(("terms", "word"), [(SKY, "satellites"), (MYTHS, "mythology")])
def test_the_other_terms_choose_a_sense(tmp_path, terms, word):
    with build(tmp_path, [term.strip() for term in terms.split(";")]) as kb:
        assert word in likeliest_gloss(kb, "Titan")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("The pitcher is an open vessel with a handle and a spout for pouring.", "vessel"),
        ("The pitcher throws the baseball to the batter on the team.", "baseball"),
    ],
)
def test_the_text_or_a_definition_chooses_a_sense(tmp_path, text, word):
    (tmp_path / "text.txt").write_text(f"{text} Nobody came to the meeting on Monday.\n" * 20)
    with build(tmp_path, ["pitcher", "table"], corpus=tmp_path / "text.txt") as kb:
        assert word in likeliest_gloss(kb, "pitcher")
    (tmp_path / "terms.tsv").write_text(f"term\tdefinition\npitcher\t{text}\ntable\t\n")
    with build(tmp_path, tmp_path / "terms.tsv", fresh=True) as kb:
        assert word in likeliest_gloss(kb, "pitcher")


def test_a_foreign_sense_does_not_describe_a_term(tmp_path):
    (tmp_path / "text.txt").write_text(QUERIES * 200)
    resources = Resources(BuildOptions.of(corpus=tmp_path / "text.txt"))
    resources.vocabulary = terms = ["literal", "query", "parser", "string constant", "column type"]
    texts, sources, _ = describe(resources, terms)
    assert sources[0] == Source.SENTENCE and texts[0] in QUERIES
    assert describe(Resources(BuildOptions()), ["literal"])[1][0] == Source.DEFINITION


def test_a_pair_scores_alike_on_demand_and_whatever_other_pairs_are_given(tmp_path):
    terms = [term.strip() for term in SKY.split(";")]
    with build(tmp_path, terms) as kb:
        on_demand, own = (kb.score("Mercury", other, "wordnet_walk") for other in ("Pluto", "Venus"))
    with build(tmp_path, terms, pairs=[("Mercury", "Pluto"), ("toxic metal", "heavy metal")]) as kb:
        assert kb.score("Mercury", "Pluto", "wordnet_walk") == pytest.approx(on_demand, abs=1e-5)
        assert kb.score("Mercury", "Venus", "wordnet_walk") == pytest.approx(own, abs=1e-5)
