"""The style and the charts that analyses share. matplotlib is imported only to draw."""
