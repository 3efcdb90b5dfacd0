# The semi-supervised experiment on the networks, with training cut to about a minute or two of one core.
truth_key: cell_type
config:
  modality: atac
  label_key: cell_type
  genes: ../../../shared/data/genes/mm10.bed.gz
  bridge_rna: ../../../shared/data/atac/snare_cortex/bridge_rna.h5ad
  bridge_atac: ../../../shared/data/atac/snare_cortex/bridge_peaks.h5ad
  methods: [scjoint, scdml, glue, glue-multi, scdart, scvi, multivi, cobolt, scalex, uniport, cross-modal-ae]
  strategies: []
  options:
    glue: {epochs: 4}
    glue-multi: {epochs: 2}
    scdart: {epochs: 20}
    scvi: {epochs: 40}
    multivi: {epochs: 50}
    cobolt: {epochs: 30}
    scalex: {epochs: 60}
    uniport: {epochs: 100}
    cross-modal-ae: {epochs: 25}
diagnose: false
tasks:
  - name: snare_cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
    similarity: identity
experiments:
  supervised: true
