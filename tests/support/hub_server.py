"""The Hub's HTTP interface, as far as huggingface_hub and datasets use it. Large files go through LFS, not Xet."""

import base64
import hashlib
import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TOKEN = "hf_loopback"
MAX_COMMIT_FILES = 100
LFS_SUFFIXES = (".parquet", ".safetensors", ".bin", ".gz", ".tar", ".zip", ".wav", ".flac", ".mp3")

_REPO = r"(?P<name>[^/]+/[^/]+)"
_API = rf"/api/(?P<kind>dataset|model)s/{_REPO}"
_WEB = rf"/(?:(?P<kind>dataset)s/)?{_REPO}"
_REVISION = r"(?P<revision>[^/]+)"
ROUTES = {
    r"POST /api/repos/create": "create",
    r"POST /api/validate-yaml": "validate",
    r"PUT /lfs/(?P<oid>\w+)": "put",
    rf"GET {_API}(?:/revision/{_REVISION})?": "info",
    rf"GET {_API}/auth-check(?P<write>/write)?": "auth_check",
    rf"GET {_API}/refs": "refs",
    rf"GET {_API}/tree/{_REVISION}(?:/(?P<path>.*))?": "tree",
    rf"POST {_API}/paths-info/{_REVISION}": "paths_info",
    rf"POST {_API}/preupload/{_REVISION}": "preupload",
    rf"POST {_API}/commit/{_REVISION}": "commit",
    rf"POST {_API}/tag/{_REVISION}": "tag",
    rf"POST {_WEB}\.git/info/lfs/objects/batch": "batch",
    rf"(?:GET|HEAD) {_WEB}/resolve/{_REVISION}/(?P<path>.+)": "resolve",
}


class Refusal(Exception):
    """An error reply: its status and its `X-Error-Code`."""


@dataclass(frozen=True)
class Blob:
    file: Path
    size: int
    git_oid: str

    def oid(self, path):
        return self.file.name if path.endswith(LFS_SUFFIXES) else self.git_oid


class Repo:
    def __init__(self, name, private=False):
        self.name, self.private, self.gated = name, private, False
        self.commits, self.branches, self.tags = {}, {}, {}
        self.commit({})

    def commit(self, files):
        self.branches["main"] = commit = hashlib.sha1(uuid.uuid4().bytes).hexdigest()
        self.commits[commit] = files
        return commit

    def resolve(self, revision):
        commit = (self.branches | self.tags).get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return commit

    def entries(self, revision):
        """Every file and folder, as the Hub describes them."""
        entries = {}
        for path, blob in sorted(self.commits[self.resolve(revision)].items()):
            for folder in map(str, PurePosixPath(path).parents[:-1]):
                entries[folder] = {"type": "directory", "path": folder, "oid": "0" * 40, "size": 0}
            entries[path] = {"type": "file", "path": path, "oid": blob.git_oid, "size": blob.size}
            if path.endswith(LFS_SUFFIXES):
                entries[path]["lfs"] = {"oid": blob.file.name, "size": blob.size, "pointerSize": 130}
        return entries


@dataclass
class Request:
    line: str
    status: int | str = 0
    received: int = 0
    sent: int = 0

    def matches(self, pattern):
        return re.search(pattern, self.line) is not None


@dataclass
class Fault:
    pattern: str
    how: int | str
    times: int
    after: int
    seen: int = field(default=0, init=False)

    def strikes(self, request):
        self.seen += request.matches(self.pattern)
        return request.matches(self.pattern) and self.after < self.seen <= self.after + self.times


