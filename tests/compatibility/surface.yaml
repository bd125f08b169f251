MLproject:
  aggregate: [file, output, requires file, requires output]
  benchmark: [filter, output]
  check: [datasets, requires tasks, tasks]
  compare: [file, output, requires file, requires output]
  demo: [output, requires output]
  diff: [earlier, later, requires earlier, requires later]
  eeg: [data, datasets, models, output, seeds, tasks]
  emg: [data, datasets, models, output, seeds, tasks]
  fmri: [data, datasets, models, output, seeds, tasks]
  frequentist: [file, output, requires file, requires output]
  ibl: [gt_dir, pred_dir, requires gt_dir, requires pred_dir]
  import: [file, requires file]
  init: [folder, output, requires folder, requires output]
  list: [requires what, what]
  main: [data, datasets, models, output, seeds, tasks]
  meg: [data, datasets, models, output, seeds, tasks]
  plan: [model, requires model]
  profiles: [file, output, requires file, requires output]
  promote: [baseline, data, datasets, models, name, output, requires name, seeds, tasks]
  rank: [file, output, requires file, requires output]
  report: [file, output, requires file, requires output]
  rescore: [metric, requires metric]
  run: [data, datasets, models, output, seeds, tasks]
  score: [benchmarks, data, layers, models, requires benchmarks, seeds]
  train: [data, dataset, model, requires model, requires task, seed, task]
  tune: [data, datasets, models, output, requires tasks, seeds, tasks, trials]
catalogue:
  benchmarks: [cvep-encoding, physionet-denoising, physionet-forecasting]
  models: [atcnet, bdtcn, bendr, biot, cbramod, chance, ctnet, deep4net, dummy, eegconformer, eegnet,
    fmri_linear, fmri_mlp, handcrafted, labram, lagged_ridge, logistic, luna, reve, ridge, shallow_fbcsp_net,
    simpleconv_time_agg]
  suites: [core, full]
  tasks: [demo/cvep, demo/simulated, eeg/age, eeg/audiovisual_stimulus, eeg/clinical_event, eeg/cvep,
    eeg/image, eeg/mental_arithmetic, eeg/mental_workload, eeg/motor_imagery, eeg/p3, eeg/reaction_time,
    eeg/schizophrenia_diagnosis, eeg/seizure, eeg/sentence, eeg/sex, eeg/sleep_arousal, eeg/sleep_onset,
    eeg/speech, eeg/ssvep, eeg/typing, eeg/video, eeg/word, fmri/image, meg/image]
