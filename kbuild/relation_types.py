"""What one term can be to another."""

INVERSE = {
    "synonym": "synonym",
    "hypernym": "hyponym",
    "hyponym": "hypernym",
    "cohyponym": "cohyponym",
    "antonym": "antonym",
    "meronym": "holonym",
    "holonym": "meronym",
    "related": "related",
}
TYPES = tuple(INVERSE)

# From this confidence on, a type is exported by default, and a synonym or hypernym outlives the top-n cut.
CONFIDENT = 0.8
