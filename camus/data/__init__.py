"""What a plugin's code receives and returns."""

from camus.data.cells import ABSTAIN, Cells, Embedding, Homology, Neighbourhood, Prediction, Pretrained, Task
from camus.data.steps import Memo, step

__all__ = [
    "ABSTAIN",
    "Cells",
    "Embedding",
    "Homology",
    "Memo",
    "Neighbourhood",
    "Prediction",
    "Pretrained",
    "Task",
    "step",
]
