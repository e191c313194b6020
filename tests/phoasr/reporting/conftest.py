import pytest

from support.browser import chromium_page
from support.source_builds import SILENT, build_sources

MARKUP = "</script><script>window.hacked=1</script><img/src=x/onerror=window.hacked=1><!--"
WORDS = [{"word": word, "start": 0.1 + 0.6 * n, "end": 0.6 + 0.6 * n} for n, word in enumerate(["Xin", "chào", "bạn."])]
LAN = {"speaker": "Lan", "gender": "female", "region": "north", "split": "train"}
NAM = {"speaker": "Nam", "gender": "male", "region": "south", "split": "train", "recording": "talk"}


@pytest.fixture(scope="session")
def sources():
    return {
        "calls": [
            LAN | {"text": "Xin chào bạn.", "words": WORDS},
            LAN | {"text": "Tôi đi học."},
            NAM | {"text": "Trời đẹp quá."},
            NAM | SILENT,
            {"audio": "gone.wav"},
        ],
        "web": [
            {"id": MARKUP, "speaker": MARKUP, "text": f"Xin chào {MARKUP}", "split": "train"},
            {"rejected": "source: voted down"},
        ],
    }


@pytest.fixture(scope="session")
def build(tmp_path_factory, sources):
    return build_sources(tmp_path_factory.mktemp("sources"), sources, seconds=2)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium_page(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def page(browser):
    yield browser
    assert not browser.problems()
