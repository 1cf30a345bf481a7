import pytest

from bot.threads.description import read_note


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("```release-note\r\nFaster.\r\nSafer.\r\n```", "Faster.\nSafer."),
        ("```release-noteNONE\n```", "NONE"),
        ("```release-notes\nFaster.\n```", "Faster."),
        ("```release-noteSafer.```", "Safer."),
        ("```release-notesupport for v2```", "support for v2"),
        ("``` Release-Note\nFaster.\n```", "Faster."),
        ("**Release note**:\r\n<!-- Write it below -->\r\n```\r\nFaster.\r\n```", "Faster."),
        ("**Release note**:\n```release-note\nFaster.\n```", "Faster."),
        ("<!-- ```release-note\nExample\n``` -->\n```release-note\n\n```", ""),
        ("````release-note\nUse ```x```.\n````", "Use ```x```."),
        ("```\nJust code\n```", ""),
    ],
)
def test_release_notes_as_people_write_them(body, note):
    assert read_note(body) == note
