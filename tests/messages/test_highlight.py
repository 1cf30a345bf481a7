from bot.messages.highlight import highlighted

LINES = [" func A() {", "-\twait(10) // soon", "+\twait(30) // soon", " }"]


def test_lines_have_the_numbers_of_the_commits_file():
    assert [line.number for line in highlighted("a.go", 8, LINES)] == [7, None, 8, 9]


def test_the_changed_word_is_marked_and_coloured():
    pieces = highlighted("a.go", 8, LINES)[2].pieces
    assert [(piece.text, piece.syntax) for piece in pieces if piece.marked] == [("30", "number")]
    assert "".join(piece.text for piece in pieces) == "\twait(30) // soon"
