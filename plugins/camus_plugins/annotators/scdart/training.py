"""The two networks and their loss."""

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from torch import Tensor, nn

from camus.compute import leading_singular, log_values, nearest
from camus.data import Embedding, Task
from camus_plugins.annotators.scdart.diffusion import diffusion_coordinates, random_walk
from camus_plugins.blocks.neural.inputs import binarised, linked_peaks
from camus_plugins.blocks.neural.layers import TypeHead, hidden
from camus_plugins.blocks.neural.losses import divergence, mean_discrepancy, squared_distances
from camus_plugins.blocks.neural.training import Batches, Rows, encoded, start, tensor, train
from camus_plugins.blocks.variable_genes import dispersed_genes
from camus_plugins.catalogue.network_options import ScDartOptions

STEPS = 2800  # the authors' 700 epochs of four batches
COMPONENTS = 30
SLOPE = 0.2
PENALISED_GENES = 32
VARIANCES = *(10.0**power for power in (*range(-6, 1), *range(2, 7))), *range(5, 36, 5)


class Activity(nn.Module):
    """From peaks to genes. The product of its weights should vanish where a peak and a gene have no link."""

    def __init__(self, links: csr_array, width: int) -> None:
        super().__init__()
        n_peaks, n_genes = links.shape
        self.peaks_of_gene = links.T.tocsr()
        self.layers = hidden(n_peaks, width, width // 2, n_genes, slope=SLOPE, bias=False, sparse=True)

    def stray_weight(self) -> Tensor:
        """The product's L1 norm outside the links, estimated from a few genes: all of it would cost most of a step."""
        first, second, third = (self.layers.get_parameter(f"{place}.weight") for place in (0, 3, 6))
        genes = torch.randperm(len(third))[:PENALISED_GENES].numpy()
        unlinked = 1 - tensor(self.peaks_of_gene[genes].T, str(third.device))
        return ((first @ (third[genes] @ second).T).abs() * unlinked).sum() * len(third) / len(genes)


def embed(task: Task, options: ScDartOptions) -> Embedding:
    device = start(task.seed, options.device)
    genes = np.intersect1d(dispersed_genes(task.reference, options.genes), task.query.links.indices)
    links = task.query.links[:, genes]
    peaks = linked_peaks(links)
    rna, chromatin = log_values(task.reference, genes), binarised(task.query.measured.x[:, peaks])
    spaces = _own_spaces(rna, chromatin, task.seed)
    shapes = [tensor(diffusion_coordinates(random_walk(space), task.seed), device) for space in spaces]

    activity = Activity(links[peaks], options.width)
    widths = len(genes), options.width // 2, options.width // 8
    encoder = nn.Sequential(hidden(*widths, slope=SLOPE), nn.Linear(widths[-1], options.dimensions))
    head = TypeHead(options.dimensions, task, options.supervised)
    network = nn.ModuleList([activity, encoder, head]).to(device)

    def from_rna(rows: np.ndarray) -> Tensor:
        return encoder(tensor(rna[rows], device))

    def from_peaks(rows: np.ndarray) -> Tensor:
        return encoder(activity.layers(chromatin[rows]))

    def loss(rows: Rows, epoch: int) -> Tensor:
        codes = from_rna(rows[0]), from_peaks(rows[1])
        total = mean_discrepancy(*codes, VARIANCES) + activity.stray_weight() + head(codes[0], task.labels[rows[0]])
        for code, shape, cells in zip(codes, shapes, rows, strict=True):
            diffusion = torch.cdist(shape[:, cells], shape[:, cells]).mean(dim=0).fill_diagonal_(0)
            total = total + divergence(squared_distances(code, code), diffusion)
        return total

    batches = Batches([len(task.reference), len(task.query)], options.batch_cells)
    optimiser = torch.optim.Adam(network.parameters(), options.learning_rate, fused=True)
    train(loss, optimiser, batches, options.epochs or batches.epochs_for(STEPS))
    reference = encoded(from_rna, len(task.reference))
    query = _drawn_to(reference, encoded(from_peaks, len(task.query)), options.k_align)
    return Embedding(_drawn_to(query, reference, options.k_align), query)


def _own_spaces(rna: csr_array, chromatin: csr_array, seed: int) -> tuple[np.ndarray, np.ndarray]:
    components = PCA(min(COMPONENTS, min(rna.shape) - 1), random_state=seed).fit_transform(rna)
    left, values, _ = leading_singular(csr_array(TfidfTransformer().fit_transform(chromatin)), COMPONENTS, seed)
    return components, (left * values)[:, 1:]


def _drawn_to(targets: np.ndarray, codes: np.ndarray, k: int) -> np.ndarray:
    """Each code replaced by a weighted mean of its k nearest targets."""
    indices, distances = nearest(targets, codes, k)
    weights = np.exp(-((distances / (distances[:, -1:] + 1e-12)) ** 2))
    return np.asarray(np.einsum("ck,ckd->cd", weights / weights.sum(axis=1, keepdims=True), targets[indices]))
