"""One figure to a file. Each draws a finished table on the axes that it is given."""
