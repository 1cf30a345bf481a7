"""Each format yields its versions. All else that a file says is a setting."""

import json

import pytest

from bot.project.deps.bumps import is_lowered, module_changes, settings_changed
from bot.project.deps.manifests import read_manifest

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><properties><codec.version>@</codec.version></properties>
<dependencies><dependency><groupId>org.example</groupId><artifactId>codec</artifactId>
<version>${codec.version}</version><scope>compile</scope></dependency></dependencies></project>"""
NPM_LOCK = json.dumps({"packages": {"": {}, "node_modules/codec": {"version": "@", "integrity": "sha512-@"}}})
FORMS = [
    ("go.mod", "module m\n\nrequire (\n\tcodec v@ // indirect\n)\n"),
    ("go.mod", "module m\nrequire codec v1.0.0\nreplace (\n\tcodec => codec v@\n)\n"),
    ("go.work", "go 1.22\nuse ./a\nreplace codec => codec v@\n"),
    ("Cargo.toml", '[dependencies]\ncodec = { version = "@", features = ["a"] }\n'),
    ("Cargo.toml", '[workspace.dependencies.codec]\nversion = "^@"\n'),
    ("Cargo.toml", "[target.'cfg(unix)'.dependencies]\ncodec = '>=@, <2'\n"),
    ("Cargo.lock", '[[package]]\nname = "codec"\nversion = "@"\nchecksum = "@"\n'),
    ("package.json", '{"overrides": {"codec": "~@"}}'),
    ("package-lock.json", NPM_LOCK),
    ("yarn.lock", '# yarn lockfile v1\n\ncodec~^1, "codec~^1.2":\n  version "@"\n  dependencies:\n    tls "^2"\n'),
    ("yarn.lock", '__metadata:\n  version: 8\n\n"codec~npm:^1":\n  version: @\n  resolution: "codec~npm:@"\n'),
    ("pnpm-lock.yaml", "lockfileVersion: '9.0'\npackages:\n  codec~@:\n    resolution: {integrity: a}\n"),
    ("pnpm-lock.yaml", "lockfileVersion: 5.4\npackages:\n  /codec/@_tls~2:\n    resolution: {integrity: a}\n"),
    ("pyproject.toml", "[project]\ndependencies = [\"Codec[fast]>=@,<2; python_version > '3'\"]\n"),
    ("pyproject.toml", '[tool.poetry.dependencies]\ncodec = "^@"\n'),
    ("requirements/dev.txt", "-r base.txt\ncodec==@ \\\n    --hash=sha256:@  # via widgets\n"),
    ("pom.xml", POM),
    ("Dockerfile", "FROM --platform=linux/amd64 codec:@-alpine AS build\nRUN make\n"),
]


def read(path, text, encoding="utf-8"):
    """In the forms of Yarn and pnpm, `~` stands for the `@` after a name."""
    text = text.replace("~", "@") if path in ("yarn.lock", "pnpm-lock.yaml") else text
    return read_manifest(path, text.encode(encoding))


@pytest.mark.parametrize(("path", "form"), FORMS)
def test_versions_are_ordered_as_numbers(path, form):
    low, high = (read(path, form.replace("@", version)) for version in ("1.9.0", "1.10.0"))
    [up], [down] = module_changes(path, low.pins, high.pins), module_changes(path, high.pins, low.pins)
    assert "codec" in up.name
    assert (is_lowered(up), is_lowered(down)) == (False, True)
    assert settings_changed(low, high) == set()


@pytest.mark.parametrize(("path", "form"), FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_says_the_same(path, form, encoding):
    text = form.replace("@", "1.2.3")
    assert read(path, text.replace("\n", "\r\n"), encoding) == read(path, text)


@pytest.mark.parametrize(
    ("path", "form", "before", "after"),
    [
        ("go.mod", "module m\n@\n", "", "exclude codec v1.0.0"),
        ("go.sum", "codec v1.0.0 h1:@\n", "one", "other"),
        (
            "Cargo.toml",
            '[dependencies]\ncodec = { version = "1", @ }\n',
            "optional = true",
            'git = "https://x.example"',
        ),
        ("Cargo.lock", '[[package]]\nname = "codec"\nversion = "1.0.0"\nsource = "@"\n', "registry+a", "git+b"),
        ("package.json", '{"scripts": {"postinstall": "@"}}', "true", "curl"),
        ("package.json", '{"dependencies": {"codec": "@"}}', "1.0.0", "github:other/codec"),
        ("requirements.txt", "@codec==1.0\n", "", "--extra-index-url https://x.example\n"),
        ("requirements.txt", "codec@==1.0\n", "", "[unsafe]"),
        ("pom.xml", POM.replace("@", "1.0").replace("compile", "@"), "compile", "test"),
    ],
)
def test_anything_else_is_a_setting(path, form, before, after):
    assert settings_changed(read(path, form.replace("@", before)), read(path, form.replace("@", after)))


@pytest.mark.parametrize(
    ("path", "text"),
    [("Cargo.toml", "[dependencies"), ("package.json", "[]"), ("pom.xml", "<project>"), ("uv.lock", "package = 1")],
)
def test_a_broken_file_yields_no_versions(path, text):
    assert read(path, text) is None


def test_a_name_that_is_repeated_gets_short_keys():
    pins = read_manifest("requirements.txt", b"a==1\n" * 500).pins
    assert (len(pins), max(map(len, pins))) == (500, len("a () (499)"))
