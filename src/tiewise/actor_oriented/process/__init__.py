"""The compiled process: ministeps in continuous time, their scores, and the statistics at the end."""
