"""`make bench`: Shelduck beside its peers. It rewrites the table and chart of docs/performance.md.

With names of paths as arguments, such as `compiling`, it runs only those and writes nothing.
"""

import os
import platform
import re
import sys
from pathlib import Path

import duckdb
import paths
import vl_convert

DOCS = Path(__file__).parents[1] / "docs"


def line(row):
    ratio, digits = row.ours / row.theirs, 2 if row.ours < 10 else 0
    cells = [row.path, f"{row.ours:,.{digits}f}", row.other, f"{row.theirs:,.{digits}f}", f"**{ratio:.2f}**"]
    return f"| {' | '.join(cells)} | {row.goal:.2f}{'' if ratio <= row.goal else ', missed'} |"


def chart(rows):
    values = [{"path": f"{row.path} ÷ {row.other}", "ratio": row.ours / row.theirs, "goal": row.goal} for row in rows]
    title = "Shelduck's time ÷ the other's. Shorter is faster; the tick is the goal."
    return {
        "data": {"values": values},
        "width": 380,
        "encoding": {"y": {"field": "path", "sort": None, "title": None, "axis": {"labelLimit": 420}}},
        "layer": [
            {
                "mark": {"type": "bar", "color": "#2a7f8e"},
                "encoding": {"x": {"field": "ratio", "type": "quantitative", "title": title}},
            },
            {
                "mark": {"type": "tick", "color": "#c2571a", "thickness": 2},
                "encoding": {"x": {"field": "goal", "type": "quantitative"}},
            },
        ],
    }


def main(names):
    rows = []
    for measure in [getattr(paths, name) for name in names] or paths.ALL:
        for row in measure():
            rows.append(row)
            print(line(row), flush=True)
    if not names:
        versions = f"Python {platform.python_version()}, DuckDB {duckdb.__version__}"
        machine = f"{os.cpu_count()} cores, {platform.machine()}, {versions}."
        head = ["| Path | Shelduck, ms | Beside | Its ms | Ratio | Goal |", "|---|--:|---|--:|--:|--:|"]
        table = "\n".join(["<!-- make bench -->", *head, *map(line, rows), "", machine, "<!-- end -->"])
        page = DOCS / "performance.md"
        page.write_text(re.sub(r"(?s)<!-- make bench -->.*<!-- end -->", table, page.read_text()))
        (DOCS / "images" / "performance.svg").write_text(vl_convert.vegalite_to_svg(chart(rows)))


if __name__ == "__main__":
    main(sys.argv[1:])
