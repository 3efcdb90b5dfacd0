# The benchmark's 27 tools and 2 baselines, and our own method. Naming them lets those that only match shapes compete.
truth_key: cell_type
config:
  modality: atac
  label_key: cell_type
  genes: ../../../shared/data/genes/mm10.bed.gz
  bridge_rna: ../../../shared/data/atac/snare_cortex/bridge_rna.h5ad
  bridge_atac: ../../../shared/data/atac/snare_cortex/bridge_peaks.h5ad
  methods: [
    peak-match, seurat, bridge, conos, scgcn, scjoint, glue, glue-multi, bindsc, liger, uinmf, multimap, scmc, stabmap,
    stabmap-multi, scvi, multivi, cobolt, scalex, uniport, scdml, cross-modal-ae, scdart, mmd-ma, unioncom, scot-v1,
    scot-v2, pamona, knn, random,
  ]
  # In full, each of these two would take hours of one core.
  options:
    glue: {epochs: 12}
    glue-multi: {epochs: 12}
tasks:
  - name: snare_cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
experiments:
  pairs: {bridge: seurat, glue-multi: glue, multivi: scvi, stabmap-multi: stabmap}
