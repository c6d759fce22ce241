"""A wordnet in WN-LMF 1.4: a synset for each concept. Parts of speech are `u`, unknown."""

import re
from collections import defaultdict
from dataclasses import replace

from lxml import etree

from kbuild.export.base import Export, Format
from kbuild.export.concepts import scheme_of
from kbuild.export.xml_text import xml_fault
from kbuild.model.relation_types import CONFIDENT, INVERSE
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.wording import counted
from kbuild.thesaurus.identifiers import digest
from kbuild.thesaurus.scheme import Scheme

SCHEMAS = "https://globalwordnet.github.io/schemas"
DC = f"{SCHEMAS}/dc/"
# The other types have the same name in the format's closed list.
RELATIONS = {"related": {"relType": "also"}, "cohyponym": {"relType": "other", f"{{{DC}}}type": "cohyponym"}}


def write(export: Export, title: str | None = None, email: str = "", license: str = "") -> str:
    title = title or export.source.stem
    if fault := xml_fault(title + email + license):
        raise KbuildError(f"{fault}; take it out of --title, --email or --license")
    if not (email and license):
        export.result.notes.append("Before you publish the wordnet, give it an --email and a --license.")
    lexicon = "-".join(["kb", *re.findall("[a-z0-9]+", title.lower())])
    export.selection = replace(export.selection, for_a_wordnet=True)
    scheme, imported = scheme_of(export), export.rulings.given.imported
    terms = export.held((term for terms in scheme.labels.values() for term in terms), xml_fault)
    synsets = {
        concept: f"{lexicon}-{digest(concept) if ':' in concept else concept}-u"
        for concept in sorted(scheme.labels)
    }
    if not terms:
        raise KbuildError("a wordnet needs at least one term; build the knowledge base with --terms")

    senses = defaultdict(list)
    for concept, synset in synsets.items():
        for term in terms.intersection(scheme.labels[concept]):
            senses[term].append(synset)
    resource = etree.Element("LexicalResource", nsmap={"dc": DC})
    about = {"label": title, "language": "en", "email": email, "license": license, "version": "1"}
    root = etree.SubElement(resource, "Lexicon", {"id": lexicon, **about})
    for term, term_synsets in sorted(senses.items()):
        entry = etree.SubElement(root, "LexicalEntry", id=f"{lexicon}-{digest(term)}")
        etree.SubElement(entry, "Lemma", writtenForm=term, partOfSpeech="u")
        for synset in term_synsets:
            etree.SubElement(entry, "Sense", id=entry.get("id") + synset.removeprefix(lexicon), synset=synset)
    definitions, relations = export.held(scheme.definitions.values(), xml_fault), _relations(scheme, synsets)
    for concept, synset in synsets.items():
        origin = {f"{{{DC}}}source": concept} if concept in imported else {}
        element = etree.SubElement(root, "Synset", {"id": synset, "ili": "", "partOfSpeech": "u", **origin})
        if scheme.definitions.get(concept) in definitions:
            etree.SubElement(element, "Definition").text = scheme.definitions[concept]
        for attributes in sorted(relations[concept], key=lambda each: list(each.values())):
            etree.SubElement(element, "SynsetRelation", attributes)
    doctype = f'<!DOCTYPE LexicalResource SYSTEM "{SCHEMAS}/WN-LMF-1.4.dtd">'
    export.draft(export.path).write_bytes(
        etree.tostring(resource, encoding="UTF-8", xml_declaration=True, doctype=doctype, pretty_print=True)
    )
    return f"{counted(len(senses), 'term')} in {counted(len(synsets), 'synset')}"


def _relations(scheme: Scheme, synsets: dict[str, str]) -> dict[str, list[dict[str, str]]]:
    relations = defaultdict(list)
    for a, b, kind, confidence, _ in scheme.links:
        if a in synsets and b in synsets:
            score = {} if confidence is None else {"confidenceScore": f"{confidence:.3f}"}
            for source, target, target_is in ((a, b, kind), (b, a, INVERSE[kind])):
                relation = RELATIONS.get(target_is, {"relType": target_is})
                relations[source].append({"target": synsets[target], **relation, **score})
    return relations


FORMAT = Format(write, min_confidence=CONFIDENT)
