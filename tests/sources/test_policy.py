"""The policy suite over files and databases."""

import pytest

from tests.policy_suite import TABLES, check_policies


@pytest.mark.parametrize("ending", ["parquet"])
def test_files(tmp_path, ending):
    def declare(db):
        for name in TABLES:
            db.execute(f"COPY {name} TO '{tmp_path}/{name}.{ending}'")
        return {"tables": {name: {"files": f"{name}.{ending}"} for name in TABLES}}

    check_policies(tmp_path, declare)
