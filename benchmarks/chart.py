"""Draws the chart of the packaging benchmark."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks import measure
from benchmarks.published import COLD, EDIT, FULL, PEERS, Results

_BARS = {
    PEERS: "wheel pack + auditwheel repair",
    COLD: "bazelwheel: cold start",
    FULL: "bazelwheel: warm server",
    EDIT: "bazelwheel: Python edit",
}
_COLOURS = ["#9aa0a6", "#1a7f37", "#1a7f37", "#1a7f37"]


def draw(results: Mapping[str, Results], file: Path) -> None:
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    for panel, (name, result) in zip(panels, results.items(), strict=True):
        seconds = [measure.overall(result.packaging[scenario]).seconds for scenario in _BARS]
        bars = panel.barh(list(_BARS.values()), seconds, color=_COLOURS)
        panel.bar_label(bars, fmt="%.1f s", padding=3)
        panel.set(title=name, xlim=(0, max(seconds) * 1.25), xticks=[])
        panel.tick_params(left=False)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
