"""The evidence for the number of segments."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kentron.views.page.axes import Axis, axis_of, round_numbers

if TYPE_CHECKING:
    from kentron.selection.choice import Choice


class ChoiceCharts(NamedTuple):
    """Each axis has a place for each score, and the upright ones then the ends of their range."""

    ks: Axis
    explained: Axis
    merit: Axis


def choice_charts(choice: Choice) -> ChoiceCharts:
    ks = np.array([score.k for score in choice.scores], np.float64)
    whole = round_numbers(ks[0], ks[-1], least_step=1) if len(ks) > 12 else ks
    # The Calinski-Harabasz score is the variance between over that within, per degree of freedom.
    ratios = np.array([score.calinski_harabasz for score in choice.scores])
    ratios *= (ks - 1) / np.maximum(choice.n_rows - ks, 1)
    explained = np.nan_to_num(1 - 1 / (1 + ratios))
    merits = np.nan_to_num([score.merit for score in choice.scores], posinf=1e300)
    merits /= merits.max() or 1
    quarters = np.linspace(0, 1, 5)
    return ChoiceCharts(
        axis_of("number of segments", ks, whole, "{:.0f}".format),
        axis_of("", np.append(explained, [0, 1]), quarters, "{:.0%}".format),
        axis_of("", np.append(merits, [0, 1]), quarters, "{:.0%}".format),
    )
