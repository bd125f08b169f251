"""The score table, its readers, and its arrangement as models by datasets by seeds."""