commands:
  aggregate: [--agg, --agg mean, --agg median, --agg trimmed_mean]
  ? aggregate benchmark check check-model compare cortally demo diff eeg emg fmri frequentist ibl import
    init list meg plan profiles promote rank report rescore run runs score server train tune upgrade
  : [--traceback alone]
  ? aggregate benchmark check compare demo diff eeg emg fmri frequentist ibl list meg plan profiles promote
    rank report rescore run runs score server.status server.users train tune
  : [--format, --format csv, --format json, --format table]
  aggregate benchmark compare demo diff eeg emg fmri frequentist init meg plan profiles promote rank report run tune: [
    --modality]
  ? aggregate benchmark compare demo eeg emg fmri frequentist ibl init meg profiles promote rank report
    run server.add-user tune
  : [--output]
  aggregate benchmark compare demo eeg emg fmri frequentist ibl meg profiles promote rank report run tune: [
    --no-figures alone]
  aggregate benchmark compare demo eeg emg fmri frequentist ibl meg profiles rank report run tune: [--missing,
    --missing drop-datasets, --missing drop-models, --missing floor, --missing ignore, --missing raise]
  aggregate benchmark compare demo eeg emg fmri frequentist init meg plan profiles promote rank report run tune: [
    --unit]
  aggregate benchmark compare demo eeg emg fmri frequentist meg plan profiles promote rank report run tune: [
    --metric-direction, --unit dataset, --unit task]
  aggregate benchmark compare demo eeg emg fmri frequentist meg profiles promote rank report run tune: [
    --normalization, --normalization auto, --normalization ceiling, --normalization dummy, --normalization
      max, --normalization minmax, --random-state, --rope]
  aggregate benchmark compare demo eeg emg fmri frequentist meg profiles rank report run tune: [--reference-models
      +]
  aggregate benchmark compare frequentist import plan profiles rank report runs: [--metric]
  ? aggregate check-model compare diff frequentist import init list plan profiles promote rank report
    rescore server.add-user server.backup server.remove-user server.restore
  : [argument 1]
  aggregate compare frequentist import profiles rank report: [--cohort, --recording, --score, --subject]
  aggregate compare frequentist import profiles rank report score train: [--dataset]
  aggregate compare frequentist import profiles rank report train: [--fold, --model, --seed, --task]
  aggregate compare frequentist profiles rank report: [--config]
  benchmark: [--candidate, --no-log alone, --replay]
  ? benchmark check-model demo diff eeg emg fmri ibl import meg plan promote rescore run runs score server.add-user
    server.remove-user server.users train tune upgrade
  : [--tracking-uri]
  benchmark demo eeg emg fmri ibl import meg plan promote rescore run runs score train tune: [--experiment]
  benchmark demo eeg emg fmri meg plan run: [--protocol]
  benchmark demo eeg emg fmri meg plan run runs: [--split, --split test, --split val]
  benchmark demo eeg emg fmri meg promote report run tune: [--all-analyses alone, --level, --level seeds,
    --level subjects, --level tasks, --level trials, --ties, --ties average, --ties min]
  benchmark demo eeg emg fmri meg promote run score tune: [--models +, -m +]
  benchmark plan promote: [--baseline]
  benchmark plan rescore runs: [--filter]
  benchmark plan runs: [--history, --history last, --history mean, --map]
  benchmark promote: [--require, --require better, --require not-worse]
  check demo eeg emg fmri meg promote run score train tune: [--data]
  check demo eeg emg fmri meg promote run train tune: [--edition, --edition paper, --folds, --repeats,
    --train-on +]
  check demo eeg emg fmri meg promote run tune: [--dataset +]
  check score: [argument 1 +]
  check-model demo eeg emg fmri meg promote run score train tune: [--device]
  check-model demo eeg emg fmri meg promote run train tune: [--trust-code alone]
  compare: [--test, --test correlated_t, --test hierarchical, --test sign, --test signed_rank]
  compare frequentist: [--reference]
  cortally: [--version alone]
  demo eeg emg fmri init meg promote rescore run score train tune: [--force alone, -f alone]
  demo eeg emg fmri meg plan run: [--budget]
  demo eeg emg fmri meg promote run: [--dry-run alone]
  demo eeg emg fmri meg promote run score server.restore server.up tune: [--workers]
  demo eeg emg fmri meg promote run score train tune: [--layers +]
  demo eeg emg fmri meg promote run score tune: [--model +, --runs-per-gpu, --runs-per-gpu defaults to
      1, --scheduler, --seeds, --seeds defaults to 3, --slurm]
  demo eeg emg fmri meg promote run train tune: [--adaptation +, --log-model alone, --max-neuro-hours-per-epoch,
    --no-fast alone, --precision, --precision auto, --precision bfloat16, --precision float32, --train-fraction
      +, -w +]
  demo eeg emg fmri meg promote run tune: [--from-scratch alone, --suite]
  demo eeg emg fmri meg run: [--adaptive alone, --download alone, --grid alone, --plot-cached alone, --prepare
      alone, --retry alone, -g alone, -p alone, -r alone]
  demo eeg emg fmri meg run score tune: [--detach alone]
  demo eeg emg fmri meg run train tune: [--checkpoint +, --debug alone, --pretraining-datasets +, --random-weights
      alone, --shuffle-labels alone, -c +, -d alone]
  diff: [--changes alone, argument 2]
  eeg emg fmri meg run tune: [argument 1 *]
  frequentist ibl: [--alpha]
  ibl: [--all-metrics alone, --alpha defaults to 0.05, --gt-dir, --gt_dir, --log alone, --method, --method
      defaults to step_down, --method naive, --method step_down, --per-recording alone, --pred-dir, --pred_dir,
    --skip-bad alone, requires --gt-dir, requires --pred-dir]
  ibl import: [--keep-apart alone, --same-source alone]
  import: [--own alone]
  init: [--classes +, --column, --keep +, --modality eeg, --modality emg, --modality fmri, --modality
      meg, --output defaults to task.yaml, --pattern, --sfreq, --stride, --subject +, --tr, --triggers
      +, --unit T, --unit V, --unit fT, --unit mV, --unit uV, --where +, --window 2, -o, -o defaults to
      task.yaml]
  list: [argument 1 adaptations, argument 1 benchmarks, argument 1 datasets, argument 1 metrics, argument
      1 models, argument 1 plugins, argument 1 suites, argument 1 tasks]
  plan: [--difference, --power, --table]
  promote: [--challenger, --task +, --tasks +]
  rescore: [--better, --better higher, --better lower, --name, --takes, --takes labels, --takes predictions,
    --takes scores]
  server.add-user: [--role, --role editor, --role reader, requires --role]
  ? server.add-user server.backup server.down server.remove-user server.restore server.share-studies server.status
    server.up server.users
  : [--dir]
  server.add-user server.share-studies: [--new-password alone]
  server.restore server.up: [--bucket, --database-url, --host, --port, --public-url, --s3-endpoint-url]
  train: [--seed defaults to 33, -m, requires --model, requires --task]
  tune: [--no-prune alone, --sampler-seed, --sampler-seed defaults to 0, --storage, --trials, --trials
      defaults to 20, --with-untuned alone]
  upgrade: [--backups, '--server ?']
