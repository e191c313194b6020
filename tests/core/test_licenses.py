import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.licenses import card_license, license_id, may_redistribute, strictest, terms

FREEST_FIRST = [
    "cc0-1.0",
    "apache-2.0",
    "cc-by-sa-3.0",
    "cc-by-nc-4.0",
    "cc-by-nc-sa-4.0",
    "cc-by-nc-nd-4.0",
    "x",
    None,
]


@pytest.mark.parametrize(
    ("written", "spelled"),
    [("CC BY-SA 4.0", "cc-by-sa-4.0"), (" CC0 ", "cc0-1.0"), ("Apache 2.0", "apache-2.0"), ("Unknown", None)],
)
def test_spellings(written, spelled):
    assert license_id(written) == spelled


def test_only_licences_known_to_allow_it_may_be_redistributed():
    assert all(map(may_redistribute, ["CC BY 4.0", "cc-by-nc-sa-4.0", "mit", "public domain", "bsd-3-clause-clear"]))
    assert not any(map(may_redistribute, ["cc-by-nd-4.0", "CC BY-NC-ND 4.0", "other", "mit-or-not", "", None]))


@given(st.lists(st.sampled_from(FREEST_FIRST), min_size=1))
def test_the_strictest_allows_no_more_than_any_other(licenses):
    assert strictest(licenses) == max(licenses, key=FREEST_FIRST.index)
    assert all(terms(strictest(licenses)) >= terms(license) for license in licenses)


def test_a_card_names_only_licences_that_the_hub_lists():
    assert [card_license(name) for name in ("CC BY 4.0", "FPT Public License", None)] == [
        "cc-by-4.0",
        "other",
        "unknown",
    ]
