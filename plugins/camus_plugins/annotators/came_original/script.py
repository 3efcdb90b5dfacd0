"""Runs under the came-original environment, where camus is not installed: input.npz in, output.npz out."""

import came
import numpy as np
import pandas as pd
import torch
from anndata import AnnData
from scipy.sparse import csr_matrix


def read_side(arrays: dict[str, np.ndarray], side: str) -> AnnData:
    x = csr_matrix(tuple(arrays[f"{side}_{part}"] for part in ("data", "indices", "indptr")), arrays[f"{side}_shape"])
    obs, var = ([f"{side}-{kind}{i}" for i in range(n)] for kind, n in zip("cg", x.shape, strict=True))
    return AnnData(x, obs=pd.DataFrame(index=obs), var=pd.DataFrame(index=var))


def main() -> None:
    arrays = dict(np.load("input.npz"))
    np.random.seed(arrays["seed"])
    torch.manual_seed(arrays["seed"])
    reference, query = read_side(arrays, "reference"), read_side(arrays, "query")
    reference.obs["label"] = pd.Categorical([f"t{code}" for code in arrays["labels"]])
    links, epochs = arrays["links"], int(arrays["epochs"])
    pairs = pd.DataFrame({"reference": reference.var_names[links[:, 0]], "query": query.var_names[links[:, 1]]})
    inputs, _ = came.pipeline.preprocess_unaligned([reference, query], key_class="label")
    outputs = came.pipeline.main_for_unaligned(
        **inputs,
        df_varmap=pairs,
        df_varmap_1v1=came.pp.take_1v1_matches(pairs),
        key_class1="label",
        n_epochs=epochs,
        n_pass=min(100, epochs // 2),
        batch_size=8192 if reference.n_obs + query.n_obs > 20_000 else None,
        resdir="results",
        save_hidden_list=False,
        save_dpair=False,
    )
    types = [f"t{code}" for code in range(arrays["labels"].max() + 1)]
    probabilities = outputs["df_probs"].reindex(columns=types, fill_value=0).to_numpy()
    np.savez("output.npz", probabilities=probabilities[reference.n_obs :])


if __name__ == "__main__":
    main()
