"""The weighted vote behind the consensus and the default score.

Witnesses (references and marker lists) say how well each cell's expression matches each type. Voters (single
candidates, and the witnesses themselves) are weighed by that evidence. The tally of their votes is the belief.
"""
