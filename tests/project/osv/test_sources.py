"""Reading OSV records, and what their ranges say."""

import json
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from bot.base.errors import BotError
from bot.git.run import Git
from bot.project.deps.packages import Package, published_packages
from bot.project.osv import sources
from bot.project.osv.ranges import in_git_range, in_version_range
from bot.project.osv.records import OsvRecord, Subject, advisories_about
from bot.project.versions.order import python
from tests.advisories import MODULE, record

SUBJECT = Subject(("upstream/widgets",), (Package("Go", f"{MODULE}/v2"), Package("PyPI", "My_Widgets")))


def about(*records):
    return advisories_about(SUBJECT, map(OsvRecord.model_validate, records))


def ranged(kind, *events, ecosystem="PyPI", name="my-widgets", **more):
    span = {"type": kind, "events": [dict([event.split("=")]) for event in events]}
    return record(1, affected=[{"package": {"ecosystem": ecosystem, "name": name}, "ranges": [span], **more}])


@pytest.mark.parametrize(
    ("events", "statuses"),
    [
        ("introduced=2.0 fixed=2.1 introduced=0 fixed=1.1", "affected fixed affected fixed"),
        ("introduced=1.1 last_affected=2.0", "not-affected affected affected fixed"),
        ("introduced=0 fixed=1.1 introduced=1.1 fixed=2.0rc1", "affected affected fixed fixed"),
        ("introduced=0 limit=2.0", "affected affected not-affected not-affected"),
        ("introduced=0 fixed=soon", "unknown unknown unknown unknown"),
    ],
)
def test_ranges_of_versions(events, statuses):
    [advisory] = about(ranged("ECOSYSTEM", *events.split()))
    [span] = advisory.affected[0].ranges
    found = [in_version_range(span, python, version, lambda _: None) for version in ("1.0", "1.1.0", "2.0", "2.1")]
    assert [each.status for each in found] == statuses.split()


@pytest.mark.parametrize(
    ("events", "statuses"),
    [
        ("introduced=b fixed=d", "not-affected affected affected fixed"),
        ("introduced=0 last_affected=b", "affected affected fixed fixed"),
        ("introduced=0 fixed=?", "unknown unknown unknown unknown"),
        ("introduced=a fixed=b introduced=c fixed=d", "affected fixed affected fixed"),
        ("introduced=a limit=c", "affected affected not-affected not-affected"),
    ],
)
def test_ranges_of_commits(events, statuses):
    [advisory] = about(ranged("GIT", *events.split()))
    [span] = advisory.affected[0].ranges
    found = [in_git_range(span, sha, lambda x, y: None if x == "?" else x <= y) for sha in "abcd"]
    assert [each.status for each in found] == statuses.split()


def test_records_are_matched_by_module_package_or_repository_and_aliases_are_joined():
    by_repository = {"ranges": [{"type": "GIT", "repo": f"https://{MODULE}.git", "events": [{"fixed": "a" * 40}]}]}
    found = about(
        record(1, "pull/5"),
        record(1, "commit/abcdef1", id="GHSA-aaaa-bbbb-cccc", aliases=["GO-2030-0001"]),
        record(2, affected=[by_repository]),
        record(3, affected=[{"package": {"ecosystem": "Go", "name": f"{MODULE}-extra"}}]),
        record(4, affected=[{"package": {"ecosystem": "npm", "name": "my-widgets"}}]),
    )
    assert [(each.id, each.fixes) for each in found] == [
        ("GO-2030-0001", ("#5", "abcdef1")),
        ("GO-2030-0002", ("a" * 40,)),
    ]
    assert "GHSA-aaaa-bbbb-cccc" in found[0].aliases


def test_a_projects_own_manifests_name_its_packages(world):
    files = {
        "go.mod": f"module {MODULE}\n",
        "web/package.json": '{"name": "widgets"}',
        "docs/package.json": '{"name": "docs", "private": true}',
        "vendor/x/go.mod": "module example.com/x\n",
        "pyproject.toml": '[project]\nname = "widgets"\n',
        "pom.xml": "<project><parent><groupId>org.x</groupId></parent><artifactId>w</artifactId></project>",
        "Cargo.toml": "not toml",
        "deep/package.json": "[" * 5000 + "]" * 5000,
    }
    tip = world.upstream.land(("Add", files))
    found = {f"{each.ecosystem}:{each.name}" for each in published_packages(Git(world.upstream.path), tip)}
    assert found == {f"Go:{MODULE}", "npm:widgets", "PyPI:widgets", "Maven:org.x:w"}


