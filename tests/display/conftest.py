import pytest

from shelduck.engine import Provenance, Result
from tests.support import plain


@pytest.fixture(scope="session")
def rows():
    """A query's result, as the engine would give it."""
    db = plain()

    def run(sql):
        described = db.execute(sql).description
        return Result([c[0] for c in described], [str(c[1]) for c in described], db.fetchall(), Provenance(sql))

    return run
