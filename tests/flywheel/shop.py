"""A small shop, for the flywheel's tests and the evals'."""

import datetime as dt
import shutil

from shelduck.session.feedback import give_feedback
from tests.support import write

TODAY = dt.date(2026, 9, 15)
DATA = {
    "customers.parquet": """select * from (values
        (1, 'Ada', 'east', 'ada@a.example', 'SSN-111'), (2, 'Bo', 'east', 'bo@b.example', 'SSN-222'),
        (3, 'Zanzibar Ltd', 'west', 'z@c.example', 'SSN-333')) t(id, name, region, email, ssn)""",
    "orders.parquet": """select * from (values
        (1, 1, timestamp '2026-08-03 10:00', 'web', 'done', 10), (2, 1, '2026-08-31 23:00', 'store', 'returned', 20),
        (3, 2, '2026-07-01 00:00', 'web', 'done', 40), (4, 3, '2026-08-05 09:00', 'web', 'done', 7777),
        (5, 2, '2025-03-05 09:00', 'store', 'done', 5)) t(id, customer_id, ordered_at, channel, status, fee)""",
    "salaries.parquet": "select 'Quentin' as person, 91234 as pay",
}
FILES = {
    "shelduck.yaml": {"tables": {name.removesuffix(".parquet"): {"files": name} for name in DATA}},
    "policies.yaml": """
        roles:
          admin: {tables: all, console: true}
          analyst:
            tables:
              customers: {rows: region = $region, deny: [ssn], mask: {email: "'***'"}}
              orders: {follows: customers}
        """,
    "semantic/shop.yaml": """\
        # What the shop's tables mean.
        tables:
          customers: {key: [id]}
          orders:
            description: One row per order.   # since 2025
            key: [id]
            time: ordered_at
            references:
              customers: {customer_id: id}
            columns:
              status: done or returned

        dimensions:
          region: {table: customers, sql: region}
          customer: {table: customers, sql: name}
          channel:
            table: orders
            sql: channel
            values: {web: [online], store: [NO]}

        metrics:
          fees:
            table: orders
            sql: sum(fee)     # in euros
            synonyms: [charges]

          # Counts every order, returned or not.
          order_count: {table: orders, sql: count(*), synonyms: [orders]}
          average_fee: {formula: fees / order_count}
        """,
    "verified/shop.yaml": """\
        # Reviewed by finance.
        - name: dearest
          questions:
            - Which order was dearest through {channel}?   # the usual wording
          parameters:
            channel: {dimension: channel}
          sql: |
            select id from orders where channel = $channel
            order by fee desc limit 1
        """,
}


def make_shop(data, root, files=None):
    shutil.copytree(data, root, dirs_exist_ok=True)
    return write(root, FILES | (files or {}))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def ask(project, question, role="admin"):
    with project.session(role, {"region": "east"}, TODAY, user="asker") as session:
        return session.ask(question)


def vote(project, question, sql, user="u1", up=True, **fields):
    fields = {"source": "agent", "role": "admin", "day": TODAY} | fields
    return give_feedback(project.store, question=question, sql=sql, user=user, up=up, **fields)
