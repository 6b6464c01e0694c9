"""How far the scores of `cluster` depend on its constants."""

import numpy as np

import peakcore as pc
from peakcore._auto import tuning
from tools.scoreboard.suites import Labelled, suite

DEFAULTS = {name: value for name, value in vars(tuning).items() if name.isupper()}
FACTORS = (1, 0.75, 1.25)
FOLDERS = ("real", "tables", "battery")


def scores(sets: list[Labelled], factors: dict[str, float]) -> np.ndarray:
    vars(tuning).update({name: value * factors.get(name, 1) for name, value in DEFAULTS.items()})
    return np.array([each.score(pc.cluster(each.X).labels) for each in sets])


def main() -> None:
    suites = [suite(folder) for folder in FOLDERS]
    sets = [each for one in suites for each in one]
    owners = np.repeat(range(len(suites)), list(map(len, suites)))
    shares = (owners == np.arange(len(suites))[:, None]) / np.bincount(owners)[:, None]
    usual, moved = scores(sets, {}), {}
    print(f"{'':24}" + "".join(f"{folder:>16}" for folder in FOLDERS))
    print(f"{'as they are':24}" + "".join(f"{score:16.3f}" for score in shares @ usual))
    for name in DEFAULTS:
        moved[name] = np.array([usual, *(scores(sets, {name: by}) for by in FACTORS[1:])])
        changes = shares @ (moved[name][1:] - usual).T
        print(f"{name:24}" + "".join(f"{change:+8.3f}" for change in changes.flat), flush=True)

    # Each constant takes whichever of its three values is best on every other set.
    held_out = np.empty(len(sets))
    for half in (0, 1):
        tested = np.arange(len(sets)) % 2 == half
        weights = shares.sum(axis=0) * ~tested
        chosen = {name: FACTORS[(found @ weights).argmax()] for name, found in moved.items()}
        held_out[tested] = scores([sets[i] for i in np.flatnonzero(tested)], chosen)
    print(f"{'chosen on the other half':24}" + "".join(f"{x:16.3f}" for x in shares @ held_out))


main()
