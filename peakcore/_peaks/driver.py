"""The one driver of the peak methods, wherever the rows are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._inputs.arguments import enough_rows
from peakcore._inputs.arrays import Data, unshifted
from peakcore._metrics.encoding import layout_of
from peakcore._peaks.climbing import on_summits
from peakcore._peaks.picking import Picks, Rules
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import Widths


class Selection(NamedTuple):
    """What a method has picked. Rows are numbered as the caller's are."""

    picks: Picks
    are_rows: bool = True
    candidates: Indices | None = None
    depth: int | None = None


class PeakProblem(ABC):
    """Checked rows, and the width of the kernel that stands on each. The driver sees them only
    through the abstract methods, each of which makes a few passes."""

    data: Data[Rows]  # gives the columns
    widths: Widths
    team: Team
    weights: Floats | None = None  # of the rows as given, if those are in memory

    @property
    def scale(self) -> Floats:
        return self.widths.scale

    @abstractmethod
    def n_distinct(self, enough: int) -> int:
        """How many rows of positive weight differ, or any number from `enough` up."""

    @abstractmethod
    def select_exactly(self, rules: Rules) -> Selection: ...

    @abstractmethod
    def select_quickly(self, rules: Rules, depth: int | None) -> Selection: ...

    @abstractmethod
    def farthest_first(self, centers: Floats, count: int) -> tuple[Indices, Floats]:
        """Rows and their points, each the farthest from the centres and from those before it."""

    @abstractmethod
    def shift_sums(self, targets: Floats) -> Floats:
        """Each target's potential and, in further columns, its mean-shift vector times that."""

    @abstractmethod
    def labels(self, centers: Floats) -> Indices: ...

    def result(self, selection: Selection, is_polished: bool) -> Peaks:
        return self.peaks(selection, unshifted(selection.picks.centers, self.data.shifts))

    def peaks(self, selection: Selection, centers: Floats | None) -> Peaks:
        picks, are_rows, candidates, depth = selection
        return Peaks(
            centers=centers,
            indices=picks.rows if are_rows else None,
            heights=picks.heights,
            labels=self.labels(picks.centers),
            radius=self.widths.radius,
            sigma=self.widths.sigma,
            candidates=candidates,
            depth=depth,
            metric=None,
            _layout=layout_of(len(self.scale), self.data.names, self.data.shifts),
            _shifted_centers=picks.centers,
            _scale=self.scale,
        )


def find_peaks(problem: PeakProblem, rules: Rules, select: Callable[[Rules], Selection]) -> Peaks:
    if rules.n_clusters is not None:
        enough_rows(rules.n_clusters, problem.n_distinct(rules.n_clusters))
    picks = (selection := select(rules)).picks
    if (missing := (rules.n_clusters or 0) - len(picks.rows)) > 0:
        picks = picks.extended(*problem.farthest_first(picks.centers, missing))
    if rules.polish:
        picks = on_summits(picks, problem.shift_sums, problem.scale, rules, problem.team)
    peaks = problem.result(selection._replace(picks=picks), rules.polish)
    weights = problem.weights if peaks._layout["n_columns"] <= 2 else None
    # A copy, since the array may be the caller's.
    return replace(
        peaks, _squash=rules.squash, _weights=None if weights is None else weights.copy()
    )
