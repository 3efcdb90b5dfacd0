# One paired experiment is good enough to judge methods on, so most tasks are derived from it.
truth_key: cell_type
config:
  modality: atac
  label_key: cell_type
  genes: ../../../shared/data/genes/mm10.bed.gz
tasks:
  - &snare
    name: snare_cortex
    group: original
    source: cortex
    query: ../../../shared/data/atac/snare_cortex/peaks.h5ad
    references: ../../../shared/data/atac/snare_cortex/rna.h5ad
  - &bridged
    <<: *snare
    name: snare_cortex with its bridge
    group: original, bridge
    config:
      bridge_rna: ../../../shared/data/atac/snare_cortex/bridge_rna.h5ad
      bridge_atac: ../../../shared/data/atac/snare_cortex/bridge_peaks.h5ad

  - {<<: *snare, group: derived, name: skewed query, changes: {query: {skew: 1.3}, seed: 11}}
  - {<<: *snare, group: derived, name: skewed reference, changes: {references: {skew: 1.5}, seed: 12}}
  - {<<: *snare, group: derived, name: both skewed, changes: {query: {skew: 1}, references: {skew: 1}, seed: 13}}
  - {<<: *snare, group: derived, name: query without its largest type, changes: {query: {drop_types: Excitatory L2/3}}}
  - {<<: *snare, group: derived, name: query with half of the types, changes: {query: {types: 0.5}, seed: 14}}
  - {<<: *snare, group: derived, name: reference without two types, changes: {references: {drop_types: [Excitatory L5, Astrocyte]}}}
  - {<<: *snare, group: derived, name: half of the reads, changes: {query: {reads: 0.5}, seed: 15}}
  - {<<: *snare, group: derived, name: a quarter of the reads, changes: {query: {reads: 0.25}, seed: 16}}
  - {<<: *snare, group: derived, name: half of the peaks, changes: {query: {features: 0.5}, seed: 17}}
  - {<<: *snare, group: derived, name: a third of the genes, changes: {references: {features: 0.33}, seed: 18}}
  - {<<: *snare, group: derived, name: small query, changes: {query: {cells: 700}, seed: 19}}
  - {<<: *snare, group: derived, name: small reference, changes: {references: {cells: 500}, seed: 20}}

  - {<<: *bridged, group: "derived, bridge", name: bridge and skewed query, changes: {query: {skew: 1.3}, seed: 11}}
  - {<<: *bridged, group: "derived, bridge", name: bridge and half of the types, changes: {query: {types: 0.5}, seed: 14}}
  - {<<: *bridged, group: "derived, bridge", name: bridge and half of the reads, changes: {query: {reads: 0.5}, seed: 15}}
  - {<<: *bridged, group: "derived, bridge", name: bridge on half of the peaks, changes: {bridge: {features: 0.5}, seed: 21}}
  - {<<: *bridged, group: bad bridge, name: thinned bridge, changes: {bridge: {reads: 0.1}, seed: 22}}
  - {<<: *bridged, group: bad bridge, name: shuffled bridge, changes: {bridge: {shuffle: true}, seed: 23}}

  # Without our own method, and with more voters.
  - <<: *snare
    name: published methods
    group: other methods
    changes: {query: {cells: 2000}, seed: 24}
    config: &published {methods: [seurat, bindsc, conos, liger, uinmf, scmc, stabmap, knn]}
  - <<: *snare
    name: published methods on half of the types
    group: other methods
    changes: {query: {types: 0.5, cells: 1500}, seed: 25}
    config: *published

  # Too sparse, and too few shared genes, for any method: a run on these must say so.
  - name: scicar_kidney
    group: hopeless
    source: kidney
    query: ../../../shared/data/atac/scicar_kidney/peaks.h5ad
    references: ../../../shared/data/atac/scicar_kidney/rna.h5ad
  - name: multiome_bmmc_tiny
    group: hopeless
    source: marrow
    query: ../../../shared/data/atac/multiome_bmmc_tiny/peaks.h5ad
    references: ../../../shared/data/atac/multiome_bmmc_tiny/rna.h5ad
    config:
      genes: ../../../shared/data/genes/hg38.bed.gz
