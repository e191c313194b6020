import pytest

from support.browser import chromium_page
from support.noise_builds import build_sources

MARKUP = "</script><script>window.hacked=1</script><img/src=x/onerror=window.hacked=1><!--"
WORDS = [{"word": word, "start": 0.1 + 0.6 * n, "end": 0.6 + 0.6 * n} for n, word in enumerate(["Xin", "chào", "bạn."])]
LAN = {"speaker": "Lan", "gender": "female", "region": "north", "split": "train"}
NAM = {"speaker": "Nam", "gender": "male", "region": "south", "split": "train", "recording": "talk"}


@pytest.fixture(scope="session")
def sources():
    return {
        "calls": [
            LAN | {"text": "Xin chào bạn.", "words": WORDS, "seconds": 2},
            LAN | {"text": "Tôi đi học.", "seconds": 1},
            NAM | {"text": "Trời đẹp quá.", "seconds": 1},
            NAM | {"level": 0, "seconds": 3},
            {"audio": "gone.wav"},
        ],
        "web": [{"id": MARKUP, "speaker": MARKUP, "text": f"Xin chào {MARKUP}", "split": "train"}],
    }


@pytest.fixture(scope="session")
def build(tmp_path_factory, sources):
    return build_sources(tmp_path_factory.mktemp("sources"), sources)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium_page(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def page(browser):
    yield browser
    assert not browser.problems()
