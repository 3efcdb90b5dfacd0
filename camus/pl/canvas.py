"""scanpy's conventions for where a plot goes: `ax`, `show`, `save` and `return_fig`."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from camus.errors import InputError

Save: TypeAlias = str | PathLike[str] | bool | None
Drawn: TypeAlias = Axes | list[Axes] | Figure | None
PANELS_ACROSS = 3


def plotted(
    name: str,
    panels: Sequence[Callable[[Axes], None]],
    inches: tuple[float, float],
    ax: Axes | None,
    show: bool | None,
    save: Save,
    return_fig: bool,
) -> Drawn:
    """Draw each panel, on `ax` or on a new figure with that many inches for each."""
    if ax is not None and len(panels) > 1:
        raise InputError("One ax takes one panel. Drop ax, or colour by one thing.")
    if ax is None:
        across = min(len(panels), PANELS_ACROSS)
        down = -(-len(panels) // across)
        figure = pyplot.figure(figsize=(inches[0] * across, inches[1] * down), layout="constrained")
        axes = [figure.add_subplot(down, across, number + 1) for number in range(len(panels))]
    else:
        figure, axes = ax.figure.figure, [ax]
    for draw, own in zip(panels, axes, strict=True):
        draw(own)
    if save:
        path = _path(name, save)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=150, bbox_inches="tight")
    if return_fig:
        return figure
    if show or (show is None and ax is None):
        pyplot.show()
        return None
    return axes if len(axes) > 1 else axes[0]


def _path(name: str, save: str | PathLike[str] | bool) -> Path:
    """As in scanpy, True or an ending such as ".png" or "_day3.svg" completes a name in the folder `figures`."""
    if isinstance(save, bool):
        return Path("figures", f"camus_{name}.pdf")
    if isinstance(save, str) and save.startswith((".", "_")) and Path(save).name == save:
        return Path("figures", f"camus_{name}{save}")
    return Path(save)
