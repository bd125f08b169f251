description: Which key was pressed while a sentence was typed from memory.
category: Cognitive
conventions: neuralbench
window: {start: -0.2, duration: 1, baseline: [0, 0.2]}
split: {kind: leave_concept_out, by: sentence_cluster, test: 0.2, val: 0.2, overlap: drop}
training: {class_weights: true, label_smoothing: 0.1}
handcrafted: cov_ts_ridge
core: Levy2026NoninvasiveEeg
datasets:
  Levy2026NoninvasiveEeg:
    source: {kind: neuralfetch, study: Levy2026NoninvasiveEeg}
    where: {trial_id: {without: [0, 1]}}
    events: Keystroke
    labels:
      column: button
      classes: {
        a: a, b: b, c: c, d: d, e: e, f: f, g: g, h: h, i: i, j: j, k: k, l: l, m: m,
        "n": "n", o: o, p: p, q: q, r: r, s: s, t: t, u: u, v: v, w: w, x: x, "y": "y", z: z,
        <space>: <space>, <number>: <number>, <special>: <special>, "ý": <special>,
        "ü": <special>, "û": <special>, "£": <special>, "¤": <special>, "-": <special>,
        "¿": <special>, "`": <special>, "\x14": <special>}
    citation: Lévy et al. (2026), doi:10.1038/s41593-026-02303-2
    licence: CC-BY-NC-4.0
    access: open
    public_names: true
    run_on: simulated_files
