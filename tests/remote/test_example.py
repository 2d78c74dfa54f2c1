import runpy
import shutil
from pathlib import Path

import shelduck
from shelduck.sources.extensions import load_extension
from tests.support import plain


def test_the_warehouse_example(trino, postgres, tmp_path, monkeypatch, capsys):
    db = plain().execute("""CREATE TABLE sales AS SELECT i % 4 AS store_id, ['east', 'west'][i % 2 + 1] AS region,
        1.5 AS amount, 'HIDDEN' AS card, DATE '2024-01-01' AS day FROM range(400) t(i)""")
    name = trino.share(db, tmp_path / "data")["tables"]["sales"]["paths"]["lake"]["table"].removeprefix("trino.")
    load_extension(db, "postgres_scanner")
    db.execute(f"""ATTACH '{postgres.url}' AS crm (TYPE postgres); CREATE OR REPLACE TABLE crm.public.stores AS
        SELECT i AS id, ['east', 'west'][i % 2 + 1] AS region, ['Ann', 'Bo'][i % 2 + 1] AS manager
        FROM range(4) t(i)""")
    root = shutil.copytree(Path(__file__).parents[2] / "examples/warehouse", tmp_path / "warehouse")
    (root / "shelduck.yaml").write_text((root / "shelduck.yaml").read_text().replace("hive.retail.sales", name))
    monkeypatch.setenv("TRINO_URL", trino.url)
    monkeypatch.setenv("CRM_URL", postgres.url)
    runpy.run_path(str(root / "join.py"))
    shown = capsys.readouterr().out
    assert "Ann" in shown and "300" in shown and "Bo" not in shown
    with shelduck.open(root).session(role="regional", claims={"region": "east"}, now="2024-01-02") as session:
        assert session.ask("revenue by manager yesterday").result.rows == [("Ann", 300)]
