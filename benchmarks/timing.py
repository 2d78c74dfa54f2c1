"""What the benchmarks share. Peers import it too, so it needs only the standard library."""

import datetime as dt
import json
import statistics
import sys
import time

Q3 = """
select l_orderkey, sum(l_extendedprice * (1 - l_discount)) as revenue, o_orderdate, o_shippriority
from customer, orders, lineitem
where c_mktsegment = 'BUILDING' and c_custkey = o_custkey and l_orderkey = o_orderkey
  and o_orderdate < date '{day}' and l_shipdate > date '{day}'
group by l_orderkey, o_orderdate, o_shippriority order by revenue desc, o_orderdate limit 10
"""


def day(number):
    """A different date for every request, so that no cache gains anything."""
    return dt.date(1993, 1, 1) + dt.timedelta(number)


def medians(runs, *works, warm=3):
    """The median milliseconds of each `work(number)`. They take turns, so that all meet the same noise."""
    samples = [[] for _ in works]
    for number in range(warm + runs):
        for work, taken in zip(works, samples, strict=True):
            started = time.perf_counter()
            work(number)
            taken.append((time.perf_counter() - started) * 1e3)
    return [statistics.median(taken[warm:]) for taken in samples]


def peer_main(timed, answer):
    """`PEER.py DATA time` prints each call's milliseconds as JSON; `PEER.py DATA answer` answers one request."""
    if sys.argv[2] == "answer":
        print(answer(day(0)))
    else:
        print(json.dumps({name: medians(100, lambda n, work=work: work(day(n)))[0] for name, work in timed.items()}))
