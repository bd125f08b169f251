description: Every task, on all of its datasets.
tasks: [eeg/*, meg/*, fmri/*]
datasets: [all]
