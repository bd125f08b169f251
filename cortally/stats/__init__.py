"""The statistics, by subject: arrays in, and arrays or tables out."""