class HubServer(ThreadingHTTPServer):
    request_queue_size = 64
    # What a 429 tells clients to wait.
    rate_limit_seconds = 0

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = Path(folder)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.faults, self.log = {}, {}, [], []
        self.lock = threading.Lock()
        (self.folder / "blobs").mkdir(parents=True)

    def store(self, content):
        file = self.folder / "blobs" / hashlib.sha256(content).hexdigest()
        if file.name not in self.blobs:
            file.write_bytes(content)
            git_oid = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            self.blobs[file.name] = Blob(file, len(content), git_oid)
        return self.blobs[file.name]

    def handle_error(self, request, client_address):
        """Clients hang up in mid-reply when they have read enough."""


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        self.query, self.reply_headers = parse_qs(url.query), {}
        request = Request(f"{self.command} {url.path}")
        with self.server.lock:
            self.server.log.append(request)
            fault = next(iter([fault.how for fault in self.server.faults if fault.strikes(request)]), None)
        size = int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(size // 2 if fault == "cut" else size)
        request.received, request.status = len(self.body), fault
        if fault == "cut":
            return
        status, content = (fault, b"<html>Try later</html>") if isinstance(fault, int) else self.route(request)
        if fault == "lost":
            return
        if fault == 429:
            self.reply_headers["RateLimit"] = f'"api";r=0;t={self.server.rate_limit_seconds}'
        request.status, request.sent = status, 0 if self.command == "HEAD" else len(content)
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | self.reply_headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: request.sent])

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def log_message(self, *arguments):
        pass

    def route(self, request):
        self.status = 200
        try:
            for pattern, action in ROUTES.items():
                if match := re.fullmatch(pattern, request.line):
                    parts = {name: unquote(value) for name, value in match.groupdict().items() if value}
                    with self.server.lock:
                        if "name" in parts:
                            parts["repo"] = self.find(parts.pop("kind", "model"), parts.pop("name"))
                        reply = getattr(self, action)(**parts)
                    return self.status, reply if isinstance(reply, bytes) else json.dumps(reply, default=str).encode()
            raise Refusal(404, "NoSuchRoute")
        except Refusal as refusal:
            status, code = refusal.args
            self.reply_headers["X-Error-Code"] = code
            return status, json.dumps({"error": code}).encode()

    @property
    def logged_in(self):
        return self.headers.get("Authorization") == f"Bearer {TOKEN}"

    def require_login(self):
        if not self.logged_in:
            raise Refusal(401, "Unauthorized")

    def find(self, kind, name):
        repo = self.server.repos.get((kind, name))
        if repo is None or (repo.private and not self.logged_in):
            raise Refusal(404 if self.logged_in else 401, "RepoNotFound")
        return repo

    def create(self):
        self.require_login()
        asked = json.loads(self.body)
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        if (kind, name) in self.server.repos:
            self.status = 409
        else:
            private = asked.get("private") or asked.get("visibility") == "private"
            self.server.repos[kind, name] = repo = Repo(name, private)
            repo.commit({".gitattributes": self.server.store(b"*.parquet filter=lfs\n")})
        return {"url": f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"}

    def validate(self):
        return {}

    def auth_check(self, repo, write=None):
        if write:
            self.require_login()
        if repo.gated:
            raise Refusal(403 if self.logged_in else 401, "GatedRepo")
        return {}

    def info(self, repo, revision="main"):
        commit = repo.resolve(revision)
        files = repo.commits[commit]
        card = files["README.md"].file.read_text("utf-8") if "README.md" in files else ""
        front_matter = re.match(r"---\n(.*?)\n---", card, re.DOTALL)
        return {
            "id": repo.name,
            "sha": commit,
            "private": repo.private,
            "gated": repo.gated and "manual",
            "siblings": [{"rfilename": path, "size": blob.size} for path, blob in files.items()],
            "cardData": front_matter and yaml.safe_load(front_matter[1]),
        }

    def refs(self, repo):
        def listed(refs, kind):
            return [{"name": name, "ref": f"refs/{kind}/{name}", "targetCommit": to} for name, to in refs.items()]

        return {"branches": listed(repo.branches, "heads"), "tags": listed(repo.tags, "tags"), "converts": []}

    def tree(self, repo, revision, path=""):
        entries, folder = repo.entries(revision), PurePosixPath(path)
        if path and entries.get(str(folder), {}).get("type") != "directory":
            raise Refusal(404, "EntryNotFound")
        depth = None if self.query.get("recursive", [""])[0].lower() == "true" else 1
        return [entry for name, entry in entries.items() if folder in PurePosixPath(name).parents[:depth]]

    def paths_info(self, repo, revision):
        entries = repo.entries(revision)
        return [entries[path] for path in parse_qs(self.body.decode())["paths"] if path in entries]

    def resolve(self, repo, revision, path):
        if path != "README.md":
            self.auth_check(repo)
        self.reply_headers["X-Repo-Commit"] = commit = repo.resolve(revision)
        blob = repo.commits[commit].get(path)
        if blob is None:
            raise Refusal(404, "EntryNotFound")
        start, end = 0, blob.size
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            self.status, start, end = 206, int(span[1]), min(int(span[2] or end) + 1, end)
            self.reply_headers["Content-Range"] = f"bytes {start}-{end - 1}/{blob.size}"
        self.reply_headers |= {"ETag": f'"{blob.oid(path)}"', "Content-Length": end - start}
        with blob.file.open("rb") as file:
            file.seek(start)
            return file.read(end - start if self.command == "GET" else 0)

    def preupload(self, repo, revision):
        self.require_login()
        stored = repo.commits[repo.resolve(revision)]
        return {
            "files": [
                {
                    "path": path,
                    "uploadMode": "lfs" if path.endswith(LFS_SUFFIXES) else "regular",
                    "shouldIgnore": False,
                    "oid": stored[path].oid(path) if path in stored else None,
                }
                for path in (file["path"] for file in json.loads(self.body)["files"])
            ]
        }

    def batch(self, repo):
        objects = json.loads(self.body)["objects"]
        for wanted in objects:
            if wanted["oid"] not in self.server.blobs:
                wanted["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{wanted['oid']}"}}
        return {"objects": objects}

    def put(self, oid):
        if self.server.store(self.body).file.name != oid:
            raise Refusal(400, "BadDigest")
        return {}

    def commit(self, repo, revision):
        self.require_login()
        files = dict(repo.commits[repo.resolve(revision)])
        _, *operations = map(json.loads, self.body.splitlines())
        if len(operations) > MAX_COMMIT_FILES:
            raise Refusal(400, "TooManyFiles")
        for operation in operations:
            value = operation["value"]
            if operation["key"] == "file":
                files[value["path"]] = self.server.store(base64.b64decode(value["content"]))
            elif operation["key"] == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif files.pop(value["path"], None) is None:
                raise Refusal(404, "EntryNotFound")
        commit = repo.commit(files)
        return {"commitOid": commit, "commitUrl": f"{self.server.url}/{repo.name}/commit/{commit}"}

    def tag(self, repo, revision):
        self.require_login()
        tag = json.loads(self.body)["tag"]
        if tag in repo.tags:
            raise Refusal(409, "TagExists")
        repo.tags[tag] = repo.resolve(revision)
        return {}
