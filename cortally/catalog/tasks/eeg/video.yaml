description: Which clip was watched, among clips of concepts held out from training.
category: Cognitive
objective: retrieval
conventions: neuralbench
window: {start: 0, duration: 2}
split: {kind: leave_concept_out, by: concept, test: 0.2, val: 0.2}
handcrafted: cov_ts_ridge
core: Liu2024Eeg2video
datasets:
  Liu2024Eeg2video:
    source: {kind: neuralfetch, study: Liu2024Eeg2video}
    events: Video
    labels:
      column: file
      embedding: {encoder: video, model: facebook/vjepa2-vitg-fpc64-256, depth: 0.6667}
    citation: Liu et al. (2024), doi:10.52202/079017-2306
    licence: custom
    access: >-
      apply for SEED-DV at https://bcmi.sjtu.edu.cn/ApplicationForm/apply_form/, unpack it as
      Liu2024Eeg2video/SEED-DV, and run neuralfetch's Liu2024Eeg2video.prepare_video_clips,
      which needs moviepy
    public_names: true
    run_on: simulated_files
