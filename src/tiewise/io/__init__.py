"""One reader per format, each ending in the same checks.

`formats` turns a source into grids of text or into RawTies, which name their actors; `tables` turns a grid
into RawTies; `gathering` sorts them by their part; and `joining` puts them on one roster, as a Network.
"""

from tiewise.io.reading import example, read
from tiewise.io.writing import write

__all__ = ["example", "read", "write"]
