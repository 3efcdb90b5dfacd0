"""A count model of chromatin, behind `peak-match` and the default score of ATAC queries.

A cell's counts fall on peaks in proportion to each peak's own openness times an effect of the cell's type. The
reference's expression suggests the effects (`effects`); the query's and a bridge's counts correct them (`evidence`).
Openness is fitted beside the proportions of types, so neither these nor absent types shift the baseline.
"""
