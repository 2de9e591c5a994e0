"""Quantum-chemical labels: the UCCSD(T)/QZ* composite, density functionals and ASE calculators.

docs/labelling.md describes the method. Below `labelling`, quantities are in atomic units. A tuple
"per spin" has two entries for an unrestricted reference and one, standing for both, for a
restricted one. In index strings i-l are occupied, a-d virtual, p-s general and Q auxiliary.
"""
