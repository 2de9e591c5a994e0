"""A stand-in for the Hugging Face Hub on the loopback address: what the real client asks of it."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_stand_in"
FIRST = "0" * 40
API = r"/api/(datasets|models)/([^/]+/[^/]+)"


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=lambda: {FIRST: {".gitattributes": b""}})
    tags: dict = field(default_factory=dict)

    def resolve(self, revision):
        found = list(self.commits)[-1] if revision == "main" else self.tags.get(revision, revision)
        if found not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return found


class Refusal(Exception):
    """A status, and the Hub's error code."""


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large, self.refuse_tags = {}, {}, False

    def repo(self, kind, name):
        if (kind or "models", name) not in self.repos:
            raise Refusal(404, "RepoNotFound")
        return self.repos[kind or "models", name]


def listing(files, name):
    if name not in files:
        return {"type": "directory", "path": name, "oid": FIRST, "size": 0}
    oid = hashlib.sha1(b"blob %d\0" % len(files[name]) + files[name]).hexdigest()
    return {"type": "file", "path": name, "oid": oid, "size": len(files[name])}


def paths(files):
    """Files and folders."""
    parts = (name.split("/") for name in files)
    return sorted({"/".join(each[: n + 1]) for each in parts for n in range(len(each))})


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.extra, status = {}, 200
        path = urlsplit(self.path).path
        try:
            for pattern, route in ROUTES:
                if match := re.fullmatch(pattern, path):
                    reply = route(self, *(part and unquote(part) for part in match.groups()))
                    break
            else:
                raise Refusal(404, "UnknownRoute")
        except Refusal as refusal:
            status, code = refusal.args
            self.extra["X-Error-Code"] = code
            reply = {"error": code, "url": self.extra.get("Location")}
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (self.extra | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *arguments):
        pass

    def create(self):
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise Refusal(401, "Unauthorized")
        asked = json.loads(self.body)
        kind, name = f"{asked.get('type', 'model')}s", f"{asked['organization']}/{asked['name']}"
        url = self.extra["Location"] = f"{self.server.url}/{kind}/{name}".replace("/models/", "/")
        if (kind, name) in self.server.repos:
            raise Refusal(409, "Exists")
        self.server.repos[kind, name] = Repo(asked.get("visibility") == "private")
        return {"url": url}

    def refs(self, kind, name):
        repo = self.server.repo(kind, name)
        named = {"branches": {"main": repo.resolve("main")}, "tags": repo.tags, "converts": {}}
        return {
            group: [{"name": ref, "ref": ref, "targetCommit": sha} for ref, sha in refs.items()]
            for group, refs in named.items()
        }

    def preupload(self, kind, name, revision):
        files = self.files(kind, name, revision)

        def mode(path):
            large = path.endswith((".parquet", ".safetensors"))
            oid = listing(files, path)["oid"] if path in files else None
            if large and oid:
                oid = hashlib.sha256(files[path]).hexdigest()
            return {"uploadMode": "lfs" if large else "regular", "shouldIgnore": False, "oid": oid}

        return {"files": [each | mode(each["path"]) for each in json.loads(self.body)["files"]]}

    def batch(self):
        objects = json.loads(self.body)["objects"]
        for each in objects:
            each["actions"] = {"upload": {"href": f"{self.server.url}/large/{each['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def upload(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "BadChecksum")
        self.server.large[oid] = self.body
        return {}

    def commit(self, kind, name, revision):
        repo, files = self.server.repo(kind, name), dict(self.files(kind, name, revision))
        for line in map(json.loads, self.body.splitlines()):
            action, value = line["key"], line["value"]
            if action == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif action == "lfsFile":
                files[value["path"]] = self.server.large[value["oid"]]
            elif action == "deletedFile":
                del files[value["path"]]
        sha = hashlib.sha1(self.body + bytes(len(repo.commits))).hexdigest()
        repo.commits[sha] = files
        url = f"{self.server.url}/{kind}/{name}/commit/{sha}".replace("/models/", "/")
        return {"commitOid": sha, "commitUrl": url}

    def tag(self, kind, name, revision):
        repo, tag = self.server.repo(kind, name), json.loads(self.body)["tag"]
        if tag in repo.tags or self.server.refuse_tags:
            raise Refusal(409, "TagRefused")
        repo.tags[tag] = repo.resolve(revision)
        return {}

    def info(self, kind, name, revision):
        sha = self.server.repo(kind, name).resolve(revision or "main")
        siblings = [{"rfilename": path} for path in self.files(kind, name, sha)]
        return {"id": name, "sha": sha, "siblings": siblings}

    def tree(self, kind, name, revision, folder):
        files, prefix = self.files(kind, name, revision), f"{folder}/" if folder else ""
        deep = "recursive=true" in self.path.lower()
        inside = [path for path in paths(files) if path.startswith(prefix)]
        if not inside:
            raise Refusal(404, "EntryNotFound")
        return [listing(files, path) for path in inside if deep or "/" not in path[len(prefix) :]]

    def paths_info(self, kind, name, revision):
        files, asked = self.files(kind, name, revision), parse_qs(self.body.decode())["paths"]
        return [listing(files, path) for path in paths(files) if path in asked]

    def download(self, kind, name, revision, path):
        self.extra["X-Repo-Commit"] = self.server.repo(kind, name).resolve(revision)
        if path not in (files := self.files(kind, name, revision)):
            raise Refusal(404, "EntryNotFound")
        self.extra["ETag"] = f'"{listing(files, path)["oid"]}"'
        return files[path]

    def files(self, kind, name, revision):
        repo = self.server.repo(kind, name)
        return repo.commits[repo.resolve(revision)]


ROUTES = [
    (r"/api/repos/create", Handler.create),
    (r"/api/validate-yaml", lambda handler: {}),
    (API + r"/refs", Handler.refs),
    (API + r"/preupload/(.+)", Handler.preupload),
    (API + r"/commit/(.+)", Handler.commit),
    (API + r"/tag/(.+)", Handler.tag),
    (API + r"/tree/([^/]+)(?:/(.*))?", Handler.tree),
    (API + r"/paths-info/(.+)", Handler.paths_info),
    (API + r"(?:/revision/(.+))?", Handler.info),
    (r".*\.git/info/lfs/objects/batch", Handler.batch),
    (r"/large/(\w+)", Handler.upload),
    (r"(?:/(datasets))?/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", Handler.download),
]
