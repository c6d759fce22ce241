"""Vocabularies of variant spellings, among words that only look alike and numbered siblings."""

import re
from collections import defaultdict
from functools import cache

import numpy as np

from kbuild.languages.stop_words import LINKS, STOP_WORDS
from kbuild.languages.units import UNITS
from training.data import DATA, Vocabulary, gold, read_lines

_VARIANT = re.compile(
    r"^(?:misspelling|clipping|(?:alternative|nonstandard|US|UK|British|American)[\w ]* spelling"
    r"|alternative form) of (?P<term>[a-z][a-z -]+)\.*$",
    re.IGNORECASE,
)
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SERIES = ("type {}", "{} mm", "size {}", "model {}", "level {}", "version {}", "{} pack", "class {}")
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


def misspelt(term: str, random: np.random.Generator) -> str:
    """With one slip in its longest word: a letter lost, doubled, swapped or mistaken."""
    word = max(term.split(), key=len)
    at = int(random.integers(2, len(word) - 1))
    letter, alike = word[at], next((row for row in ("aeiou", *_KEYBOARD) if word[at] in row), word[at])
    slips = ("", letter * 2, random.choice(list(alike)), random.choice(list(alike)))
    changed = [word[:at] + slip + word[at + 1 :] for slip in slips]
    changed.append(word[:at] + word[at + 1] + letter + word[at + 2 :])
    return term.replace(word, random.choice(changed), 1)


def reworded(term: str, random: np.random.Generator) -> str:
    """With other spacing or word order, or clipped."""
    *front, last = term.split()
    forms = ["".join([*front, last]), "-".join([*front, last]), *[f"{last}, {' '.join(front)}"] * 2]
    forms.append("".join(word[: random.integers(2, 5)] for word in (*front, last)))
    return str(random.choice(forms))


def measured(thing: str, random: np.random.Generator) -> list[list[str]]:
    """A series of sizes, some of which are written in two ways."""
    spellings = defaultdict(list)
    for spelling, unit in UNITS.items():
        spellings[unit].append(spelling)
    units = random.choice(list(spellings), 2)
    sizes = random.choice(
        [1, 1.5, 2, 3, 5, 8, 10, 12, 15, 16, 20, 24, 30, 32, 36, 50, 64, 100, 120], 4, replace=False
    )
    return [
        [
            f"{size:g}{random.choice([' ', ' ', '', '-'])}{spelling} {thing}".strip()
            for spelling in random.choice(spellings[units[random.integers(4) // 3]], 2)
        ]
        for size in sizes
    ]


def numbered(thing: str, random: np.random.Generator) -> list[list[str]]:
    series = f"{thing} {random.choice(['{}', '{}', *_SERIES])}"
    numbers = random.choice(range(1, 10), 3, replace=False)
    if random.random() < 0.4:
        marks = [f"{numbers[0]}{letter}" for letter in random.choice(list("ABCDXYpq"), 3, replace=False)]
        return [[series.format(mark), *[f"{mark} {thing}"] * (random.random() < 0.3)] for mark in marks]
    return [
        [series.format(number), *[series.format(_ROMAN[number])] * (random.random() < 0.2)]
        for number in numbers
    ]


def qualified(thing: str, random: np.random.Generator) -> list[list[str]]:
    """Terms that only a function word tells apart. Most measures pass over it."""
    *front, last = thing.split()
    words = random.choice(
        sorted(word for word in STOP_WORDS - LINKS if word.isalpha() and len(word) <= 5), 3, replace=False
    )
    if front and random.random() < 0.5:
        return [[f"{' '.join(front)}-{word} {last}"] for word in words[:2]]
    return [[f"{word.capitalize()} {thing}"] for word in words]


def invented(terms: list[str], random: np.random.Generator) -> list[list[str]]:
    """The labels of concepts that are made from these terms. Most terms stay as they are."""
    concepts, taken = [], set(terms)
    for term in terms:
        chance, labels = random.random(), [term]
        if chance < 0.25 and max(map(len, term.split())) > 5:
            labels.append(misspelt(term, random))
        elif chance < 0.55 and " " in term:
            labels.append(reworded(term, random))
        elif 0.82 < chance <= 0.88:
            concepts += qualified(term, random)
        elif chance > 0.88:
            concepts += measured(term * (chance > 0.9), random) if chance < 0.93 else numbered(term, random)
        concepts.append([term, *(label for label in labels[1:] if label not in taken)])
    return concepts


def listed_variants(count: int, random: np.random.Generator) -> list[list[str]]:
    """Wiktionary's other spellings and clippings, each beside a headword that is near it in the alphabet."""
    glosses = defaultdict(list)
    for entry in _entries():
        glosses[entry["word"]] += [gloss for sense in entry["senses"] for gloss in sense.get("glosses", ())]
    variants = {
        word: found["term"]
        for word, texts in glosses.items()
        if texts and (found := _VARIANT.match(texts[0]))
    }
    plain = sorted(
        word
        for word, texts in glosses.items()
        if len(texts) > 1 and not any(" of " in text[:40] for text in texts[:1])
    )
    usable = [
        word for word, term in variants.items() if len(glosses.get(term, ())) > 0 and term not in variants
    ]
    concepts = defaultdict(list)
    # Slips and clippings are the rarer kinds there, and the ones that searches meet.
    chances = np.array([6 if re.match("(?i)missp|clip", glosses[word][0]) else 1 for word in usable])
    for word in random.choice(usable, count, replace=False, p=chances / chances.sum()).tolist():
        concepts[variants[word]].append(word)
    near = np.searchsorted(plain, list(concepts)) + 2
    return [[term, *others] for term, others in concepts.items()] + [
        [plain[at]] for at in np.unique(near[near < len(plain)]) if plain[at] not in concepts
    ]


def everyday_terms(random: np.random.Generator) -> list[str]:
    """BLESS's things, and some of Wiktionary's nouns of two words."""
    phrases = sorted(
        {
            entry["word"]
            for entry in _entries()
            if entry["pos"] == "noun" and re.fullmatch(r"[a-z]{3,} [a-z]{3,}", entry["word"])
        }
    )
    bless = gold("relations/bless")
    things = sorted(
        {word for word, label in zip(bless.term_b, bless.labels, strict=True) if label == "coord"}
    )
    return [*things, *random.choice(phrases, min(300, len(phrases)), replace=False).tolist()]


def varied_vocabulary(base: Vocabulary | None) -> Vocabulary:
    """Variants of a vocabulary's preferred labels, or else of everyday terms, among some of Wiktionary's."""
    random = np.random.default_rng(len(base.terms) if base else 0)
    listed = listed_variants(200 if base else 700, random)
    concepts = [*listed, *invented(base.terms if base else everyday_terms(random), random)]
    return Vocabulary({str(number): labels for number, labels in enumerate(concepts)}, {}, {}, {})


@cache
def _entries() -> list[dict]:
    return read_lines(DATA / "dictionaries" / "wiktionary.jsonl.zst")
