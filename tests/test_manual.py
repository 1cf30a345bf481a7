import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.tools.demo import first_pull
from tests.tools.reference import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_shows_the_comment_of_the_demo(world):
    pull = first_pull(world)
    world.visit(pull)
    comment = re.sub(r"\[`[0-9a-f]+`\]\(\S+\) ", "", pull.bot_comments[0].body)
    posted = iter(re.sub(r"\[(.*?)\]\(\S+?\)", r"\1", comment).splitlines())
    quoted = re.findall(r"(?m)^> (.*?)\\?$", PAGES[0].read_text())
    assert quoted
    assert [line for line in quoted if line not in posted] == []


def links(page):
    inline = (
        child for token in MarkdownIt("gfm-like", {"linkify": False}).parse(page) for child in token.children or ()
    )
    return [urlsplit(target) for each in inline if (target := each.attrs.get("href") or each.attrs.get("src"))]


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", page)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def is_broken(link):
        target = page.parent / link.path if link.path else page
        return not target.exists() or (link.fragment and link.fragment not in anchors(target.read_text()))

    assert [link.geturl() for link in links(page.read_text()) if not link.scheme and is_broken(link)] == []
