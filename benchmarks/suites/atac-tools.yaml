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
  # Training is cut as in atac-networks.yaml. Without these options every method runs in full.
  options:
    glue: {epochs: 12}
    glue-multi: {epochs: 2}
    scdart: {epochs: 20}
    scvi: {epochs: 80}
    multivi: {epochs: 100}
    cobolt: {epochs: 30}
    scalex: {epochs: 80}
    uniport: {epochs: 100}
    cross-modal-ae: {epochs: 25}
    mmd-ma: {epochs: 2000}
    unioncom: {iterations: 500}
tasks:
  - name: snare_cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
experiments:
  pairs: {bridge: seurat, glue-multi: glue, multivi: scvi, stabmap-multi: stabmap}
