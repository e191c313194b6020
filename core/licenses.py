"""What a licence allows, as far as publishing processed speech is concerned."""

import re
from collections.abc import Iterable
from enum import IntEnum


class Terms(IntEnum):
    """From the freest to the strictest."""

    PUBLIC_DOMAIN = 0
    ATTRIBUTION = 1
    SHARE_ALIKE = 2
    NON_COMMERCIAL = 3
    NON_COMMERCIAL_SHARE_ALIKE = 4
    NO_DERIVATIVES = 5
    NON_COMMERCIAL_NO_DERIVATIVES = 6
    UNKNOWN = 7


_VERSION = r"(-\d\.\d)?"
_TERMS = {
    r"cc0-1\.0|pddl|unlicense|public-domain": Terms.PUBLIC_DOMAIN,
    rf"(cc-by|mit|isc|apache|bsd(-\d-clause(-clear)?)?|odc-by|cdla-permissive){_VERSION}": Terms.ATTRIBUTION,
    rf"(cc-by-sa|odbl|cdla-sharing|[al]?gpl|mpl|gfdl){_VERSION}": Terms.SHARE_ALIKE,
    rf"cc-by-nc{_VERSION}": Terms.NON_COMMERCIAL,
    rf"cc-by-nc-sa{_VERSION}": Terms.NON_COMMERCIAL_SHARE_ALIKE,
    rf"cc-by-nd{_VERSION}": Terms.NO_DERIVATIVES,
    rf"cc-by-nc-nd{_VERSION}": Terms.NON_COMMERCIAL_NO_DERIVATIVES,
}
_ALIASES = {"cc0": "cc0-1.0", "cc-0": "cc0-1.0", "apache-2": "apache-2.0", "unknown": None, "": None}


def license_id(name: str | None) -> str | None:
    """A licence in the Hub's spelling: `CC BY-SA 4.0` becomes `cc-by-sa-4.0`. None if it is not known."""
    spelled = re.sub(r"[\s_-]+", "-", (name or "").strip().lower())
    return _ALIASES.get(spelled, spelled)


def terms(license: str | None) -> Terms:
    """A licence's terms. Those of a custom licence are unknown."""
    spelled = license_id(license) or ""
    return next((terms for pattern, terms in _TERMS.items() if re.fullmatch(pattern, spelled)), Terms.UNKNOWN)


def may_redistribute(license: str | None) -> bool:
    """Whether a processed copy is known to be allowed in public."""
    return terms(license) < Terms.NO_DERIVATIVES


def strictest(licenses: Iterable[str | None]) -> str | None:
    """The licence that allows least. None if any is missing."""
    spelled = {license_id(license) for license in licenses}
    return max(spelled, key=lambda license: (terms(license), license is None, license), default=None)


def card_license(license: str | None) -> str:
    """What a card's `license` field can say, since the Hub refuses names that it does not list."""
    spelled = license_id(license)
    return "unknown" if spelled is None else spelled if spelled in _ON_THE_HUB else "other"


_ON_THE_HUB = frozenset(
    """agpl-3.0 apache-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0
    cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0
    cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0
    cdla-sharing-1.0 gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 mit mpl-2.0 odbl odc-by pddl
    unlicense""".split()  # noqa: SIM905
)
