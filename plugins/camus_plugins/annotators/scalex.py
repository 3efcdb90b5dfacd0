"""SCALEX: a variational autoencoder whose encoder is blind to the data set."""

from camus.data import Embedding, Task
from camus_plugins.blocks.neural.autoencoder import Autoencoder
from camus_plugins.blocks.neural.training import start
from camus_plugins.catalogue.network_options import ScalexOptions


def embed(task: Task, options: ScalexOptions) -> Embedding:
    return Autoencoder(task, options, start(task.seed, options.device)).embedding()
