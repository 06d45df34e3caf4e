import pytest
from sweep import faults


def test_random_calls_on_degenerate_data_end_well(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not [fault for seed in range(60) for fault in faults(seed)]


@pytest.mark.parametrize(
    ("call", "data", "cause"),
    [
        ("regress 'y ~ x' --family gamma", "y,x\n0.3,7e-302\n", "rescale"),
        ("regress 'y ~ (x|g)'", "y,x,g\n1,2e299,a\n2,5e299,a\n4,3e299,b\n", "rescale"),
        ("regress 'y ~ x' --family student --count k", "y,x,k\n1,2,0\n", "no rows"),
        ("compare A=1e15/1e-300 B=9e15/1e-300 --model gamma", None, "rescale"),
        ("compare A=5/1 B=9/1 --model gamma --prior 1,1e300", None, "rescale"),
        ("compare A=5/1e299 B=9/1e299 --model gamma", None, "limit"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_numbers_beyond_reach_are_refused(bayes, call, data, cause):
    assert bayes(call, data).refused(cause)
