import pytest

from bot.base.limits import TooLarge
from bot.base.yaml_file import parse_yaml

BOMB = "a0: &a0 [x, x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    "text",
    [BOMB, "a: &a [*a]", f"a: &a {'x' * 9000}\nb: [{'*a, ' * 500}]", "#" * (1 << 21)],
    ids=["aliases of aliases", "circle", "repeated text", "long"],
)
def test_the_oversized_is_refused(text):
    with pytest.raises(TooLarge, match=r"file\.yaml: .*limit"):
        parse_yaml(text.encode(), "file.yaml")


def test_ordinary_aliases_work():
    assert parse_yaml(b"a: &a {x: y}\nb: {<<: *a}", "file.yaml")["b"] == {"x": "y"}
