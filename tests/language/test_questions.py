import pytest

from shelduck.errors import Unanswered
from tests.language.domains import cases, notation


def meaning_of(asker, question):
    try:
        return notation(asker.read(question))
    except Unanswered:
        return "none"


@pytest.mark.parametrize(("question", "meaning"), cases("hotels.txt"))
def test_hotels(hotels, question, meaning):
    assert meaning_of(hotels, question) == meaning


@pytest.mark.parametrize(("question", "meaning"), cases("support.txt"))
def test_support_desk(support, question, meaning):
    assert meaning_of(support, question) == meaning
