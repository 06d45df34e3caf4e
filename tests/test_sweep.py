from sweep import faults


def test_random_calls_on_degenerate_data_end_well(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not [fault for seed in range(60) for fault in faults(seed)]
