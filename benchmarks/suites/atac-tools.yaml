# The benchmark's 27 tools and 2 baselines on one task. Naming them lets those that only match shapes compete too.
truth_key: cell_type
config:
  modality: atac
  label_key: cell_type
  genes: ../../../shared/data/genes/mm10.bed.gz
  bridge_rna: ../../../shared/data/atac/snare_cortex/bridge_rna.h5ad
  bridge_atac: ../../../shared/data/atac/snare_cortex/bridge_peaks.h5ad
  methods: [seurat, bridge, conos, bindsc, liger, uinmf, multimap, scmc, stabmap, stabmap-multi, scot-v1, scot-v2, pamona, knn, random]
tasks:
  - name: snare_cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
experiments:
  pairs: {bridge: seurat, stabmap-multi: stabmap}
