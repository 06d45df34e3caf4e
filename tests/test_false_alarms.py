from false_alarms import FALSE, TRUE, alarms


def test_a_true_model_passes_and_a_false_one_fails(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert alarms(*TRUE["a line"], runs=20) <= 2
    assert alarms(*FALSE["normal, of lognormal values"], runs=10) >= 9
