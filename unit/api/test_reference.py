from docs import generate


def test_the_reference_is_what_make_generate_writes():
    assert [path.name for path, text in generate.pages().items() if path.read_text() != text] == []