keys:
  benchmark: [average, bibtex, datasets, description, horizon, kind, kind denoising, kind encoding, kind
      forecasting, modality, modality eeg, modality emg, modality fmri, modality meg, name, noise, parent,
    preprocessing, requires datasets, requires kind, requires name, requires window, scoring, split, stimuli,
    training, version, window]
  benchmark.datasets: [access, channels, citation, cohort, crop, events, labels, licence, min_duration,
    montage, on_request, preprocessing, pretraining_overlap, public_names, requires source, run_on, source,
    split, train_on, training, triggers, unit, unit T, unit V, unit fT, unit mV, unit uV, where, window]
  benchmark.noise: [kind, kind pink, kind white, snr_db]
  benchmark.scoring: [alpha, ceiling, ceiling across_subjects, ceiling auto, ceiling extrapolated, ceiling
      none, ceiling rsa_bounds, ceiling split_half, folds, halves, halves odd_even, halves random, lags,
    metric, metric cka, metric pls, metric ridge, metric ridgecv, metric rsa, n_components, test]
  benchmark.stimuli: [category, column, cycle, file, kind, kind cvep, kind image, kind names, kind text,
    kind vectors, sfreq]
  config: [cohort, dataset, fold, metric, metric_direction, metric_direction max, metric_direction min,
    metric_type_bounds, missing, missing floor, missing ignore, missing raise, modality, model, norm_ref_high,
    norm_ref_low, normalization, normalization auto, normalization bounds, normalization ceiling, normalization
      dummy, normalization max, normalization minmax, recording, reference_models, score, seed, subject,
    task]
  model: [arguments, citation, code, description, deterministic, factory, family, family baseline, incremental,
    kind, kind encoder, kind estimator, kind network, loads_weights, max_megabytes, max_windows, modalities,
    modalities eeg, name, objectives, objectives binary, objectives multiclass, objectives multilabel,
    objectives regression, objectives retrieval, preprocessing, pretraining_datasets, requires factory,
    requires name, search, training, version, weights]
  model.weights: [family, requires source, source, step]
  options.report: [all_analyses, alpha, baseline, candidate, estimate, figures, level, level seeds, level
      subjects, level tasks, level trials, n_bootstrap, n_draws, random_state, require, require better,
    rope, step_down, step_down naive, step_down step_down, ties, ties average, ties min, unit, unit dataset,
    unit task]
  options.table: [metric_direction, metric_direction max, metric_direction min, metric_type_bounds, missing,
    missing floor, missing ignore, missing raise, modality, models, norm_ref_high, norm_ref_low, normalization,
    normalization auto, normalization bounds, normalization ceiling, normalization dummy, normalization
      max, normalization minmax, protocol, reference_models]
  slurm: [account, coordinator, cores, directives, gpu, interface, jobs, memory, prologue, queue, walltime]
  slurm.coordinator: [cores, directives, memory, queue, walltime]
  suite: [datasets, description, name, requires name, requires tasks, tasks]
  task: [category, conventions, conventions mne, conventions neuralbench, core, datasets, description,
    grid, handcrafted, handcrafted cospectra_log_lr, handcrafted cov_ts_lr, handcrafted cov_ts_ridge,
    handcrafted hudgins_lda, handcrafted hudgins_ridge, handcrafted xdawn_ts_lr, metric, modality, modality
      eeg, modality emg, modality fmri, modality meg, models, name, network_preprocessing, objective,
    objective binary, objective multiclass, objective multilabel, objective regression, objective retrieval,
    preprocessing, requires datasets, requires handcrafted, requires metric, requires name, requires window,
    split, training, version, window]
  task.datasets: [access, channels, citation, cohort, crop, events, labels, licence, min_duration, montage,
    on_request, preprocessing, pretraining_overlap, public_names, requires labels, requires source, run_on,
    source, split, train_on, training, triggers, unit, unit T, unit V, unit fT, unit mV, unit uV, where,
    window]
  task.datasets.channels: [allow, drop, keep, order, order file]
  task.datasets.events: [codes, edges, last, span]
  task.datasets.events.edges: [codes, requires codes, requires seconds, seconds]
  task.datasets.labels: [classes, column, embedding, events, files, otherwise, overlap, positive, standardize,
    time_to]
  task.datasets.labels.embedding: [depth, encoder, encoder audio, encoder image, encoder text, encoder
      video, encoder word, file, image_size, model, parts, revision]
  task.datasets.labels.time_to: [cap, codes, requires cap, requires codes, span]
  task.datasets.source.bids: [code, derivatives, download, exclude, kind, kind bids, layout, mask, requires
      kind, root, tr]
  task.datasets.source.bids.download: [host, host figshare, host huggingface, host nemar, host openneuro,
    host physionet, host zenodo, id, include, requires, requires host, requires id, version]
  task.datasets.source.eegbci: [kind, kind eegbci, requires kind, requires runs, runs]
  task.datasets.source.files: [csv, events, exclude, kind, kind files, mask, origin, participants, pattern,
    requires pattern, root, tr]
  task.datasets.source.files.csv: [marker, requires sfreq, requires unit, sfreq, time, unit, unit T, unit
      V, unit fT, unit mV, unit uV]
  task.datasets.source.files.xdf: [markers, stream]
  task.datasets.source.manifest: [csv, exclude, kind, kind manifest, manifest, mask, origin, participants,
    requires manifest, root, tr, xdf]
  task.datasets.source.mne_sample: [kind, kind mne_sample, requires kind]
  task.datasets.source.moabb: [arguments, dataset, gigabytes, kind, kind moabb, recordings, requires dataset,
    requires kind, shift, skip_unreadable, symbols]
  task.datasets.source.moabb.symbols: [cycles, frames, rate, requires cycles, requires frames, requires
      rate]
  task.datasets.source.neuralfetch: [code, kind, kind neuralfetch, requires kind, requires study, space,
    study]
  task.datasets.source.published: [download, exclude, kind, kind published, layout, participants, pattern,
    requires kind, requires pattern]
  task.datasets.source.reader: [arguments, kind, kind reader, reader, requires reader, root]
  task.datasets.source.simulated: [n_runs, n_trials, requires kind, seed]
  task.datasets.source.sleep_physionet: [kind, kind sleep_physionet, requires kind]
  task.datasets.triggers: [channel, consecutive, consecutive increasing, initial_event, mask, min_duration]
  task.models: [arguments, preprocessing, search, training]
  task.models.search: [arguments, training]
  task.models.search.training: [high, log, low, step]
  task.preprocessing: [baseline, clamp, detrend, factor, highpass, long_filter, long_filter refuse, long_filter
      skip, lowpass, notch, scaler, scaler robust, scaler standard, sfreq]
  task.split: [by, disjoint, folds, kind, kind cross_subject, kind leave_concept_out, kind predefined,
    kind random, kind within_subject, overlap, overlap drop, overlap refuse, pool, pool events, pool windows,
    repeats, stratify, test, val, val_by, val_outside_test]
  task.split.test: [max, min, only, without]
  task.training: [batch_size, class_weights, clip_norm, label_smoothing, loss_scale, lr, max_epochs, max_hours_per_epoch,
    monitor, patience, precision, precision auto, precision bfloat16, precision float32, sampler, sampler
      bin_balanced, sampler class_balanced, warmup, weight_decay]
  task.window: [baseline, duration, keep_partial, requires duration, start, stride]
