import http.server
import io
import threading
import zipfile

import pytest

from bot.api import Fork
from bot.project.deps import proxy as proxy_module
from tests.repos import go_mod, vendored

SOURCE = {"go.mod": "module golang.org/x/net\n", "net.go": "// v0.17.0\npackage net\n", "net_test.go": "package net\n"}
# The SHA-256 of these files' sorted `sha256sum` lines, which is what `go.sum` holds.
H1 = "h1:vBSfuYIsUy72iX554nuFcMa7nZsxRaW8mmyp1Dy/Ydw="
ZIP = "/golang.org/x/net/@v/v0.17.0.zip"


def archive(name, files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as zipped:
        for path, text in files.items():
            zipped.writestr(f"{name}/{path}", text)
    return data.getvalue()


@pytest.fixture
def proxy():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            server.signed_in += [self.path] if "Authorization" in self.headers else []
            status, body = server.answers.get(self.path, (404, b""))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.signed_in = [], []
        server.answers = {ZIP: (200, archive("golang.org/x/net@v0.17.0", SOURCE))}
        server.answers[ZIP.replace(".zip", ".mod")] = 200, SOURCE["go.mod"].encode()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def check(world, proxy, monkeypatch):
    monkeypatch.setenv("BACKPORT_BOT_CACHE_DIR", str(world.folder / "cache"))
    world.upstream.land(("Prepare", go_mod(net="v0.15.0")))
    world.fork.land(("Prepare", vendored("v0.15.0")))
    world.upstream_pull(5, ("Bump", go_mod(net="v0.17.0")))

    def check(files, go_proxy=f"http://127.0.0.1:{proxy.server_port}"):
        head = world.branch(("UPSTREAM: 5: Bump", files))
        fork = Fork(world.fork.path, upstream_dir=world.upstream.path, go_proxy=go_proxy)
        [commit] = fork.check("main", head).data["commits"]
        return commit["reason"], commit["vendoring"]

    return check


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "verified"),
        ({"go.sum": f"golang.org/x/net v0.17.0 {H1}\n"}, "verified"),
        ({"go.sum": "golang.org/x/net v0.17.0 h1:other=\n"}, "differs"),
        ({"vendor/golang.org/x/net/net.go": SOURCE["net.go"] + "var skip = true\n"}, "differs"),
        ({"vendor/golang.org/x/net/extra.go": "package net\n"}, "differs"),
        ({"vendor/golang.org/x/net/net.go": "// v0.15.0\npackage net\n"}, "differs"),
    ],
    ids=["same", "summed", "wrong sum", "edited", "added", "left behind"],
)
def test_files_are_held_against_the_zip(check, files, expected):
    assert check(vendored("v0.17.0") | files) == (
        {"verified": "merged", "differs": "vendor-differs"}[expected],
        expected,
    )


@pytest.mark.parametrize(("sys", "reason"), [("v0.13.0", "merged"), ("v0.14.0", "adapted")])
def test_another_module_may_rise_as_far_as_the_proxys_manifests_require(check, proxy, sys, reason):
    requires = "module golang.org/x/net\nrequire golang.org/x/sys v0.13.0\n"
    proxy.answers[ZIP.replace(".zip", ".mod")] = 200, requires.encode()
    files = vendored("v0.17.0") | go_mod(net="v0.17.0", sys=f"{sys} // indirect")
    files["vendor/modules.txt"] += f"# golang.org/x/sys {sys}\n## explicit\n"
    assert check(files)[0] == reason


def test_a_file_that_the_package_needs_may_not_be_left_out(check, proxy):
    proxy.answers[ZIP] = 200, archive("golang.org/x/net@v0.17.0", SOURCE | {"guard.go": "package net\n"})
    assert check(vendored("v0.17.0")) == ("vendor-differs", "differs")


def test_nothing_is_fetched_by_default_and_nothing_twice(check, proxy):
    assert check(vendored("v0.17.0"), go_proxy=None) == ("adapted", "unverified")
    check(vendored("v0.17.0"))
    check(vendored("v0.17.0"))
    assert proxy.asked == [ZIP]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((404, b""), "vendor-unchecked"),
        ((502, b""), "unchecked"),
        ((200, b"<html>"), "unchecked"),
    ],
)
def test_what_the_proxy_does_not_vouch_for_never_passes(check, proxy, answer, reason):
    proxy.answers[ZIP] = answer
    assert check(vendored("v0.17.0"))[0] == reason
    assert set(proxy.asked) == {ZIP}


@pytest.mark.parametrize("limit", ["LARGEST_ZIP", "LARGEST_CONTENT"])
def test_an_oversized_module_is_refused(check, monkeypatch, limit):
    monkeypatch.setattr(proxy_module, limit, 10)
    assert check(vendored("v0.17.0")) == ("vendor-unchecked", "unverified")


def test_a_replacement_is_fetched_in_the_modules_place(check, proxy):
    replacement = "=> example.com/Acme/net v1.0.0"
    proxy.answers = {"/example.com/!acme/net/@v/v1.0.0.zip": (200, archive("example.com/Acme/net@v1.0.0", SOURCE))}
    files = vendored("v0.17.0") | go_mod(f"replace golang.org/x/net {replacement}", net="v0.17.0")
    files["vendor/modules.txt"] = f"# golang.org/x/net v0.17.0 {replacement}\n"
    assert check(files)[1] == "verified"


def test_a_redirect_is_followed_without_credentials(check, proxy, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    proxy.answers = {"/elsewhere": proxy.answers[ZIP], ZIP: (302, b"")}
    assert check(vendored("v0.17.0")) == ("merged", "verified")
    assert (proxy.asked, proxy.signed_in) == ([ZIP, "/elsewhere"], [ZIP])


def test_a_module_path_may_have_a_tilde_and_may_not_climb(proxy):
    client = proxy_module.Proxy(f"http://127.0.0.1:{proxy.server_port}", None)
    proxy.answers["/git.sr.ht/~name/tool/@v/v1.0.0.zip"] = 200, archive("git.sr.ht/~name/tool@v1.0.0", SOURCE)
    assert "net.go" in client.source("git.sr.ht/~name/tool", "v1.0.0").blobs
    with pytest.raises(proxy_module.NotOffered, match="no module's name"):
        client.source("git.sr.ht/../tool", "v1.0.0")


@pytest.mark.parametrize(("line", "expected"), [("package net", "verified"), ("package other", "differs")])
def test_a_file_that_git_stored_with_other_line_endings_is_still_the_modules(check, proxy, line, expected):
    proxy.answers[ZIP] = 200, archive("golang.org/x/net@v0.17.0", SOURCE | {"net.go": f"// v0.17.0\r\n{line}\r\n"})
    assert check(vendored("v0.17.0"))[1] == expected


def test_what_pick_regenerates_is_valid_with_a_proxy(world, cli, check, proxy):
    world.fork.land(("UPSTREAM: <carry>: Hold net back", vendored("v0.14.0")))
    clone = world.clone()
    assert (
        cli(
            clone, "pick", 5, "--regenerate", "sed -i s/v0.14.0/v0.17.0/ $(git ls-files vendor)", online=False
        ).exit_code
        == 0
    )
    named = Fork(clone, upstream_dir=world.upstream.path, go_proxy=f"http://127.0.0.1:{proxy.server_port}")
    assert named.check("origin/work", "HEAD").validated
    assert not Fork(clone, upstream_dir=world.upstream.path).check("origin/work", "HEAD").validated
