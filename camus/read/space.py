"""Where cells lie in their section."""

import numpy as np
import pandas as pd

from camus.errors import InputError
from camus.read.features import is_imaged
from camus.read.stored import Stored

# Xenium, MERSCOPE, CosMx and Visium. A bare x and y may as well be an embedding.
POSITION_COLUMNS = (
    ["x_centroid", "y_centroid"],
    ["center_x", "center_y"],
    ["CenterX_global_px", "CenterY_global_px"],
    ["pxl_col_in_fullres", "pxl_row_in_fullres"],
)


def read_coordinates(stored: Stored, name: str) -> np.ndarray | None:
    found = stored.coordinates
    if found is None:
        found = next((stored.obs[pair] for pair in POSITION_COLUMNS if set(pair) <= set(stored.obs)), None)
    if found is None:
        return None
    coordinates = pd.DataFrame(found).apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    if coordinates.shape[1] not in (2, 3) or not np.isfinite(coordinates).all():
        raise InputError(f"{name}: obsm['spatial'] must hold two or three finite numbers per cell. Fix or remove it.")
    return np.array(coordinates)


def is_spatial(stored: Stored) -> bool:
    try:
        return read_coordinates(stored, "") is not None or is_imaged(stored.var)
    except InputError:
        return False


def are_spots(stored: Stored) -> bool:
    """Whether the observations lie on a regular grid, as the spots of an array do and cells never do."""
    if {"array_row", "array_col"} <= set(stored.obs):
        return True
    coordinates = read_coordinates(stored, "") if is_spatial(stored) else None
    if coordinates is None or len(points := np.unique(coordinates[:50_000], axis=0)) < 20:
        return False
    from scipy.spatial import KDTree

    distances = KDTree(points).query(points[:: len(points) // 1000 + 1], k=3)[0][:, 1:]
    return bool(np.mean(np.abs(distances / np.median(distances) - 1) < 0.03) > 0.8)
