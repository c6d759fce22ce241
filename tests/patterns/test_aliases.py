import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbuild.measures.aliases import Aliases


def rows_of(resources, terms):
    return Aliases().fit(resources, terms).evidence(pa.array(terms))["alias"].to_pylist()


def aliases(resources, terms):
    """'a = b (kind)', with a the earlier of the terms."""
    terms = terms.split(", ")
    rows = [
        row for row in rows_of(resources, terms) if terms.index(row["term_a"]) < terms.index(row["term_b"])
    ]
    return {f"{row['term_a']} = {row['term_b']} ({row['kind']})" for row in rows}


@pytest.mark.parametrize(
    "text",
    [
        "Gout, also called podagra, hurts.",
        'Gout (also known as "podagra") hurts.',
        "Doctors treat gout, which is sometimes referred to as podagra.",
        "Gout (Latin: gutta; formerly called podagra) hurts.",
        "Beer is a risk for gout (also called podagra).",
        "Gout may also be called podagra.",
        "Gout, or simply podagra, is a disease.",
        "Gout, short for podagra, hurts.",
        "Podagra is another name for gout.",
        "Gout is a disease of the joints. It hurts. It is also called podagra.",
        "In medicine, gout is an illness of the joints. This illness is also known as podagra.",
        "Gout is painful. Other names for this ailment include podagra.",
        "Gout is a disease that hurts, and is often called podagra.",
        "Gout is a disease also called podagra.",
        "Gout is a disease. Other names include podagra.",
    ],
)
def test_ways_to_state_an_alias(reading, text):
    terms = "gout, podagra, disease, illness, joint, gutta, medicine, doctor"
    assert aliases(reading(text), terms) == {"gout = podagra (stated)"}


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        (
            "A bruise, also called a contusion or an ecchymosis, causes pain and swelling.",
            "bruise, contusion, ecchymosis, pain, swelling",
            {
                "bruise = contusion (stated)",
                "bruise = ecchymosis (stated)",
                "contusion = ecchymosis (shared)",
            },
        ),
        ("A screenplay or script is a text.", "screenplay, script, text", {"screenplay = script (or)"}),
        ("Such a flash is called a meteor or bolide.", "flash, meteor, bolide", {"meteor = bolide (or)"}),
        (
            "They have myopia (nearsightedness).",
            "myopia, nearsightedness",
            {"myopia = nearsightedness (parenthesis)"},
        ),
        (
            "Severe chronic kidney disease (CKD; also called renal failure) is rare.",
            "chronic kidney disease, kidney disease, disease, CKD, renal failure",
            {"chronic kidney disease = CKD (acronym)"},
        ),
        (
            "She has systemic sclerosis (SS).",
            "systemic sclerosis, sclerosis, SS",
            {"systemic sclerosis = SS (acronym)"},
        ),
        (
            "We made monoclonal antibodies (mAbs).",
            "monoclonal antibody, mAb",
            {"monoclonal antibody = mAb (acronym)", "monoclonal antibody = mAb (parenthesis)"},
        ),
        ("They got tuberculosis (TB).", "tuberculosis, tb", {"tuberculosis = tb (acronym)"}),
        (
            "We saw AGNs (active galactic nuclei).",
            "AGN, active galactic nucleus",
            {"AGN = active galactic nucleus (acronym)"},
        ),
        # The phrase that they share is no term, and is in two sentences.
        (
            "Lyme disease is also called alpha fever. Lyme disease (also known as beta fever) is rare.",
            "alpha fever, beta fever",
            {"alpha fever = beta fever (shared)"},
        ),
    ],
)
def test_kinds(reading, text, terms, expected):
    assert aliases(reading(text), terms) == expected


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("High blood pressure, also called hypertension, kills.", "blood pressure, pressure, hypertension"),
        ("Hypertension is also called high blood pressure.", "hypertension, blood pressure, high"),
        ("They lose fat under the skin (subcutaneous fat).", "skin, subcutaneous fat"),
        ("Dementia with Lewy bodies, also called DLB, is rare.", "dementia, Lewy body, DLB"),
        ("Take agonists/antagonists (also called modulators).", "antagonist, modulator"),
        ('The east side (also known as the "cold" side) is open.', "east side, cold"),
        ("It makes a protein known as perlecan.", "protein, perlecan"),
        ("This relationship, also called inertia, holds.", "relationship, inertia"),
        ("People who use radio are often called hams.", "radio, ham"),
        ("Stars are hot. This process is also called fusion.", "star, fusion, process"),
        ("Gout is a disease. Doctors use a drug. It is also called colchicine.", "gout, doctor, colchicine"),
        ("They mine metals (tin, lead).", "metal, tin, lead"),
        ("They met the broadcaster (NBC).", "broadcaster, NBC"),
        ("Type 1 is also called alpha fever. Type 1 is also called beta pox.", "alpha fever, beta pox"),
        ("Green stands for hope.", "green, hope"),
        ("Buy a cat or a dog.", "cat, dog"),
        ("We use computed axial tomography (CAT). A cat is no other cat.", "computed axial tomography, cat"),
        ("The band, also called Hole, dug a hole and a hole.", "band, hole"),
    ],
)
def test_what_is_no_alias(reading, text, terms):
    assert aliases(reading(text), terms) == set()


def test_a_pronoun_does_not_reach_into_another_document(reading):
    assert aliases(reading("Gout is a disease.", "It is also called flu."), "gout, flu") == set()


def test_a_titles_parenthesis_is_no_alias(reading):
    assert aliases(reading("It is hot.", title="Mercury (planet)"), "Mercury, planet") == set()


def test_score_features_and_evidence_add_up_corpus_and_abstracts(reading, tmp_path):
    abstracts = tmp_path / "abstracts.jsonl"
    abstracts.write_text(json.dumps({"title": "Gout", "text": "Gout, also called podagra, hurts."}) + "\n")
    text = "Old men get gout (podagra). Their gout is sometimes also called podagra."
    resources, terms = reading(text, abstracts=abstracts), ["gout", "podagra", "man"]
    scorer, a, b = Aliases().fit(resources, terms), np.array([1, 1]), np.array([0, 2])
    assert scorer.pairs(a, b) == pytest.approx([(2 + 0.25) / (2 + 0.25 + 0.5), 0])
    counts = {name: round(float(np.expm1(values[0]))) for name, values in scorer.pair_features(a, b).items()}
    assert counts == {"stated": 2, "or": 0, "parenthesis": 1, "acronym": 0, "shared": 0}
    stated = [row for row in rows_of(resources, terms) if row["kind"] == "stated"]
    assert [(row["term_a"], row["count"], row["sentence"], row["document"]) for row in stated] == [
        (term, 2, "Gout, also called podagra, hurts.", "Gout") for term in ("gout", "podagra")
    ]


NAMES = ["gout", "flu", "bird flu", "BF"]
PIECES = [*NAMES, "also called", "It is also called", "This", "or", "and", "of", "is a", *'",().\n']


@settings(max_examples=10)
@given(st.lists(st.sampled_from(PIECES), min_size=40, max_size=200))
def test_a_pair_does_not_depend_on_other_terms(reading, pieces):
    resources, pair = reading(" ".join([*pieces, "gout"])), (np.array([0]), np.array([1]))
    alone, among = (Aliases().fit(resources, terms) for terms in (NAMES[:2], NAMES))
    assert alone.pairs(*pair) == among.pairs(*pair[::-1])
