"""The terms of two-mode networks. Each b1 term has a b2 twin, with the modes exchanged."""

from tiewise.terms.library.two_mode import degrees, ends, partners, ranges, stars  # noqa: F401
