"""The same likelihood as `likelihood`, for a state that many throws share.

The softmax weights are computed once, with the rungs and steep λ side by side in a vector's lanes.
Then the noise is split in two: a Gaussian of variance σ² is two of variance σ²/2 in a row. The first
blurs the weights onto a grid about σ apart, once per state. The second, per throw, reads only the
nodes halfway between the throw and the targets: some hundred in place of thousands. Every term is
positive, so even tiny likelihoods keep their relative precision. Those too tiny for float32 are
summed in log space.
"""

import math
from typing import NamedTuple

import numpy as np

from .elementary import LOG2_E, TAIL_REACH, bell, exp2_precise
from .jit import Double1, Double2, Index1, Index2, Single1, Single2, helper, kernel
from .ladder import POWERS, RUNGS, Ladder, count_gentle, interpolate_rungs, log_offsets, store_log_ratio
from .lanes import (
    LANES,
    aligned,
    flush_denormals,
    lane_numbers,
    load,
    padded,
    registers,
    restore_denormals,
    splat,
    store,
    store_first,
    where,
)
from .likelihood import (
    Scratch,
    closeness_of_best,
    make_scratch,
    measure_closeness,
    sum_in_log_space,
    value_range,
    view_from,
)
from .products import multiply_into
from .targets import Lattice, Targets

_NODE_STEP = 0.67  # in σ; the grid's aliasing error is 2·exp(-π²/2·0.67²), or 3e-5
_MARGIN = 2.1  # in σ, around the halfway points; leaves out 1e-5
_HEADROOM = 90.0  # bits by which weights are scaled up, to use all of float32's range
_TRUSTED = 2.0 ** (-(TAIL_REACH**2 / 2 - 10) * LOG2_E)  # smaller likelihoods may miss distant targets
_ROWS = 4  # rows of nodes read at once


class Grid(NamedTuple):
    """The nodes that hold the weights: the lattice itself when σ is too narrow to coarsen it."""

    coarse: bool
    step: float
    width: float  # of the Gaussian between a throw and a node


class Table(NamedTuple):
    """Working memory for one thread, besides `Scratch`."""

    rates: Single1  # per lane
    lifts: Single1  # per lane: bits added to each weight
    weights: Single1  # [lattice row, lattice column, lane], zero off the targets
    blur: Single2  # [x or y], each a flat [node, lattice point] matrix
    half_blurred: Single1  # [node row, lattice column, lane]
    nodes: Single1  # [node row, node column, lane]
    bells: Single2  # [x or y, node]
    windows: Index2  # [throw, first and end column, first and end row]
    extent: Index1  # the same, around all of a state's windows
    totals: Single1  # per lane
    sums: Single2  # [throw, lane]


def recurring_log_likelihoods(
    targets: Targets, lattice: Lattice, sigma: float, ladder: Ladder, values: Single2, starts: Index1, throws: Double2
) -> tuple[Single2, Double1]:
    """As `one_off_log_likelihoods`, where `throws[starts[s]:starts[s + 1]]` share `values[s]`.

    A throw's result does not depend on which others come with it.
    """
    if values.shape != (len(starts) - 1, len(targets.x)) or starts[-1] != len(throws):
        raise ValueError(f"values of shape {values.shape} do not fit these throws and targets")
    if _NODE_STEP * sigma >= 1.5 * lattice.step:
        grid = Grid(True, _NODE_STEP * sigma, sigma / math.sqrt(2))
    else:
        grid = Grid(False, lattice.step, sigma)
    table = _make_table(lattice, grid, sigma, ladder, int(np.diff(starts).max()))
    scratch = make_scratch(targets, ladder)
    relative = np.empty((len(throws), len(ladder.rates)), np.float32)
    bits = np.empty(len(throws))
    _recurring(targets, lattice, grid, sigma, ladder, values, starts, throws, scratch, table, relative, bits)
    return relative, log_offsets(targets, sigma, bits)


