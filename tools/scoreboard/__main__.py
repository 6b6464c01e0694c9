"""Time each job beside its peer, with the same threads, after comparing their answers."""

import argparse
import sys
from collections import defaultdict
from statistics import geometric_mean

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import Absent
from tools.scoreboard import distances, kmeans, kmedoids, peaks
from tools.scoreboard.rows import best_time, extra_megabytes

FAMILIES = (peaks, kmeans, distances, kmedoids)


def main() -> int:
    parser = argparse.ArgumentParser(prog="dev.py bench", description=__doc__)
    parser.add_argument("name", nargs="*", help="run the rows that contain all these words")
    parser.add_argument("--full", action="store_true", help="run every case")
    options = parser.parse_args()
    rows = [row for family in FAMILIES for row in family.rows()]
    rows = [row for row in rows if all(word in f"{row.group} {row.case}" for word in options.name)]
    if not rows:
        parser.error(f"no row contains {' '.join(options.name)}")
    if not options.full:
        rows = [row for row in rows if row.quick] or rows

    pc.show_config()
    print(f"\n{'job':52}{'ours, ms':>10}{'peer, ms':>11}{'ratio':>8}{'our MB':>8}  peer: answers")
    ratios, failed = defaultdict(list), False
    for row in rows:
        print(f"{row.group + ', ' + row.case:52}", end="", flush=True)
        try:
            race = row.prepare()
            (ours, our_answer), (theirs, their_answer) = best_time(race.ours), best_time(race.peer)
            verdict = race.compare(our_answer, their_answer)
        except (Absent, AssertionError) as error:
            failed |= isinstance(error, AssertionError)
            print(f"{'skipped' if isinstance(error, Absent) else 'FAILED'}: {error}")
            continue
        ratios[row.group].append(theirs / ours)
        print(
            f"{ours * 1e3:10.3f}{theirs * 1e3:11.3f}{theirs / ours:8.2f}"
            f"{extra_megabytes(race.ours):8.0f}  {race.peer_name}: {verdict}"
        )
    print(f"\n{'group':52}{'cases':>10}{'geo. mean':>11}{'least':>8}")
    for group, found in ratios.items():
        print(f"{group:52}{len(found):10}{geometric_mean(found):11.2f}{min(found):8.2f}")
    return failed


sys.exit(main())
