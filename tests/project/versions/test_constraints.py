import pickle

import pytest

from bot.project.deps.bumps import module_changes, reaches
from bot.project.deps.manifests import read_manifest
from bot.project.versions import constraints, order

FORMS = {
    "requirements.txt": "codec@\n",
    "package.json": '{"dependencies": {"codec": "@"}}',
    "Cargo.toml": '[dependencies]\ncodec = "@"\n',
    "pyproject.toml": '[tool.poetry.dependencies]\ncodec = "@"\n',
    "pom.xml": "<project><dependency><artifactId>codec</artifactId><version>@</version></dependency></project>",
    "go.mod": "require codec @\n",
}


@pytest.mark.parametrize(
    ("path", "before", "wanted", "enough", "too_little"),
    [
        ("requirements.txt", "==1.0", "==1.2", ["==1.3", ">=1.2", "==1.2.0"], ["==1.1", ">=1.0", "==1.2rc1"]),
        ("requirements.txt", ">=1.0", ">=1.0,!=1.5.0", [">=1.6", ">=1.1,!=1.5.0", "==1.4"], ["==1.5.0", ">=1.1"]),
        ("requirements.txt", ">=1.0", "==1.2", ["==1.2.0"], ["==1.3", ">=1.2", ">=1.3"]),
        ("requirements.txt", ">=1.0", ">=1.0,<2", [">=1.4,<2", "~=1.4"], ["==2.1", ">=1.4"]),
        ("requirements.txt", ">=1.0,<2", ">=1.0,<3", [">=1.1,<3", ">=1.0"], [">=1.1,<2"]),
        ("requirements.txt", "==1.2", "==1.2+fips", ["==1.3+fips"], ["==1.3", ">=1.3"]),
        ("requirements.txt", "==2.0", "==1!1.0", ["==1!1.1"], ["==3.0"]),
        ("requirements.txt", "==2.0", "==1.9", [], ["==2.1"]),
        ("package.json", "^1.0.0", "^1.2.0", ["^1.3.0", "^2.0.0", "1.2.5", ">= 1.2.0"], ["~1.1.0", "^1.0.0 || ^2.0.0"]),
        ("package.json", "^1.0.0", "1.2.0", [], ["1.3.0", "^1.2.0"]),
        ("package.json", "1.0.0-rc1", "1.0.0-rc9", ["1.0.0"], ["1.0.0-rc10"]),
        ("Cargo.toml", "1.0", "=1.2.0", [], ["1.2.0", "1.3"]),
        ("Cargo.toml", "0.1", "0.2", ["0.3", ">=0.2.1, <0.4", "0.2.*"], ["0.1.9"]),
        ("pyproject.toml", "^1.0", "~1.2", ["1.2.4", "^2.0"], ["^1.2", "1.3", "*"]),
        ("pyproject.toml", "^1.0", "^1.0, !=1.5", ["^1.6"], ["^1.1"]),
        ("pom.xml", "5.2.0.RELEASE", "5.2.3.RELEASE", ["5.2.3", "5.3.0", "[5.2.4,6)"], ["5.2.3.RC1", "[5.2,6)"]),
        ("pom.xml", "2.13.4", "2.13.4.redhat-00001", ["2.13.5.redhat-00001"], ["2.13.4", "2.13.5"]),
        ("go.mod", "v2.0.0+incompatible", "v2.1.0+incompatible", ["v2.2.0+incompatible"], ["v2.1.0-rc.1+incompatible"]),
    ],
)
def test_a_branch_has_a_change_of_constraint_only_if_it_rules_out_what_that_rules_out(
    path, before, wanted, enough, too_little
):
    def pins(text):
        return read_manifest(path, FORMS[path].replace("@", text).encode()).pins

    [change] = module_changes(path, pins(before), pins(wanted))
    assert [text for text in (wanted, *enough, before, *too_little) if reaches(change, pins(text)["codec"])] == [
        wanted,
        *enough,
    ]


@pytest.mark.parametrize(
    "constraint",
    [
        *(constraints.locked_at("1.2.3", each) for each in (*order.ECOSYSTEMS.values(), order.go_release)),
        constraints.npm_range("^1.2 || 3.x"),
        constraints.cargo_range("1.2"),
        constraints.poetry_range("^1.2"),
        constraints.maven_range("[1.2,2)"),
    ],
)
def test_the_server_can_keep_a_constraint_between_jobs(constraint):
    assert pickle.loads(pickle.dumps(constraint)).meets(constraint, None)
