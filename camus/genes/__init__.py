"""Matching genes between data sets, within and across species."""
