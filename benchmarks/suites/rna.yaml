# Each file is the query in turn, with all others of its tissue as references.
truth_key: cell_type
config:
  label_key: cell_type
  orthologs:
    - ../../../shared/data/orthologs/human_mouse.tsv.gz
    - ../../../shared/data/orthologs/human_zebrafish.tsv.gz
    - ../../../shared/data/orthologs/mouse_zebrafish.tsv.gz
    - ../../../shared/data/orthologs/mouse_fly.tsv.gz
pools:
  - group: adult
    source: blood
    files:
      - ../../../shared/data/rna/blood_human_pbmc3k.h5ad
      - ../../../shared/data/rna/blood_human_zanini.h5ad
      - ../../../shared/data/rna/blood_human_zheng.h5ad
      - ../../../shared/data/rna/blood_mouse_tabulamuris10x.h5ad
      - ../../../shared/data/rna/blood_zebrafish_tang.h5ad
  - group: adult
    source: brain
    files:
      - ../../../shared/data/rna/brain_human_darmanis.h5ad
      - ../../../shared/data/rna/brain_mouse_campbell.h5ad
      - ../../../shared/data/rna/brain_mouse_tabulamuris.h5ad
  - group: adult
    source: intestine
    files:
      - ../../../shared/data/rna/intestine_fly_fca.h5ad
      - ../../../shared/data/rna/intestine_mouse_haber.h5ad
      - ../../../shared/data/rna/intestine_mouse_mca.h5ad
      - ../../../shared/data/rna/intestine_mouse_tabulamuris.h5ad
  - group: adult
    source: lymphoid
    files:
      - ../../../shared/data/rna/lymphoid_human_kleshchevnikov.h5ad
      - ../../../shared/data/rna/lymphoid_mouse_tabulamuris.h5ad
  - group: adult
    source: pancreas
    files:
      - ../../../shared/data/rna/pancreas_human_baron.h5ad
      - ../../../shared/data/rna/pancreas_human_enge.h5ad
      - ../../../shared/data/rna/pancreas_human_lawlor.h5ad
      - ../../../shared/data/rna/pancreas_human_xin.h5ad
      - ../../../shared/data/rna/pancreas_mouse_baron.h5ad
      - ../../../shared/data/rna/pancreas_mouse_tabulamuris.h5ad
  - group: embryo
    source: embryo
    files:
      - ../../../shared/data/rna/embryo_human_yan.h5ad
      - ../../../shared/data/rna/embryo_mouse_biase.h5ad
      - ../../../shared/data/rna/embryo_mouse_deng.h5ad
      - ../../../shared/data/rna/embryo_mouse_goolam.h5ad
