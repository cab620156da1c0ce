from tests.builder import false_refund, good_refund


def test_a_trend_gives_each_period_with_its_own_denominator(misstep, save, rows):
    days = {"2026-03-01": (1, 3), "2026-03-02": (0, 2), "2026-03-04": (3, 1)}
    runs = [
        make(f"A-{n}", id=f"{day}-{make.__name__}-{n}", started_at=f"{day}T1{n}:00")
        for day, counts in days.items()
        for make, count in zip((false_refund, good_refund), counts, strict=True)
        for n in range(count)
    ]
    (scanned,) = rows("scan", save(*runs))
    points = [{"period": day, "runs": bad, "of": bad + good} for day, (bad, good) in days.items()]
    assert scanned["trend"] == rows("modes")[0]["trend"] == {"unit": "day", "points": points}
    assert "3 of 4" in misstep("modes", "show", scanned["slug"]).stdout


def test_runs_of_one_moment_have_no_trend(misstep, save, rows):
    runs = (false_refund(f"A-{n}", started_at="2026-03-01T10:00") for n in range(3))
    assert rows("scan", save(*runs))[0]["trend"] is None
