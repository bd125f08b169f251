description: Which word of a sentence was read.
category: Cognitive
objective: retrieval
conventions: neuralbench
window: {start: -0.5, duration: 3}
# sequence_id is a sentence's position in its recording, so a text can be on both sides.
split: {kind: leave_concept_out, by: sequence_id, test: 0.1, val: 0.1, overlap: drop}
handcrafted: cov_ts_ridge
core: Nieuwland2018Large
datasets:
  Nieuwland2018Large:
    source: {kind: neuralfetch, study: Nieuwland2018Large}
    where: {site: {without: [GLAS, LOND]}}
    events: Word
    labels:
      column: word
      embedding: {encoder: word, model: en_core_web_lg}
    citation: Nieuwland et al. (2018), doi:10.7554/eLife.33468
    licence: CC-BY-4.0
    access: open
    public_names: true
    run_on: simulated_files
