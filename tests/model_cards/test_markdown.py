from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from phoasr.model_cards.markdown import code, code_block, escape, link

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = st.text("ab1ệ \n`*_[]()<>|\\~&#!$;:-=+", min_size=1).filter(str.strip)


def in_cell(markdown):
    tokens = PARSER.parse(f"| {markdown} | next |\n|---|---|\n")
    cell, following = (token for token in tokens if token.type == "inline")
    assert following.content == "next"
    return [(token.type, token.content) for token in cell.children]


@given(AWKWARD)
def test_any_text_stays_text_in_a_table(text):
    assert in_cell(escape(text)) == [("text", " ".join(text.split()))]


@given(AWKWARD.filter(lambda text: "\\|" not in text))
def test_any_text_stays_one_span_of_code(text):
    assert in_cell(code(text)) == [("code_inline", " ".join(text.split()))]


@given(AWKWARD)
def test_no_text_ends_a_block_of_code(text):
    assert [token.type for token in PARSER.parse(code_block(f"```\n{text}"))] == ["fence"]


def test_only_web_addresses_become_links():
    assert link("a", "https://example.org/a (b)") == "[a](https://example.org/a%20%28b%29)"
    assert link("a", "javascript:alert(1)") == link("a", None) == "a"
