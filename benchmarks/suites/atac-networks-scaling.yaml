# Time and memory of the slow methods, for a fixed and short training. Beyond 3,500, cells are repeated.
truth_key: cell_type
config:
  modality: atac
  label_key: cell_type
  genes: ../../../shared/data/genes/mm10.bed.gz
  bridge_rna: ../../../shared/data/atac/snare_cortex/bridge_rna.h5ad
  bridge_atac: ../../../shared/data/atac/snare_cortex/bridge_peaks.h5ad
  methods: [
    scjoint, scgcn, scdml, glue, scdart, scvi, multivi, cobolt, scalex, uniport, cross-modal-ae, mmd-ma, unioncom,
    scot-v1, pamona,
  ]
  strategies: []
  options:
    scjoint: {epochs: 1}
    scgcn: {epochs: 1}
    scdml: {epochs: 1}
    glue: {epochs: 1}
    scdart: {epochs: 1}
    scvi: {epochs: 1}
    multivi: {epochs: 1}
    cobolt: {epochs: 1}
    scalex: {epochs: 1}
    uniport: {epochs: 1}
    cross-modal-ae: {epochs: 1}
    mmd-ma: {epochs: 100}
    unioncom: {iterations: 10, epochs: 1}
    scot-v1: {iterations: 5}
    pamona: {iterations: 5}
diagnose: false
tasks:
  - name: snare_cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
    similarity: identity
scaling: {sizes: [1000, 7000, 50000]}
