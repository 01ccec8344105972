"""The names that Sequelize derives. Its inflections are Rails', with more words that have no plural."""

import re

from unwind_analysis.frameworks.rails.inflections import Inflections

_UNCOUNTABLE = """
accommodation adulthood advertising advice aggression aid air aircraft alcohol anger applause arithmetic
assistance athletics bacon baggage beef biology blood botany bread butter carbon cardboard cash chalk chaos
chess crossroads countryside dancing deer dignity dirt dust economics education electricity engineering
enjoyment envy equipment ethics evidence evolution fame fiction flour flu food fuel fun furniture gallows
garbage garlic genetics gold golf gossip gratitude grief guilt gymnastics happiness hardware harm hate
hatred health heat help homework honesty honey hospitality housework humour hunger hydrogen ice importance
inflation information innocence iron irony jam jewelry judo karate knowledge lack laughter lava leather
leisure lightning linguine linguini linguistics literature litter livestock logic loneliness luck luggage
macaroni machinery magic management mankind marble mathematics mayonnaise measles methane milk minus money
mud music mumps nature news nitrogen nonsense nurture nutrition obedience obesity oxygen pasta patience
physics poetry pollution poverty pride psychology publicity punctuation quartz racism relaxation reliability
research respect revenge rice rubbish rum safety scenery seafood seaside series shame sheep shopping sleep
smoke smoking snow soap software soil spaghetti species steam stuff stupidity sunshine symmetry tennis
thirst thunder timber traffic transportation trust underwear unemployment unity validity veal vegetation
vegetarianism vengeance violence vitality warmth wealth weather welfare wheat wildlife wisdom yoga zinc
zoology
"""
_UNCHANGED = frozenset(_UNCOUNTABLE.split())
_REGULAR = re.compile(r"((?<=.)(?<!^wo)man|drive)$|(?:campus|canvas|virus|octopus|^bonus)$", re.IGNORECASE)
_RULES = Inflections()


def plural(name: str) -> str:
    if regular := _REGULAR.search(name):
        return name + ("s" if regular[1] else "es")
    return _inflected(name, is_plural=True)


def singular(name: str) -> str:
    return name if _REGULAR.search(name) else _inflected(name, is_plural=False)


def underscore(name: str) -> str:
    """Each capital starts a word, so `userID` gives `user_i_d`."""
    return re.sub(r"(?<!^)([A-Z])", r"_\1", name).lower()


def key_name(owner: str, key: str) -> str:
    return re.sub(r"[-_\s]+(.)?", lambda one: (one[1] or "").upper(), f"{owner}_{key}")


def _inflected(name: str, *, is_plural: bool) -> str:
    if name.lower() in _UNCHANGED:
        return name
    # With a sign before it, the name is not taken for one of Rails' own words without a plural.
    lower = f"_{name.lower()}"
    changed = (_RULES.pluralize(lower) if is_plural else _RULES.singularize(lower))[1:]
    kept = next((n for n in range(len(name), 0, -1) if changed.startswith(name[:n].lower())), 0)
    return name[:kept] + changed[kept:]
