"""Printing a result. A table shows its main fields."""

import sys

import skillkit

from ..results.printing import Format, print_records

_ESTIMATES = ("method", "n", "sigma", "sigma_low", "sigma_high", "sigma_map", "lambda", "lambda_map", "rationality")
_ERRORS = ("players", "sigma_mse", "sigma_mse_se", "rationality_mse", "rationality_mse_se")


def print_result(result: "skillkit.Result | skillkit.Experiment", style: Format, trace: bool = False) -> None:
    if isinstance(result, skillkit.Result):
        headings = {field: field for field in (*result.by, *_ESTIMATES)}
        if result.unit:
            headings["sigma"] = f"sigma ({result.unit})"
    else:
        headings = {field: field for field in ("domain", "agent", "method", *["n"] * trace, *_ERRORS)}
    print_records(result.iter_records(trace), style, sys.stdout, headings)
