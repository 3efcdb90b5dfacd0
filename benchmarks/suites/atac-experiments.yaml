# The benchmark's experiments, on the methods that take seconds. Of the three sources only the cortex has much signal.
truth_key: cell_type
prepare: true
silhouette: umap
config:
  modality: atac
  label_key: cell_type
  genes: ../../../shared/data/genes/mm10.bed.gz
  methods: [peak-match, seurat, bridge, conos, bindsc, liger, uinmf, multimap, scmc, stabmap, stabmap-multi, knn, random]
  strategies: []
tasks:
  - &cortex
    name: cortex
    source: cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
    config:
      bridge_rna: ../../../shared/data/atac/snare_cortex/bridge_rna.h5ad
      bridge_atac: ../../../shared/data/atac/snare_cortex/bridge_peaks.h5ad
  # Both sides of a paired experiment have the same types in the same proportions, so imbalance has to be made.
  - <<: *cortex
    name: cortex, imbalanced
    changes: {query: {types: 0.7, skew: 0.7}, references: {types: 0.8, skew: 0.7}, seed: 1}
  - name: kidney, imbalanced
    source: kidney
    query: ../../../shared/data/atac/scicar_kidney/peaks.h5ad
    references: ../../../shared/data/atac/scicar_kidney/rna.h5ad
    changes: {query: {types: 0.7, skew: 0.7}, references: {types: 0.8, skew: 0.7}, seed: 1}
  - name: marrow
    source: marrow
    query: ../../../shared/data/atac/multiome_bmmc_tiny/peaks.h5ad
    references: ../../../shared/data/atac/multiome_bmmc_tiny/rna.h5ad
    config:
      genes: ../../../shared/data/genes/hg38.bed.gz
experiments:
  common_types: true
  balanced_types: true
  binarise: true
  supervised: true
  pairs: {bridge: seurat, stabmap-multi: stabmap}
