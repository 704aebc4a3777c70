"""From data and formulas to the periods that the process runs on."""
