"""URIs for new concepts, in the pattern of an imported thesaurus: numbers, UUIDs, hashes or labels."""

import hashlib
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from kbuild.sources.rdf import LOCAL, RULE
from kbuild.thesaurus.identifiers import digest

# A parent's pattern is followed if this share of the concepts have it. Rarer ones are borrowed concepts.
_OWN_SHARE = 0.1
_CODES = {
    "uuid": re.compile(r"(.*)([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"),
    "hash": re.compile(r"(.*?)((?=[a-f]*\d+[a-f])[0-9a-f]{8,})"),
    "number": re.compile(r"(.*?)(\d{1,18})", re.ASCII),
}


def _words(label: str) -> list[str]:
    return re.findall(r"\w+", label)


def _camel(label: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in _words(label))


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "lower-hyphens": lambda label: "-".join(_words(label)).lower(),
    "lower_underscores": lambda label: "_".join(_words(label)).lower(),
    "UpperCamel": _camel,
    "lowerCamel": lambda label: _camel(label)[:1].lower() + _camel(label)[1:],
    "Underscores": lambda label: "_".join(_words(label)),
    "Hyphens": lambda label: "-".join(_words(label)),
    "percent": lambda label: quote(label, safe=""),
    "plus": quote_plus,
}


class Pattern(NamedTuple):
    # All that comes before the part that differs, which is one of the codes or spellings, or else "other".
    stem: str
    kind: str


class Minter:
    def __init__(
        self, labels: Mapping[str, Sequence[str]], mentioned: Callable[[], Iterable[str]], base: str | None
    ):
        """`mentioned` gives all of the thesaurus's URIs, those of deprecated concepts too.

        Where the user has given a `base`, no URI is made outside it.
        """
        self._labels, self._read_mentioned, self._base = labels, mentioned, base
        self._numbers: dict[str, Iterator[int]] = {}

    def allows(self, identifier: str) -> bool:
        return not self._base or ":" not in identifier or identifier.startswith((self._base, LOCAL))

    def uris(self, label: str, parent: str | None, used: set[str]) -> Iterator[str]:
        """Endless, unless the thesaurus has no URIs to go by."""
        if not self._endings:
            return
        common = (
            [each for each in self._patterns(parent) if self._share(each) >= _OWN_SHARE] if parent else []
        )
        pattern = max(common or self._endings, key=self._share)
        if self._share(pattern) < _OWN_SHARE:
            pattern = Pattern(self._namespace, "other")
        for attempt in count() if self.allows(pattern.stem) else ():
            if (uri := pattern.stem + self._ending(pattern, label, attempt, used)) not in self._mentioned:
                yield uri

    def _ending(self, pattern: Pattern, label: str, attempt: int, used: set[str]) -> str:
        seed = label + "\n" * attempt
        if pattern.kind == "uuid":
            return str(uuid.uuid5(uuid.NAMESPACE_URL, pattern.stem + seed))
        if pattern.kind == "hash":
            [(length, _)] = Counter(map(len, self._endings[pattern])).most_common(1)
            return hashlib.sha512(seed.encode()).hexdigest()[:length]
        if pattern.kind == "number":
            if pattern.stem not in self._numbers:
                endings = (
                    uri.removeprefix(pattern.stem)
                    for uri in (*self._mentioned, *used)
                    if uri.startswith(pattern.stem)
                )
                self._numbers[pattern.stem] = count(
                    1 + max(int(each) for each in endings if re.fullmatch(r"[0-9]{1,18}", each))
                )
            return str(next(self._numbers[pattern.stem])).zfill(min(map(len, self._endings[pattern])))
        if pattern.kind in _SPELLINGS and _words(label):
            # An IRI may hold letters of any script, but not all that a label's words do.
            return quote(_SPELLINGS[pattern.kind](f"{label} {attempt + 1}" if attempt else label), safe="%+")
        return digest(seed)

    def _share(self, pattern: Pattern) -> float:
        return len(self._endings.get(pattern, ())) / len(self._labels)

    def _patterns(self, uri: str) -> dict[Pattern, str]:
        """Each that the URI follows, with its ending."""
        if uri not in self._labels or ":" not in uri or uri.startswith(("_:", RULE)):
            return {}
        namespace = _namespace_of(uri)
        name, label = uri.removeprefix(namespace), self._labels[uri][0]
        if spelled := [kind for kind, spell in _SPELLINGS.items() if spell(label) == name]:
            return dict.fromkeys((Pattern(namespace, kind) for kind in spelled), name)
        for kind, code in _CODES.items():
            if found := code.fullmatch(name):
                return {Pattern(namespace + found[1], kind): found[2]}
        return {Pattern(namespace, "other"): name}

    @cached_property
    def _endings(self) -> dict[Pattern, list[str]]:
        endings = defaultdict(list)
        for uri in self._labels:
            for pattern, ending in self._patterns(uri).items():
                endings[pattern].append(ending)
        return dict(endings)

    @cached_property
    def _namespace(self) -> str:
        return Counter(_namespace_of(uri) for uri in self._labels if self._patterns(uri)).most_common(1)[0][0]

    @cached_property
    def _mentioned(self) -> set[str]:
        return set(self._read_mentioned())


def _namespace_of(uri: str) -> str:
    return LOCAL if uri.startswith(LOCAL) else uri[: max(map(uri.rfind, "/#:")) + 1]
