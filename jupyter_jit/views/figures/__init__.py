"""Figures, drawn with matplotlib. Importing that is slow, so import these only to plot."""
