description: Every task, on its core dataset.
tasks: [eeg/*, meg/*, fmri/*]
