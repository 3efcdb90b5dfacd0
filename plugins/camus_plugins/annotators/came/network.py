"""The network: an embedding layer, two hidden layers that share their weights, and attention over genes."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, leaky_relu

from camus_plugins.annotators.came.edges import Edges
from camus_plugins.annotators.came.graph import Graph
from camus_plugins.catalogue.options import CameOptions

EMBEDDING_DROPOUT = 0.2
ATTENTION_DROPOUT = 0.6
ATTENTION_SLOPE = 0.2
GAIN = nn.init.calculate_gain("relu")


class Batch:
    """Some reference and some query cells with all gene nodes, on a device."""

    def __init__(self, graph: Graph, reference_rows: np.ndarray, query_rows: np.ndarray, device: str) -> None:
        features, expression, neighbours = graph.cells(reference_rows, query_rows)
        n_reference = len(reference_rows)
        self.labels = torch.tensor(graph.labels[reference_rows], dtype=torch.long, device=device)
        self.genes_of_cells, self.gene_edges = Edges(expression, device), Edges(graph.gene_edges, device)
        self.cell_edges = Edges(neighbours, device)
        self.cell_features = torch.tensor(features, device=device)
        self.gene_features = self.genes_of_cells.reversed.mean(self.cell_features)
        self.sides = {
            side: (rows, Edges(expression[rows], device), Edges(neighbours[rows], device))
            for side, rows in (("reference", slice(0, n_reference)), ("query", slice(n_reference, None)))
        }


def _weights(*shape: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape), gain=GAIN))


class Activation(nn.Module):
    def __init__(self, width: int, rate: float) -> None:
        super().__init__()
        self.norm, self.bias, self.rate = nn.LayerNorm(width), nn.Parameter(torch.zeros(width)), rate

    def forward(self, summed: Tensor) -> Tensor:
        active = leaky_relu(self.norm(summed) + self.bias, 0.05)
        return _dropout(active, self.rate) if self.training else active


class Attention(nn.Module):
    """A cell's logits: the attention-weighted mean of its genes' votes, averaged over heads."""

    def __init__(self, width: int, heads: int, n_types: int) -> None:
        super().__init__()
        shapes = [(heads * n_types, width)] * 2 + [(1, heads, n_types)] * 2
        self.gene_map, self.cell_map, self.gene_key, self.cell_key = (
            nn.Parameter(nn.init.xavier_normal_(torch.empty(shape), gain=GAIN)) for shape in shapes
        )
        self.norm, self.bias = nn.LayerNorm(n_types), nn.Parameter(torch.zeros(n_types))

    def forward(self, genes: Tensor, cells: Tensor, edges: Edges) -> Tensor:
        shape = self.gene_key.shape[1:]
        votes = (genes @ self.gene_map.T).unflatten(1, shape).transpose(0, 1)
        gene_keys = (votes * self.gene_key[0, :, None]).sum(dim=2)
        cell_keys = (self.cell_map.unflatten(0, shape) * self.cell_key[0, :, :, None]).sum(dim=1) @ cells.T
        if self.training:
            votes = votes * dropout(torch.ones_like(gene_keys), ATTENTION_DROPOUT)[:, :, None]
        # On either side of zero, exp(leaky_relu(gene + cell)) is a gene's factor times a cell's factor.
        slopes = torch.tensor([1, ATTENTION_SLOPE], device=genes.device)[:, None]
        top = gene_keys.detach().amax(dim=1, keepdim=True)
        gene_factors = torch.exp(slopes * (gene_keys - top)[:, None])
        cell_factors = torch.softmax(slopes * (cell_keys + top)[:, None], dim=1)
        weighted = torch.cat([votes, torch.ones_like(votes[:, :, :1])], dim=2)[:, None] * gene_factors[..., None]
        sums = (edges.split_sums(gene_keys, cell_keys, weighted) * cell_factors[..., None]).sum(dim=1)
        logits: Tensor = self.norm((sums[..., :-1] / sums[..., -1:].clamp(min=1e-15)).mean(dim=0)) + self.bias
        return logits


class Network(nn.Module):
    def __init__(self, n_features: int, n_types: int, options: CameOptions) -> None:
        super().__init__()
        width, self.input_dropout = options.width, options.input_dropout
        self.embed_cells, self.embed_genes = _weights(n_features, width), _weights(n_features, width)
        self.self_loop, self.cell_cell, self.gene_cell, self.cell_gene, self.gene_gene = (
            _weights(width, width) for _ in range(5)
        )
        self.embedded_cells, self.embedded_genes = (Activation(width, EMBEDDING_DROPOUT) for _ in range(2))
        self.hidden_cells, self.hidden_genes = (Activation(width, options.dropout) for _ in range(2))
        self.attention = Attention(width, options.heads, n_types)

    def forward(self, batch: Batch, side: str) -> Tensor:
        """The logits of one side's cells. The last layer skips the other side's, which nothing reads."""
        cells = self.embedded_cells(batch.cell_features @ self.embed_cells)
        genes = self.embedded_genes(batch.gene_features @ self.embed_genes)
        for rows, genes_of_cells, cell_edges in (
            (slice(None), batch.genes_of_cells, batch.cell_edges),
            batch.sides[side],
        ):
            to_cells = cells[rows] @ self.self_loop + cell_edges.mean(cells) @ self.cell_cell
            to_cells = to_cells + genes_of_cells.mean(genes @ self.gene_cell)
            to_genes = batch.genes_of_cells.reversed.mean(cells) @ self.cell_gene
            to_genes = to_genes + batch.gene_edges.mean(genes) @ self.gene_gene
            cells, genes = self.hidden_cells(to_cells), self.hidden_genes(to_genes)
        if self.training:
            cells, genes = _dropout(cells, self.input_dropout), _dropout(genes, self.input_dropout)
        logits: Tensor = self.attention(genes, cells, genes_of_cells)
        return logits


def _dropout(values: Tensor, rate: float) -> Tensor:
    """Dropout from one random byte per value: on a CPU, torch's own takes as long as the layer's products."""
    threshold = round(rate * 256)
    if not threshold:
        return values
    words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
    kept = words.view(torch.uint8)[: values.numel()].view(values.shape) >= threshold
    return values * (kept * (256 / (256 - threshold)))
