"""How large network data may be. Each limit is checked before anything of that size is allocated."""

from tiewise.errors import DataError

LIMITS = {
    "actors": 2_000_000,
    "waves": 1_000,
    "relations": 1_000,
    "actors times waves": 100_000_000,
    "listed pairs": 50_000_000,
    "cells": 200_000_000,
    "sheet cells": 30_000_000,
    "unpacked bytes": 500_000_000,
}


def require_within(kind: str, size: float, place: str) -> None:
    if size > LIMITS[kind]:
        raise DataError(
            f"{place} comes to {size:,} {kind}; the limit is {LIMITS[kind]:,}. "
            "Check that this size is meant, or take a part of the data."
        )
