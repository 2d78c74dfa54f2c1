import pytest

from shelduck.config import load
from shelduck.policy import Rights
from shelduck.semantic import MetricRequest, Model
from tests.support import plain, write


class World:
    """A semantic model over tables in plain DuckDB."""

    def __init__(self, root, data, semantic, policies=None, **settings):
        self.db = plain()
        self.db.execute(f"SET threads = 1; SET TimeZone = '{settings.get('timezone', 'UTC')}'; {data}")
        tables = {name: {"files": "unused.parquet"} for (name,) in self.db.execute("SHOW TABLES").fetchall()}
        files = {"shelduck.yaml": {**settings, "tables": tables}, "semantic/model.yaml": semantic}
        self.config = load(write(root, files | ({"policies.yaml": policies} if policies else {})))
        self.model = None if policies else self.under(None)

    def under(self, role):
        return Model(Rights(self.config, role))

    def sql(self, metrics, by="", **rest):
        return self.model.compile(MetricRequest(tuple(metrics.split()), tuple(by.split()), **rest)).sql

    def rows(self, metrics, by="", **rest):
        return self.db.execute(self.sql(metrics, by, **rest)).fetchall()


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return lambda *args, **settings: World(tmp_path_factory.mktemp("project"), *args, **settings)