@pytest.mark.parametrize("document", [record(2), [record(2)], {"vulns": [record(2)]}])
def test_no_record_is_passed_over_in_a_list_an_answer_or_a_linked_folder(tmp_path, document):
    for name, content in (("osv/1.json", record(1)), ("osv/index.json", [{"id": "X"}]), ("go/2.json", document)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    for link, target in (("osv/go", "go"), ("go/loop", "osv")):
        (tmp_path / link).symlink_to(tmp_path / target)
    reading = sources.read_source(str(tmp_path / "osv"), SUBJECT, tmp_path / "cache")
    assert [each.id for each in reading.records] == ["GO-2030-0001", "GO-2030-0002"]


@pytest.mark.parametrize(
    ("method", "document", "cause"),
    [
        (zipfile.ZIP_BZIP2, record(1), "not packed with deflate"),
        (zipfile.ZIP_DEFLATED, record(1, details="x" * 3000), "MB of records that mention upstream"),
        (zipfile.ZIP_DEFLATED, {"vulns": [], "next_page_token": "2"}, "only one page"),
    ],
)
def test_what_cannot_be_read_whole_and_in_bounded_memory_is_refused(tmp_path, monkeypatch, method, document, cause):
    monkeypatch.setattr(sources, "LARGEST_SELECTION", 2000)
    with zipfile.ZipFile(tmp_path / "all.zip", "w", method) as archive:
        archive.writestr("1.json", json.dumps(document))
    with pytest.raises(BotError, match=cause):
        sources.read_source(str(tmp_path / "all.zip"), SUBJECT, tmp_path / "cache")


def test_a_folder_and_a_zip_give_the_same_and_a_changed_file_is_read_again(tmp_path):
    files = {
        "a/1.json": json.dumps(record(1)).encode("utf-8-sig"),
        "2.yaml": yaml.dump(record(2)).encode(),
        "index.json": b"[]",
    }
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, data in files.items():
            (tmp_path / "osv" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "osv" / name).write_bytes(data)
            archive.writestr(name, data)
    for source in ("osv", "all.zip"):
        reading = sources.read_source(str(tmp_path / source), SUBJECT, tmp_path / "cache")
        assert (len(reading.records), reading.as_of) == (2, "2030-01-01T00:00:00Z")
    (tmp_path / "osv/a/1.json").write_text("{")
    with pytest.raises(BotError, match=r"1\.json is not valid JSON"):
        sources.read_source(str(tmp_path / "osv"), SUBJECT, tmp_path / "cache")


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "holds no OSV record"), ({"affected": []}, "has no `id`"), (record(1, aliases=5), "aliases")],
)
def test_a_folder_without_sound_records_is_an_error(tmp_path, content, words):
    (tmp_path / "1.json").write_text(json.dumps(content))
    with pytest.raises(BotError, match=words):
        sources.read_source(str(tmp_path), SUBJECT, tmp_path / ".cache")


@pytest.fixture
def service(tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            query = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.asked.append((self.path, query))
            status, chunks = server.answer(query)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(chunk.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.asked, server.handle_error = [], lambda *_: None
        server.read = lambda: sources.read_source(f"http://127.0.0.1:{server.server_port}", SUBJECT, tmp_path)
        yield server
        server.shutdown()


def test_a_service_is_paged_through_and_its_answer_is_kept(service):
    pages = {
        None: {"next_page_token": "a"},
        "a": {"vulns": [record(1)], "next_page_token": "b"},
        "b": {"vulns": [record(2)]},
    }
    service.answer = lambda query: (200, [json.dumps(pages[query.get("page_token")])])
    assert [len(service.read().records) for _ in range(2)] == [2, 2]
    assert [query["package"]["name"] for _, query in service.asked[::3]] == [
        f"https://{MODULE}.git",
        f"{MODULE}/v2",
        MODULE,
        "My_Widgets",
    ]
    assert service.asked[3] == ("/v1/query", {"package": {"ecosystem": "Go", "name": f"{MODULE}/v2"}})


def trickle():
    for _ in range(100):
        yield " "
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (500, lambda: ["{}"], "answered 500"),
        (307, lambda: ["{}"], "answered 307"),
        (200, lambda: ["<html>"], "no OSV query service"),
        (200, lambda: ['{"error": "no"}'], "no OSV query service"),
        (200, lambda: ['{"next_page_token": "again"}'], "over 3 pages"),
        (200, lambda: [" " * 2000], "answered over"),
        (200, trickle, "took over"),
    ],
)
def test_a_service_that_does_not_answer_in_full_is_an_error(service, monkeypatch, status, body, words):
    monkeypatch.setattr(sources, "MOST_PAGES", 3)
    monkeypatch.setattr(sources, "LARGEST_ANSWER", 1000)
    monkeypatch.setattr(sources, "SERVICE_SECONDS", 1 if body is trickle else 60)
    service.answer = lambda _: (status, body())
    with pytest.raises(BotError, match=words):
        service.read()
    assert {path for path, _ in service.asked} == {"/v1/query"}
