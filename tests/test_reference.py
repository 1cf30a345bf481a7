import jsonschema
import pytest
import yaml

from tests.tools.reference import ROOT, generated, schema


def test_generated_files_are_current():
    assert [path.name for path, text in generated().items() if path.read_text() != text] == [], "run `make reference`"


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ((ROOT / "config/example.yaml").read_text(), True),
        ("repositories: {a/b: {upstream: c/d, content: off, features: ci, owners: }}", True),
        ("repositories: {a/b: {upstream: c/d, features: [tide]}}", False),
        ("repositories: {a/b: {upstraem: c/d}}", False),
        ("repositories: {a/b: {convention: prefix}}", False),
        ("sweep_seconds: 5", False),
    ],
)
def test_the_schema(text, valid):
    assert jsonschema.Draft202012Validator(schema()).is_valid(yaml.safe_load(text)) == valid
