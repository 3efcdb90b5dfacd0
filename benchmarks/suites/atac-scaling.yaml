# Time and memory from 1,000 to 50,000 cells on each side. Beyond 3,500, cells are repeated.
truth_key: cell_type
config:
  modality: atac
  label_key: cell_type
  genes: ../../../shared/data/genes/mm10.bed.gz
  bridge_rna: ../../../shared/data/atac/snare_cortex/bridge_rna.h5ad
  bridge_atac: ../../../shared/data/atac/snare_cortex/bridge_peaks.h5ad
  methods: [peak-match, seurat, bridge, conos, bindsc, liger, uinmf, multimap, scmc, stabmap, stabmap-multi, scot-v2]
tasks:
  - name: snare_cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
scaling: {}
