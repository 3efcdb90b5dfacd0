# A config for `camus annotate` on snare_cortex: the networks, with training cut to about a minute or two of one core.
# The methods that are not named here run in full.
options:
  glue: {epochs: 12}
  glue-multi: {epochs: 2}
  scdart: {epochs: 20}
  scanvi: {genes: 5000, min_cells: 5, likelihood: nb, dispersion: gene-batch, early_stopping: true, scvi_epochs: 40, scanvi_epochs: 15}
  scvi: {epochs: 80}
  multivi: {epochs: 20}
  cobolt: {epochs: 30}
  scalex: {epochs: 80}
  uniport: {epochs: 100}
  cross-modal-ae: {epochs: 25}
  mmd-ma: {epochs: 2000}
  unioncom: {iterations: 500}
