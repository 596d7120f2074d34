"""From a labelled and an unlabelled table to class shares, and a report on them."""

from ordq.survey.data import Survey
from ordq.survey.example import example
from ordq.survey.model import compare, cross_fit, make_classifier
from ordq.survey.pipeline import estimate
from ordq.survey.reader import read
from ordq.survey.report.notebook import check_parameters, show
from ordq.survey.report.output import write_shares
from ordq.survey.result import Result

__all__ = [
    "Result",
    "Survey",
    "check_parameters",
    "compare",
    "cross_fit",
    "estimate",
    "example",
    "make_classifier",
    "read",
    "show",
    "write_shares",
]
