import evalspec
from tests.kit import ROOT, criteria


def run(name, *files):
    folder = ROOT / "specs" / name
    return evalspec.check(folder, folder / "predictions.csv", **{file: folder / f"{file}.csv" for file in files})


def test_the_leaky_example_fails_on_its_audits_alone():
    result = run("leaky", "train", "production")
    unmet = {name: found["audit"] for name, found in criteria(result.to_dict()).items() if found["status"] != "met"}
    assert result.verdict == "rejected"
    assert unmet == {"new-patients": True, "no-give-away": True, "inputs-exist": True}


def test_in_the_monitoring_example_drift_warns_months_before_recall_fails():
    result = run("monitoring", "reference")
    first = {
        name: next((part["group"]["month"] for part in found["slices"] if part["status"] != "met"), None)
        for name, found in criteria(result.to_dict()).items()
    }
    assert (first["same-channels"], first["catch-fraud"], first["same-amounts"]) == ("2025-06", "2025-09", None)
    assert "2025-06" in str(result) and "2025-09" in str(result)
