"""Time each job beside its peer, with the same threads, after comparing their answers."""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import Absent
from tools.scoreboard import (
    automatic,
    choosing,
    cliffs,
    constrained,
    density,
    distances,
    distributed,
    embeddings,
    hierarchies,
    kmeans,
    kmedoids,
    limits,
    mixtures,
    peaks,
    predicting,
    relatives,
    scaling,
    sparse,
)
from tools.scoreboard.rows import measure

FAMILIES = (
    peaks,
    kmeans,
    distances,
    predicting,
    kmedoids,
    automatic,
    choosing,
    embeddings,
    sparse,
    hierarchies,
    density,
    mixtures,
    relatives,
    cliffs,
    constrained,
    limits,
    scaling,
    distributed,
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="dev.py bench", description=__doc__)
    parser.add_argument("name", nargs="*", help="run the rows that contain all these words")
    parser.add_argument("--full", action="store_true", help="run every case")
    parser.add_argument("--record", type=Path, help="keep results in this file, and resume from it")
    options = parser.parse_args()
    rows = [row for family in FAMILIES for row in family.rows()]
    rows = [row for row in rows if all(word in f"{row.group} {row.case}" for word in options.name)]
    if not rows:
        parser.error(f"no row contains {' '.join(options.name)}")
    if not options.full:
        rows = [row for row in rows if row.quick] or rows

    pc.show_config()
    print(f"\n{'job':60}{'ours, ms':>10}{'peer, ms':>11}{'ratio':>8}{'our MB':>8}  peer: answers")
    record, ratios = options.record, defaultdict(list)
    known = json.loads(record.read_text()) if record and record.exists() else {}
    failed = False
    for row in rows:
        name = f"{row.group}, {row.case}"
        print(f"{name:60}", end="", flush=True)
        try:
            found = known[name] = known.get(name) or measure(row)
        except (Absent, AssertionError) as error:
            failed |= isinstance(error, AssertionError)
            print(f"{'skipped' if isinstance(error, Absent) else 'FAILED'}: {error}")
            continue
        if record:
            record.write_text(json.dumps(known, indent=1))
        ours, theirs, megabytes, verdict = found
        ratios[row.group].append(theirs / ours)
        print(
            f"{ours * 1e3:10.3f}{theirs * 1e3:11.3f}{theirs / ours:8.2f}{megabytes:8.0f}  {verdict}"
        )
    print(f"\n{'group':60}{'cases':>10}{'geo. mean':>11}{'least':>8}")
    for group, found in ratios.items():
        print(f"{group:60}{len(found):10}{geometric_mean(found):11.2f}{min(found):8.2f}")
    return failed


sys.exit(main())
