import json
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from phoasr import PhoasrError, download, open_source
from phoasr.cli import main
from phoasr.dataset_builders.downloading.addresses import addresses
from phoasr.dataset_builders.downloading.tracks import Unsuitable, choose_track, is_live

pytest.importorskip("yt_dlp")


@pytest.fixture
def site(tmp_path):
    """Pages with one captioned video each, and a feed that lists them."""
    root, requests = tmp_path / "site", []
    root.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append((self.path, time.monotonic()))

        def log_error(self, *_):
            pass

    def page(name, *languages, has_audio=True):
        (root / name).mkdir()
        if has_audio:
            soundfile.write(root / name / "talk.mp3", np.random.default_rng(0).normal(0, 0.1, 16_000), 16_000)
        for language in languages:
            (root / name / f"{language}.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:01.000\n{name} {language}\n")
        tracks = "".join(f'<track kind="subtitles" srclang="{tag}" src="{tag}.vtt">' for tag in languages)
        (root / name / "watch.html").write_text(f'<title>{name}</title><video src="talk.mp3">{tracks}</video>')
        return f"{url}/{name}/watch.html"

    def feed(*links):
        items = "".join(f"<item><title>video</title><link>{link}</link></item>" for link in links)
        (root / "feed.xml").write_text(f'<?xml version="1.0"?><rss><channel><title>All</title>{items}</channel></rss>')
        return f"{url}/feed.xml"

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=url, root=root, requests=requests, page=page, feed=feed)
        server.shutdown()


def test_a_playlist_becomes_a_source_past_failures_and_resumes(site, tmp_path):
    pages = [f"{site.url}/gone.html", site.page("a", "en", "vi"), site.page("b", "en"), site.page("c", "vi-VN")]
    feed, out = site.feed(*pages, site.page("d", "vi", has_audio=False), f"{site.url}/feed.xml"), tmp_path / "out"

    first = download(feed, out, pause=0)
    assert [one.status for one in first] == ["failed", "downloaded", "skipped", "downloaded", "failed"]
    rows = list(open_source(out).rows())
    assert sorted((row["text"], row["text_origin"]) for row in rows) == [("a vi", "captions"), ("c vi-VN", "captions")]
    assert (out / first[1].detail).read_bytes() == (site.root / "a" / "talk.mp3").read_bytes()
    assert {json.loads(file.read_text())["captions"] for file in out.glob("*.info.json")} == {"manual"}

    site.requests.clear()
    (out / first[3].detail).unlink()
    (site.root / "d" / "talk.mp3").write_bytes((site.root / "a" / "talk.mp3").read_bytes())
    second = download(feed, out, pause=0)
    assert [one.status for one in second] == ["failed", "downloaded", "skipped", "downloaded", "downloaded"]
    assert not [path for path, _ in site.requests if path.startswith(("/a/", "/b/"))]


def test_the_command_reads_a_file_paces_itself_and_stops_at_its_limit(site, tmp_path, capsys):
    (tmp_path / "list.txt").write_text("\n".join([site.page("a", "en"), site.page("b", "vi"), site.page("c", "vi")]))
    main(["download", str(tmp_path / "list.txt"), "--out", str(tmp_path / "out"), "--pause", "0.05", "--limit", "1"])
    assert capsys.readouterr().out.split() == [
        "1",
        "downloaded",
        "1",
        "skipped:",
        "no",
        "captions",
        "in",
        "the",
        "language",
    ]
    assert min(np.diff([moment for _, moment in site.requests])) >= 0.05
    with pytest.raises(SystemExit, match="Every video failed"):
        main(["download", f"{site.url}/gone.html", "--out", str(tmp_path / "out"), "--pause", "0"])


def files(query=""):
    return [{"ext": ext, "url": f"/timedtext?fmt={ext}{query}"} for ext in ("srv3", "vtt", "json3")]


def audio(**preferences):
    return [{"language": language, "language_preference": value} for language, value in preferences.items()]


@pytest.mark.parametrize(
    ("info", "reason"),
    [
        ({"subtitles": {"vi": files()}, "formats": audio(en=-1)}, "another language"),
        ({"subtitles": {"vi": files()}, "automatic_captions": {"en-orig": files()}}, "another language"),
        ({"automatic_captions": {"en-orig": files(), "vi-orig": files()}, "formats": audio(vi=5, en=10)}, "another"),
        ({"automatic_captions": {"en-orig": files(), "vi-orig": files()}}, "dubbed"),
        ({"automatic_captions": {"vi": files("&tlang=vi")}, "subtitles": {"live_chat": files()}}, "no captions"),
    ],
)
def test_translated_and_dubbed_tracks_are_refused(info, reason):
    with pytest.raises(Unsuitable, match=reason):
        choose_track(info, "vi", automatic=True)


def test_automatic_captions_are_taken_only_when_asked_and_never_before_manual_ones():
    info = {"automatic_captions": {"vi-orig": files(), "en-orig": files()}, "formats": audio(vi=10, en=5)}
    with pytest.raises(Unsuitable, match="only automatic"):
        choose_track(info, "vi", automatic=False)
    track = choose_track(info, "vi", automatic=True)
    assert (track.kind, track.file["ext"]) == ("automatic", "json3")
    assert choose_track(info | {"subtitles": {"vi": files()}}, "vi", automatic=True).kind == "manual"


def test_streams_are_live_until_they_are_videos():
    statuses = ("is_upcoming", "is_live", "post_live", "was_live", "not_live")
    assert [is_live({"live_status": status}) for status in statuses] == [True, True, True, False, False]


@pytest.mark.parametrize(
    "content",
    [
        "# news\naaaaaaaaaa1\r\n\r\n-bbbbbbbb_2\naaaaaaaaaa1\n",
        'My export\n\ndescription;Video ID\n"a; b";aaaaaaaaaa1\n;\nhello_world;-bbbbbbbb_2\n',
        "aaaaaaaaaa1,Title one\n-bbbbbbbb_2,Title two",
        '[{"title": "hello_world", "id": "aaaaaaaaaa1"}, "-bbbbbbbb_2"]',
        '{"videoid": "aaaaaaaaaa1"}\n{"videoid": "-bbbbbbbb_2"}\n',
    ],
)
def test_files_of_ids(content, tmp_path):
    (tmp_path / "ids").write_text(content, encoding="utf-16")
    assert [url.partition("watch?v=")[2] for url in addresses([tmp_path / "ids"])] == ["aaaaaaaaaa1", "-bbbbbbbb_2"]


def test_what_is_no_video_is_named(tmp_path):
    (tmp_path / "ids").write_text("aaaaaaaaaa1\n#NAME?")
    with pytest.raises(PhoasrError, match="#NAME"):
        addresses([tmp_path / "ids"])
    with pytest.raises(PhoasrError, match=r"missing\.txt is not a file"):
        addresses(["missing.txt"])
