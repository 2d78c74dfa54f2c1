"""Revenue by store manager: the engine sums the large table, and the small reply is joined with PostgreSQL here."""

from pathlib import Path

import shelduck

with shelduck.open(Path(__file__).parent).session(role="regional", claims={"region": "east"}) as session:
    by_store = session.sql("SELECT store_id, sum(amount) AS revenue FROM sales GROUP BY store_id")
    print(
        session.sql(f"""
            SELECT manager, sum(revenue) AS revenue
            FROM {by_store.handle} JOIN stores ON stores.id = store_id
            GROUP BY manager ORDER BY manager
        """)
    )
