# Object categories from single fMRI volumes: NIfTI runs, each with a table of events.
#   cortally run examples/haxby.yaml --data path/to/haxby -m logistic fmri_linear
name: haxby
description: Which kind of object a person sees.
modality: fmri
# One volume to a window, along each block of a category.
window: {duration: 2.5, stride: 2.5}
split: {kind: within_subject, by: run, folds: 12, val: 0.15}
training: {lr: 3e-3, max_epochs: 30, patience: 10}
core: eight_categories
datasets:
  eight_categories: &haxby
    source:
      pattern: "sub{subject}/BOLD/task001_run{run}/bold_1slice.nii.gz"
      events: bold_events.tsv
      mask: mask.nii.gz
    labels:
      events: [face, house, shoe, cat, scissors, scrambledpix, bottle, chair]
    public_names: true
    citation: Haxby et al. (2001), Science 293:2425-2430
    licence: CC-BY-SA-3.0
  face_or_house: {<<: *haxby, labels: {events: [face, house]}}