def _make_table(lattice: Lattice, grid: Grid, sigma: float, ladder: Ladder, throws: int) -> Table:
    lanes = padded(RUNGS + len(ladder.rates))
    side = max(lattice.rows, lattice.columns)
    nodes = int((side * lattice.step + (TAIL_REACH + 2 * _MARGIN) * sigma) / grid.step) + 2 if grid.coarse else side
    rates, lifts, totals = aligned(3, lanes)
    weights = aligned(lattice.rows * lattice.columns * LANES)
    weights[:] = 0
    return Table(
        rates=rates,
        lifts=lifts,
        weights=weights,
        blur=aligned(2, nodes * side),
        half_blurred=aligned(nodes * side * LANES),
        nodes=aligned(nodes * nodes * LANES) if grid.coarse else weights,
        bells=aligned(2, padded(nodes + _ROWS)),
        windows=np.empty((throws, 4), np.int64),
        extent=np.empty(4, np.int64),
        totals=totals,
        sums=aligned(throws, lanes),
    )


@kernel
def _recurring(
    targets: Targets,
    lattice: Lattice,
    grid: Grid,
    sigma: float,
    ladder: Ladder,
    values: Single2,
    starts: Index1,
    throws: Double2,
    scratch: Scratch,
    table: Table,
    relative: Single2,
    bits: Double1,
) -> None:
    mode = flush_denormals()
    for state in range(len(values)):
        first, end = starts[state], starts[state + 1]
        _sum_lanes(targets, lattice, grid, sigma, ladder, values[state], throws[first:end], table)
        _finish(
            targets, sigma, ladder, values[state], throws[first:end], scratch, table, relative[first:], bits[first:]
        )
    restore_denormals(mode)


@helper
def _sum_lanes(
    targets: Targets,
    lattice: Lattice,
    grid: Grid,
    sigma: float,
    ladder: Ladder,
    values: Single1,
    throws: Double2,
    table: Table,
) -> None:
    """Fill in `totals` and each throw's `sums`."""
    best, spread = value_range(values)
    lanes = _assign_lanes(ladder, spread, table)
    _find_windows(targets, lattice, grid, sigma, throws, table)
    scale = grid.step**2 / (math.pi * grid.width**2) if grid.coarse else 1.0
    for lane in range(0, lanes, LANES):
        rates, lifts = load(table.rates, lane), load(table.lifts, lane)
        total = splat(0.0)
        for target in range(len(lattice.cell)):
            weight = exp2_precise(lifts - rates * (best - values[target]))
            store(table.weights, lattice.cell[target] * LANES, weight)
            total += weight
        store(table.totals, lane, total)
        if grid.coarse:
            _blur_onto_nodes(lattice, grid, table)
        for throw in range(len(throws)):
            for axis in range(2):
                first, end = table.windows[throw, 2 * axis], table.windows[throw, 2 * axis + 1]
                start = targets.box[0, axis] + first * grid.step - throws[throw, axis]
                _fill_bells(table.bells[axis], start, grid, end - first)
            store(table.sums[throw], lane, _read_window(table.windows[throw], table) * scale)


@helper
def _assign_lanes(ladder: Ladder, spread: float, table: Table) -> int:
    """Give the first lanes to the rungs and the next to the steep λ. Returns how many are in use."""
    gentle = count_gentle(ladder, spread)
    for lane in range(len(table.rates)):
        if lane < RUNGS:
            table.rates[lane] = POWERS[lane] * ladder.spacing[gentle]
            table.lifts[lane] = _HEADROOM + 0.5 * spread * table.rates[lane]
        else:
            table.rates[lane] = ladder.rates[min(gentle + lane - RUNGS, len(ladder.rates) - 1)]
            table.lifts[lane] = _HEADROOM
    return RUNGS + len(ladder.rates) - gentle


@helper
def _find_windows(targets: Targets, lattice: Lattice, grid: Grid, sigma: float, throws: Double2, table: Table) -> None:
    """The nodes that each throw reads, none if it is out of reach, and the extent of all nodes."""
    for axis in range(2):
        length = targets.box[1, axis] - targets.box[0, axis]
        least, most = 1 << 40, -(1 << 40)
        for throw in range(len(throws)):
            position = throws[throw, axis] - targets.box[0, axis]
            low, high = max(position - TAIL_REACH * sigma, 0.0), min(position + TAIL_REACH * sigma, length)
            first = end = 0
            if low <= high:
                if grid.coarse:
                    low, high = 0.5 * (position + low) - _MARGIN * sigma, 0.5 * (position + high) + _MARGIN * sigma
                first, end = math.ceil(low / grid.step), math.floor(high / grid.step) + 1
                least, most = min(least, first), max(most, end)
            table.windows[throw, 2 * axis], table.windows[throw, 2 * axis + 1] = first, end
        if not grid.coarse:
            least, most = 0, lattice.rows if axis else lattice.columns
        table.extent[2 * axis], table.extent[2 * axis + 1] = least, max(least, most)


