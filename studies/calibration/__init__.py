"""Whether tests and intervals keep their levels on data like a real study's: `python -m studies.calibration`.

A `Design` draws a data set from a known truth, and lists its analyses. An `Analysis` is one fit and the
numbers that are read from it. To extend the study, write a number in `numbers.py` or a design in a file of
its own, and add the design to `designs.DESIGNS`.
"""
