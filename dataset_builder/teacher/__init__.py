"""The pretraining teacher: AIQM2 (Chen and Dral, Chem. Sci. 16, 15901) plus a fitted correction.

Needs the `teacher` extra. AIQM2's networks are read from the MLatom wheel and never shipped.
"""