@helper
def _blur_onto_nodes(lattice: Lattice, grid: Grid, table: Table) -> None:
    for axis in range(2):
        points = lattice.rows if axis else lattice.columns
        least = table.extent[2 * axis]
        for node in range(least, table.extent[2 * axis + 1]):
            for first in range(0, points, LANES):
                weight = bell((lane_numbers() + first) * lattice.step - node * grid.step, grid.width)
                store_first(table.blur[axis], (node - least) * points + first, points - first, weight)
    columns, rows = table.extent[1] - table.extent[0], table.extent[3] - table.extent[2]
    line = lattice.columns * LANES
    multiply_into(table.blur[1], table.weights, table.half_blurred, rows, lattice.rows, line)
    for row in range(rows):
        out = table.nodes[row * columns * LANES :]
        multiply_into(table.blur[0], table.half_blurred[row * line :], out, columns, lattice.columns, LANES)


@helper
def _fill_bells(bells: Single1, start: float, grid: Grid, count: int) -> None:
    """The Gaussian at `count` nodes from `start`, then zeros up to a multiple of `_ROWS`."""
    for first in range(0, count, LANES):
        node = lane_numbers() + first
        store(bells, first, where(node < count, bell(node * grid.step + start, grid.width), 0.0))


@helper
def _read_window(window: Index1, table: Table) -> Single1:
    columns, rows = window[1] - window[0], window[3] - window[2]
    line = (table.extent[1] - table.extent[0]) * LANES
    corner = (window[2] - table.extent[2]) * line + (window[0] - table.extent[0]) * LANES
    across, down = table.bells[0], table.bells[1]
    total = splat(0.0)
    for first in range(0, rows, _ROWS):
        sums = registers(_ROWS)
        for column in range(columns):
            for row in range(_ROWS):
                node = corner + min(first + row, rows - 1) * line + column * LANES
                sums[row] += load(table.nodes, node) * across[column]
        for row in range(_ROWS):
            total += sums[row] * down[np.uint64(first + row)]
    return total


@helper
def _finish(
    targets: Targets,
    sigma: float,
    ladder: Ladder,
    values: Single1,
    throws: Double2,
    scratch: Scratch,
    table: Table,
    relative: Single2,
    bits: Double1,
) -> None:
    """Turn sums by lane into log likelihoods by λ, redoing in log space those that came out too small."""
    count = len(ladder.rates)
    best, spread = value_range(values)
    gentle = count_gentle(ladder, spread)
    _spread_lanes(ladder, gentle, table.totals, scratch.every)
    for throw in range(len(throws)):
        _spread_lanes(ladder, gentle, table.sums[throw], scratch.near)
        trusted = 0
        while trusted < count and scratch.near[trusted] > scratch.every[trusted] * _TRUSTED:
            trusted += 1
        bits[throw] = 0.0
        if trusted < count:
            view = view_from(targets, sigma, throws[throw])
            peak = measure_closeness(targets, view, scratch)
            at_best = closeness_of_best(targets, view, values, best)
            sum_in_log_space(values, best, spread, peak, at_best, ladder.rates, trusted, scratch)
            bits[throw] = view.bits + peak
            for index in range(count):
                if index < trusted:
                    scratch.shift[index] = -bits[throw]
                else:  # match the scale of `every`
                    scratch.shift[index] += _HEADROOM + (index < gentle) * 0.5 * spread * ladder.rates[index]
        store_log_ratio(scratch.near, scratch.every, scratch.shift, relative[throw])


@helper
def _spread_lanes(ladder: Ladder, gentle: int, lanes: Single1, sums: Single1) -> None:
    interpolate_rungs(ladder, gentle, lanes, sums)
    for steep in range(gentle, len(ladder.rates)):
        sums[steep] = lanes[RUNGS + steep - gentle]
