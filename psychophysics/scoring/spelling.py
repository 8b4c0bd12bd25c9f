"""Compute variant and phonetic keys, which are equal for two spellings of a normalised word."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

DOUBLED_LETTER = re.compile(r"([^\W\d])\1+")


class Substitutions:
    """Replace each pattern's matches in one pass. At one index, the first pattern wins."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._pattern = re.compile("|".join(f"({pattern})" for pattern in replacements))
        self._replacements = ["", *replacements.values()]

    def apply(self, word: str) -> str:
        return self._pattern.sub(lambda match: self._replacements[match.lastindex or 0], word)


@dataclass(frozen=True)
class Orthography:
    """Spelling rules: `variants` for correct spellings, and `phonetic_rules` for misspellings."""

    variants: Substitutions | None = None
    phonetic_rules: Substitutions | None = None
    variant_words: Mapping[str, str] = field(default_factory=dict)

    def get_variant_key(self, word: str) -> str:
        stem = word if word in self.variant_words else word.removesuffix("s")
        if stem in self.variant_words:
            word = self.variant_words[stem] + word.removeprefix(stem)
        return self.variants.apply(word) if self.variants else word

    def get_phonetic_key(self, word: str) -> str:
        return (
            DOUBLED_LETTER.sub(r"\1", self.phonetic_rules.apply(word))
            if self.phonetic_rules
            else word
        )


ENGLISH = Orthography(
    variant_words={
        **{"aeroplane": "airplane", "armour": "armor", "axe": "ax", "barbeque": "barbecue"},
        **{"cheque": "check", "chilli": "chili", "disc": "disk", "doughnut": "donut"},
        **{"grey": "gray", "hairdrier": "hairdryer", "harbour": "harbor", "mould": "mold"},
        **{"jewellery": "jewelry", "moustache": "mustache", "omelette": "omelet"},
        **{"plough": "plow", "pyjamas": "pajamas", "racquet": "racket", "racoon": "raccoon"},
        **{"theatre": "theater", "tyre": "tire", "whisky": "whiskey", "yoghurt": "yogurt"},
    },
    phonetic_rules=Substitutions(
        {
            **{"^kn": "n", "^wr": "r", "^rh": "r", "^wh": "w", "igh": "i", "ph": "f"},
            **{"t?ch": "C", "s?c(?=[eiy])": "s", "ck|c|q": "k", "x": "ks", "z": "s"},
            **{"d?g(?=[eiy])": "j", "(?:ee|ea|ie|ey|y)(?:s$)?": "i", "oo": "u", "oa": "o"},
            # A final `e` is silent, and a plural sounds like its singular.
            **{"(?:le|el|al)s?$": "l", "[ao]rs?$": "er", "(?:es?|s)$": ""},
        }
    ),
)
GERMAN = Orthography(
    variant_words={
        **{"broccoli": "brokkoli", "cousine": "kusine", "friseur": "frisoer", "schi": "ski"},
        **{"ketchup": "ketschup", "mayonnaise": "majonaese", "portemonnaie": "portmonee"},
        **{"sauce": "sosse", "gemse": "gaemse", "stengel": "staengel", "kaenguruh": "kaenguru"},
        **{"spaghetti": "spagetti", "panther": "panter", "thunfisch": "tunfisch"},
        **{"joghurt": "jogurt", "yoghurt": "jogurt", "circus": "zirkus", "cabrio": "kabrio"},
    },
    variants=Substitutions({"ph(?!ase|$)": "f", "^y(?=[aou])": "j"}),
    phonetic_rules=Substitutions(
        {
            **{"ph|v": "f", "sch|sh": "S", "chs|x": "ks", "ch": "C", "ck|c": "k", "qu": "kw"},
            **{"t?z|ts": "z", "th|dt|d$": "t", "aeu": "eu", "ae": "e", "[ae][iy]": "ei"},
            **{"^y": "j", "ieh?|y": "i", "(?<=[aeiou])h": "", "b$": "p", "g$": "k"},
        }
    ),
)
