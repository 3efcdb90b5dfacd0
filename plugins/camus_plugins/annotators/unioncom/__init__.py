"""UnionCom: pair the cells of two sides by their geodesic distances, then embed both so that pairs coincide."""

from camus_plugins.annotators.unioncom.training import embed

__all__ = ["embed"]
