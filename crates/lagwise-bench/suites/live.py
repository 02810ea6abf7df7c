"""Series that arrive point by point: the monitor beside augurs, and one point into a fitted model."""

from harness import RELEASE, print_table, run

LIVE = RELEASE / "live"
HOURS = 700


def main() -> None:
    large = run(LIVE, "monitor", 100_000, HOURS)["reports"][-1]
    short, long = run(LIVE, "monitor", 2_000, 20 * HOURS)["reports"]
    peer = run(LIVE, "augurs", 30, HOURS)
    jobs = [("100,000", large), ("2,000", short), ("2,000", long)]
    rows: list[list[object]] = [
        [
            "lagwise",
            series,
            f"{found['hours']:,}",
            f"{1 / found['seconds_a_point']:,.0f}",
            f"{found['bytes_a_series']:,.0f}",
            f"{found['alarm_rate']:.2%}",
        ]
        for series, found in jobs
    ]
    rows.append(["augurs", 30, HOURS, f"{1 / peer['seconds_a_point']:,.0f}", "", f"{peer['alarm_rate']:.2%}"])
    print_table(["library", "series", "hours", "points a second", "bytes a series", "false alarms"], rows)
    print(f"On 100,000 series lagwise is {peer['seconds_a_point'] / large['seconds_a_point']:.0f}× as fast.\n")

    fits = [("`Auto`, 10,000 series of 200 days", "auto", 10_000)]
    fits += [(f"`Ets`, one series of {points:,} days", "ets", points) for points in (500, 500_000)]
    timings = [(name, run(LIVE, model, size)) for name, model, size in fits]
    print_table(
        ["fit", "one point in, µs", "that series' next 7 days, µs"],
        [[name, f"{1e6 * found['update']:.1f}", f"{1e6 * found['forecast']:.1f}"] for name, found in timings],
    )


if __name__ == "__main__":
    main()
