import pandas as pd
import pytest
from joblib import parallel_config

from studies.dyadic_paper import run


def test_the_paper_study_is_the_same_on_threads_and_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    serial = run(1, seed=7, n_jobs=1)
    with parallel_config("threading"):
        pd.testing.assert_frame_equal(run(1, seed=7, n_jobs=2), serial, check_exact=True)
    cluster = distributed.Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, parallel_config("dask"):
        pd.testing.assert_frame_equal(run(1, seed=7, n_jobs=2), serial, check_exact=True)
