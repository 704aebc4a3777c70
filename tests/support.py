"""What many test files need."""

import pytest

from tests.datasets import SHARED, reference

__all__ = ["SHARED", "needs_shared", "reference"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the folder ../shared is absent")
