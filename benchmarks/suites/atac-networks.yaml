# A config for `camus annotate` on snare_cortex: the networks, with training cut to about a minute or two of one core.
# The methods that are not named here run in full.
options:
  glue: {epochs: 20}
  glue-multi: {epochs: 6}
  scdart: {epochs: 30}
  scanvi: {genes: 5000, min_cells: 5, likelihood: nb, dispersion: gene-batch, early_stopping: true, scvi_epochs: 50, scanvi_epochs: 20}
  scvi: {epochs: 80}
  multivi: {epochs: 30}
  cobolt: {epochs: 40}
  scalex: {epochs: 80}
  uniport: {epochs: 120}
  cross-modal-ae: {epochs: 40}
  mmd-ma: {epochs: 3000}
  unioncom: {iterations: 1000}
