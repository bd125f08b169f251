"""The six foundation models of the catalogue, as encoders of any montage."""
