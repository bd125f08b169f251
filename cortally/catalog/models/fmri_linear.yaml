description: One linear layer on each volume, and a learnt weighting of the volumes.
kind: network
factory: cortally.mlproject.models.fmri:FmriLinear
modalities: [fmri]