package:
  extras: [demo, dev, encoders, moabb, neuralfetch, server, slurm]
  mlflow.model_evaluator: [cortally]
  scripts: [cortally]
python:
  cortally: [Benchmark, BenchmarkAggregator, BenchmarkGroup, Drawing, Event, EventTable, Experiment, Judgement,
    LeftOut, Metric, Promotion, Recording, Result, Scores, Series, TooFewScoresError, TuningResult, check_model,
    define_analysis, define_model, judge, load_csv, load_df, load_predictions, load_runs, load_scores,
    log_pretraining_data, promote, rescore, run, score, start_run, task_from_arrays, task_from_epochs,
    tune]
  cortally.BayesianResult: [.reference]
  cortally.Benchmark: [(), .notes, .table, '1:raw_matrix', metric_direction, norm_ref_high, norm_ref_low,
    normalization, requires raw_matrix]
  cortally.Benchmark.aggregate_ranking: [(), '1:agg', unit]
  cortally.Benchmark.analysis: [(), '1:name', any keyword, requires name]
  cortally.Benchmark.bayesian_comparison: [(), '1:rope', '2:reference', '3:pairs', '4:random_state', n_draws,
    n_folds, random_state=None, raw, rope=0.01, test, unit]
  cortally.Benchmark.calibration: [()]
  cortally.Benchmark.changes_since: [(), '1:earlier', requires earlier]
  cortally.Benchmark.checkpoint_curves: [(), level]
  cortally.Benchmark.data_scaling: [(), unit]
  cortally.Benchmark.differences: [(), '1:reference', '2:pairs', alpha, level, unit]
  cortally.Benchmark.drop_datasets: [(), '1:exclude', requires exclude]
  cortally.Benchmark.drop_incomplete: [()]
  cortally.Benchmark.drop_models: [(), '1:exclude', requires exclude]
  cortally.Benchmark.elo_ranking: [(), '1:n_bootstrap', '2:random_state', unit]
  cortally.Benchmark.frequentist_comparison: [(), '1:reference', '2:alpha', post_hoc, unit]
  cortally.Benchmark.gate: [(), '1:candidate', '2:baseline', '3:require', alpha, level, requires baseline,
    requires candidate, rope, unit]
  cortally.Benchmark.hierarchical_comparison: [(), '1:rope', '2:reference', '3:pairs', unit]
  cortally.Benchmark.improvability_ranking: [(), unit]
  cortally.Benchmark.iqm_ranking: [(), '1:n_bootstrap', '2:random_state', interval, random_state=None,
    unit]
  cortally.Benchmark.layer_curves: [(), alpha, level, unit]
  cortally.Benchmark.log: [(), any keyword, experiment, output, tracking_uri]
  cortally.Benchmark.mean_ranks: [(), ties, ties=average, unit]
  cortally.Benchmark.meta_analysis: [(), '1:reference', subject]
  cortally.Benchmark.normalized_scores: [(), unit]
  cortally.Benchmark.optimality_gap: [(), '1:gamma', unit]
  cortally.Benchmark.pareto_front: [(), '1:cost', unit]
  cortally.Benchmark.performance_profiles: [(), unit]
  cortally.Benchmark.plan: [(), '1:model', '2:budget', requires model, unit]
  cortally.Benchmark.pretraining_gain: [(), alpha, level, unit]
  cortally.Benchmark.probability_of_improvement: [(), '1:reference', '3:n_bootstrap', '4:random_state',
    unit]
  cortally.Benchmark.rank_agreement: [(), '1:other']
  cortally.Benchmark.rank_estimates: [(), '1:models', unit]
  cortally.Benchmark.rank_intervals: [(), '1:level', '2:alpha', n_draws, random_state, unit]
  cortally.Benchmark.rank_sensitivity: [(), '1:other', '2:cond_a', '3:cond_b', '6:agg', requires cond_a,
    requires cond_b, requires other, unit]
  cortally.Benchmark.references: [()]
  cortally.Benchmark.report: [(), '1:output', any keyword, requires output]
  cortally.Benchmark.robustness: [(), ties, unit]
  cortally.Benchmark.sample_size: [(), '1:difference', '2:model_a', '3:model_b', power, requires difference,
    requires model_a, requires model_b]
  cortally.Benchmark.score_distribution: [(), '2:n_bootstrap', '3:random_state', unit]
  cortally.Benchmark.select_datasets: [(), '1:datasets', requires datasets]
  cortally.Benchmark.select_modality: [(), '1:modality', requires modality]
  cortally.Benchmark.select_models: [(), '1:models', requires models]
  cortally.Benchmark.step_down_ranks: [(), '1:method', '2:alpha']
  cortally.Benchmark.subject_tests: [(), '1:reference', '2:pairs', alpha, unit]
  cortally.Benchmark.task_diagnostics: [(), unit]
  cortally.Benchmark.tree: [()]
  cortally.Benchmark.win_rates: [(), unit]
  cortally.BenchmarkAggregator: [(), .collect_max_workers, .debug, .experiments, .loss_to_metric_mapping,
    .max_workers, .missing, .output_dir, '1:experiments', '2:max_workers', '3:collect_max_workers', '4:debug',
    '5:output_dir', '6:loss_to_metric_mapping', '7:missing', requires experiments]
  cortally.BenchmarkAggregator.run: [()]
  cortally.BenchmarkGroup: [(), '1:benchmarks', requires benchmarks]
  cortally.BenchmarkGroup.__getitem__: [(), '1:label', requires label]
  cortally.BenchmarkGroup.__iter__: [()]
  cortally.BenchmarkGroup.__len__: [()]
  cortally.ChangeResult: [.changes]
  cortally.Drawing: [(), .draw, .title, '1:title', '2:size', '3:draw', requires draw, requires size, requires
      title]
  cortally.Drawing.on: [(), '1:ax', '2:looks', '3:title', requires ax, requires looks]
  cortally.Event: [.columns]
  cortally.EventTable: [(), .content, .read, '1:content', '2:read', requires content, requires read]
  cortally.Experiment: [(), .config, .data, .dataset, .device, .fold, .model, .seed, .task, .train_fraction,
    data, dataset, device, fold, model, model=eegnet, requires task, seed, task, train_fraction]
  cortally.Experiment.run: [()]
  cortally.FrequentistResult: [.alpha, .cd, .reference]
  cortally.GateResult: [.passed, .sentence]
  cortally.Judgement: [(), .benchmark, .leaderboard, .n_failed, .notes, .passed, .report, .run_id, .verdict,
    '10:passed', '12:n_failed', '1:leaderboard', '2:verdict', '3:notes', '4:report', '7:benchmark', '8:run_id',
    requires leaderboard, requires notes, requires report, requires verdict]
  cortally.LeftOut: [(), .name, .subject, '1:name', '2:reason', '3:subject', requires name, requires reason]
  cortally.Metric: [(), .function, .needs_variation, .objectives, .perfect, .takes, .worst, '1:function',
    needs_variation, objectives, perfect, requires function, requires objectives, requires perfect, requires
      takes, requires worst, takes, worst]
  cortally.Metric.score: [(), '1:predictions', '2:name', requires name, requires predictions]
  cortally.ProfileResult: [.aup]
  cortally.Promotion: [(), .gate, .is_champion, .judgement, .name, '1:name', '2:version', '3:is_champion',
    '4:sentence', '5:gate', '6:judgement', requires is_champion, requires name, requires sentence, requires
      version]
  cortally.RankSensitivityResult: [.agg, .p_value]
  cortally.Recording: [(), .columns, .content, .events, .folder, .name, .read, .run, .session, .subject,
    '1:name', '2:content', '3:read', '4:subject', '5:session', '6:run', '7:columns', '8:events', '9:folder',
    requires content, requires name, requires read, requires subject]
  cortally.Result: [.drawing, .method, .notes, .settings, .table, .title]
  cortally.Result.plot: [()]
  cortally.Result.ranking: [(), '1:title', '2:axis', '3:table', any keyword, requires axis, requires table,
    requires title]
  cortally.Scores: [(), .notes, .options, .table, '1:table', '2:other_fractions', '3:options', '7:notes',
    requires options, requires other_fractions, requires table]
  cortally.Scores.rows: [()]
  cortally.Scores.run: [(), '1:analysis', any keyword, any position, requires analysis]
  cortally.Scores.units: [(), '1:unit', unit=None]
  cortally.Series: [(), .tr, '1:samples', '2:tr', '3:space', requires samples, requires space, requires
      tr]
  cortally.StepDownResult: [.scores]
  cortally.TuningResult: [(), .judgement, .leaderboard, .n_failed, .trials, '1:trials', '2:judgement',
    requires judgement, requires trials]
  cortally.benchmarks: [Benchmark, BenchmarkBase, EncodingBenchmark, Layers, Score, Trained, across_subjects,
    ceil_score, cka, load_benchmark, predictivity, rsa, rsa_bounds, score_benchmark, split_half]
  cortally.benchmarks.Benchmark: [.bibtex, .ceiling, .parent, .version]
  cortally.benchmarks.Benchmark.__call__: [(), '1:candidate', requires candidate]
  cortally.benchmarks.BenchmarkBase: [(), .bibtex, .ceiling, .parent, .version, '1:identifier', '2:ceiling',
    '3:version', '4:parent', '5:bibtex', is a Benchmark, requires ceiling, requires identifier, requires
      parent, requires version]
  cortally.benchmarks.BenchmarkBase.__call__: [(), '1:candidate', requires candidate]
  cortally.benchmarks.EncodingBenchmark: [(), .bibtex, .ceiling, .datasets, .metric, .modality, .parent,
    .scoring, .stimuli, .version, '1:identifier', '2:responses', any keyword, bibtex, is a Benchmark,
    is a BenchmarkBase, names, parent, requires identifier, requires responses, sfreq, stimuli, version]
  cortally.benchmarks.EncodingBenchmark.__call__: [(), '1:candidate', requires candidate]
  cortally.benchmarks.Layers: [(), .layers, .module, .name, .preprocess, '1:module', '2:layers', name,
    preprocess, requires module]
  cortally.benchmarks.Layers.features: [(), '1:stimuli', requires stimuli]
  cortally.benchmarks.Score: [(), .center, .error, '1:center', '2:error', any keyword, requires center]
  cortally.benchmarks.Trained: [(), .function, .name, '1:function', '2:name', requires function]
  cortally.benchmarks.across_subjects: [(), '1:subjects', any keyword, requires subjects]
  cortally.benchmarks.ceil_score: [(), '1:score', '2:ceiling', error, requires ceiling, requires score,
    signed]
  cortally.benchmarks.cka: [(), '1:first', '2:second', requires first, requires second]
  cortally.benchmarks.load_benchmark: [(), '1:name', data, requires name]
  cortally.benchmarks.predictivity: [(), '1:features', '2:responses', any keyword, error, requires features,
    requires responses]
  cortally.benchmarks.rsa: [(), '1:first', '2:second', requires first, requires second]
  cortally.benchmarks.rsa_bounds: [(), '1:subjects', requires subjects]
  cortally.benchmarks.score_benchmark: [(), '1:benchmark', '2:candidate', requires benchmark, requires
      candidate]
  cortally.benchmarks.split_half: [(), '1:responses', error, halves, requires responses]
  cortally.check_model: [(), '1:model', channels, device, n_outputs, n_times, objectives, requires model]
  cortally.define_analysis: [(), '1:name', when]
  cortally.define_model: [(), '1:model', any keyword, requires model]
  cortally.ibl: [PRIMARY_METRIC, aggregate, aggregate_over_seeds, coverage, from_ts3, print_aggregate_table,
    print_all_metrics_table, print_rank_table, rank, score_dir, ts1, ts2, ts3]
  cortally.ibl.aggregate: [(), '1:raw', requires raw]
  cortally.ibl.aggregate_over_seeds: [(), '1:raw', requires raw]
  cortally.ibl.coverage: [(), '1:raw', '2:primary_metric', requires primary_metric, requires raw]
  cortally.ibl.from_ts3: [(), '1:raw', '2:task', requires raw, requires task]
  cortally.ibl.print_aggregate_table: [(), '1:raw', '2:primary_metric', requires primary_metric, requires
      raw]
  cortally.ibl.print_all_metrics_table: [(), '1:raw', requires raw]
  cortally.ibl.print_rank_table: [(), '1:result', coverage, requires result]
  cortally.ibl.rank: [(), '1:summary', '2:primary_metric', '3:alpha', '4:method', requires primary_metric,
    requires summary]
  cortally.ibl.score_dir: [(), '1:pred_dir', '2:gt_dir', requires gt_dir, requires pred_dir]
  cortally.ibl.ts1: [print_results, score_dir, score_file, summarize]
  cortally.ibl.ts1.print_results: [(), '1:summary', requires summary]
  cortally.ibl.ts1.score_dir: [(), '1:pred_dir', '2:gt_dir', requires gt_dir, requires pred_dir]
  cortally.ibl.ts1.score_file: [(), '1:task', '2:pred_path', '3:gt_path', requires gt_path, requires pred_path,
    requires task]
  cortally.ibl.ts1.summarize: [(), '1:raw', requires raw]
  cortally.ibl.ts2: [print_results, score_dir, score_file, summarize]
  cortally.ibl.ts2.print_results: [(), '1:summary', requires summary]
  cortally.ibl.ts2.score_dir: [(), '1:pred_dir', '2:gt_dir', requires gt_dir, requires pred_dir]
  cortally.ibl.ts2.score_file: [(), '1:pred_path', '2:gt_path', requires gt_path, requires pred_path]
  cortally.ibl.ts2.summarize: [(), '1:raw', requires raw]
  cortally.ibl.ts3: [print_results, score_dir, score_file, summarize]
  cortally.ibl.ts3.print_results: [(), '1:summary', requires summary]
  cortally.ibl.ts3.score_dir: [(), '1:pred_dir', '2:gt_dir', requires gt_dir, requires pred_dir]
  cortally.ibl.ts3.score_file: [(), '1:pred_path', '2:gt_path', requires gt_path, requires pred_path]
  cortally.ibl.ts3.summarize: [(), '1:raw', requires raw]
  cortally.judge: [(), any keyword, baseline, candidate, experiment, fields, figures, filter, log, metric,
    metric_direction, missing, models, output, split, tracking_uri]
  cortally.load_csv: [(), '1:path', any keyword, requires path]
  cortally.load_df: [(), '1:df', any keyword, requires df]
  cortally.load_predictions: [(), '1:run_id', requires run_id]
  cortally.load_predictions(): [.batch_size, .classes, .example, .item, .items, .objective, .positive,
    .predicted, .recording, .subject, .targets, .vectors, .y_pred, .y_score, .y_true]
  cortally.load_predictions().only: [(), '1:rows', requires rows]
  cortally.load_predictions().scores: [(), also, full_retrieval]
  cortally.load_runs: [(), '1:experiment', any keyword, filter, history, metric, split]
  cortally.load_scores: [(), '1:run_id', requires run_id]
  cortally.log_pretraining_data: [(), any position, data, run_id]
  cortally.promote: [(), '1:name', '2:tasks', '3:models', adaptations, any keyword, baseline, challenger,
    data, datasets, device, dry_run, edition, experiment, fast, figures, folds, force, layers, level,
    log_model, max_hours, metric_direction, modality, n_seeds, output, precision, repeats, require, requires
      name, rope, scheduler, slurm, suite, tracking_uri, train_fractions, workers]
  cortally.rescore: [(), '1:metric', better, experiment, filter, force, name, requires metric, takes,
    tracking_uri]
  cortally.run: [(), '1:tasks', '2:models', adaptations, adaptive, all_analyses, any keyword, budget,
    checkpoints, data, datasets, debug, detach, device, download, dry_run, edition, experiment, fast,
    figures, folds, force, grid, layers, level, log_model, max_hours, metric_direction, missing, modality,
    models=eegnet, n_seeds, normalization, output, precision, prepare, pretraining_datasets, protocol,
    random_state, reference_models, repeats, requires tasks, retry, rope, runs_per_gpu, scheduler, slurm,
    split, suite, ties, tracking_uri, train_fractions, train_on, trust_code, unit, workers]
  cortally.run(): [.answers, .benchmark, .leaderboard, .n_failed, .notes, .passed, .report, .run_id, .verdict]
  cortally.score: [(), '1:benchmarks', '2:candidates', any keyword, data, dataset, detach, device, experiment,
    force, layers, n_seeds, requires benchmarks, runs_per_gpu, scheduler, slurm, tracking_uri, workers]
  cortally.start_run: [(), dataset, experiment, fold, metric, modality, model, objective, params, requires
      model, requires seed, requires task, seed, task, tracking_uri]
  cortally.start_run(): [.run_id]
  cortally.start_run().log_metrics: [(), '1:metrics', requires metrics, step, step=0]
  cortally.start_run().log_predictions: [(), '1:y_true', '2:y_score', classes, items, positive, public_names,
    requires y_score, requires y_true, subjects]
  cortally.start_run().log_score: [(), '1:score', requires score]
  cortally.start_run().log_validation: [(), '1:y_true', '2:y_score', classes, items, positive, public_names,
    requires y_score, requires y_true, subjects]
  cortally.task_from_arrays: [(), '1:windows', '2:targets', '3:folder', any keyword, channels, metadata,
    requires folder, requires sfreq, requires targets, requires windows, runs, sessions, sfreq, subjects,
    unit]
  cortally.task_from_epochs: [(), '1:epochs', '2:folder', any keyword, requires epochs, requires folder]
  cortally.tune: [(), '1:tasks', '2:models', adaptations, any keyword, checkpoints, data, datasets, debug,
    detach, device, edition, experiment, fast, figures, folds, force, layers, level, log_model, max_hours,
    metric_direction, missing, modality, n_seeds, n_trials, n_trials=20, output, precision, pretraining_datasets,
    prune, random_state, repeats, requires tasks, rope, runs_per_gpu, scheduler, slurm, storage, suite,
    tracking_uri, train_fractions, trust_code, unit, workers]
  cortally.tune(): [.best, .judgement, .leaderboard, .n_failed, .trials]
