# A config for `camus annotate` on snare_cortex: the networks, with training cut to minutes of one core.
# The methods that are not named here run in full.
options:
  glue: {epochs: 12}
  glue-multi: {epochs: 2}
  scdart: {epochs: 20}
  scanvi: {scvi_epochs: 40, scanvi_epochs: 15}
  scvi: {epochs: 80}
  multivi: {epochs: 100}
  cobolt: {epochs: 30}
  scalex: {epochs: 80}
  uniport: {epochs: 100}
  cross-modal-ae: {epochs: 25}
  mmd-ma: {epochs: 2000}
  unioncom: {iterations: 500}
