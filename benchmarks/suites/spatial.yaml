truth_key: cell_type
config:
  modality: spatial
  label_key: cell_type
  batch_key: section
tasks:
  - name: merfish_hypothalamus
    source: hypothalamus
    query: ../../../shared/data/spatial/merfish_hypothalamus/spatial.h5ad
    references: ../../../shared/data/spatial/merfish_hypothalamus/rna.h5ad
  - name: osmfish_cortex
    source: cortex
    query: ../../../shared/data/spatial/osmfish_cortex/spatial.h5ad
    references: ../../../shared/data/spatial/osmfish_cortex/rna.h5ad
  - name: seqfish_cortex
    source: cortex
    query: ../../../shared/data/spatial/seqfish_cortex/spatial.h5ad
    references: ../../../shared/data/spatial/seqfish_cortex/rna.h5ad
  - name: starmap_visual
    source: cortex
    query: ../../../shared/data/spatial/starmap_visual/spatial.h5ad
    references: ../../../shared/data/spatial/starmap_visual/rna.h5ad
