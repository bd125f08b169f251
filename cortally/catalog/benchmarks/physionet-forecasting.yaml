kind: forecasting
description: The next 0.1 s of six unfiltered channels from the 0.4 s before, in new people.
parent: [neural, signals]
window: {duration: 0.5, stride: 0.5}
horizon: 0.1
datasets:
  physionet:
    source: {kind: eegbci, runs: [4]}
    channels: {keep: [Fz, C3, Cz, C4, Pz, Oz]}
    public_names: true
    citation: Schalk et al. (2004), IEEE Trans. Biomed. Eng. 51(6):1034-1043; doi:10.13026/C28G6P
    licence: ODC-By-1.0
