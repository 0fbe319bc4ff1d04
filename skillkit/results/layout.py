"""The names in a result file. docs/results.md describes them for users."""

FORMAT = "skillkit-estimates"
FORMAT_VERSION = 1

FIELDS = (
    "n",
    "sigma",
    "sigma_low",
    "sigma_high",
    "lambda",
    "rationality",
    "sigma_map",
    "lambda_low",
    "lambda_high",
    "lambda_map",
    "rationality_map",
)
TRACE = "trace_"  # before a field's name
POSTERIOR = "_posterior"  # after `sigma`, `lambda` or `joint`