runs:
  artifacts: [config.json, confusion_matrix.json, environment.json, inputs.json, leave_out.json, metrics.json,
    model, network.json, predictions.npz, references.bib, report.html, score.json, scores.csv, split.json,
    stats/leaderboard, stats/summary.json, subjects.json, trials.json, val_predictions.npz]
  experiment: [cortally]
  kinds: [benchmark, debug, import, mean, pretraining, score, study, summary, train, trial]
  metrics: [acc, auprc, auroc, bal_acc, bmae, ceiling, ceiling_error, error, exact_match, f1_score_macro,
    f1_score_micro, full/acc, full/auroc, full/bal_acc, full/sensitivity, full/specificity, full_retrieval/inv_norm_rank_mean,
    full_retrieval/inv_norm_rank_mean_instance-agg, full_retrieval/inv_norm_rank_median, full_retrieval/mean_retrieval_rank,
    full_retrieval/median_retrieval_rank, full_retrieval/std_retrieval_rank, full_retrieval/top10_acc,
    full_retrieval/top1_acc, full_retrieval/top5_acc, full_retrieval/top5_acc_subject-agg, hamming, mae,
    n, n_splits, n_total_params, n_trainable_params, normalized_rmse, peak_cpu_memory_mb, peak_gpu_memory_mb,
    pearsonr, perfect, r2_score, raw, rmse, sd, sensitivity, share_loaded, specificity, subject/acc, subject/auroc,
    subject/bal_acc, subject/mae, subject/normalized_rmse, subject/pearsonr, subject/r2_score, subject/rmse,
    subject/sensitivity, subject/specificity, training_time_s, window_pearsonr]
  model_type: [cortally-benchmark]
  stages: [test, train, val, val_best, val_fair]
  tags: [cortally.adaptation, cortally.applies_to, cortally.at_chance, cortally.base_model, cortally.category,
    cortally.caveat, cortally.ceiling_kind, cortally.chance_folds, cortally.checked, cortally.checkpoint,
    cortally.citation, cortally.cohort, cortally.config, cortally.control, cortally.core, cortally.dataset,
    cortally.dataset_aliases, cortally.definition, cortally.delivered_by, cortally.deterministic, cortally.edition,
    cortally.error, cortally.failed_seeds, cortally.family, cortally.fit_caveat, cortally.fixes, cortally.fixes_known,
    cortally.floor_only, cortally.fold, cortally.heartbeat, cortally.imported_from, cortally.inputs, cortally.key,
    cortally.kind, cortally.layer, cortally.layer_depth, cortally.libraries, cortally.logged_model, cortally.loop,
    cortally.metric, cortally.metric_name, cortally.modality, cortally.model, cortally.model_citation,
    cortally.model_hash, cortally.model_id, cortally.model_kind, cortally.model_uri, cortally.not_applicable,
    cortally.objective, cortally.overlap, cortally.own_weights, cortally.parents, cortally.protocol, cortally.pseudonym_key,
    cortally.recording, cortally.registered_at, cortally.resumed_at_epoch, cortally.same_as, cortally.schema,
    cortally.seed, cortally.settings, cortally.source, cortally.step, cortally.study, cortally.subject,
    cortally.superseded_by, cortally.supersedes, cortally.task, cortally.task_settings, cortally.test_order,
    cortally.test_people, cortally.test_recordings, cortally.test_set, cortally.test_targets, cortally.train_fraction,
    cortally.trained_weights, cortally.trial_state, cortally.tuning_trials, cortally.twin, cortally.twin_config,
    cortally.version, mlflow.parentRunId, mlflow.source.name, mlflow.user]
  trial_states: [complete, failed, interrupted, pruned]
