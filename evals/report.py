"""A report as tables, as an HTML page and as JSON."""

from pathlib import Path

from markupsafe import Markup

from r3rec.evals.assessment import Report
from r3rec.evals.llm_slates import PUBLISHED, llm_table
from r3rec.evals.pages import write_page
from r3rec.evals.plots import bar_plot, line_plot, reliability_plot
from r3rec.evals.question_tables import SHORT_NAMES, judge_table, new_items_table, question_table
from r3rec.evals.summary import KEY_METRIC, METRICS
from r3rec.evals.tables import (
    NO_FIGURE,
    FigureTable,
    difference_cell,
    estimate_cell,
    percent_cell,
    print_table,
)
from r3rec.evals.top_lists import HEADLINE, NDCG
from r3rec.evals.trials import View

HEADINGS: dict[View, str] = {
    "catalogue": "One target in the whole catalogue",
    "slate": "Slates of 20",
}
VERDICT_COLUMNS = {
    "share_of_slate_items": "Of slate items",
    "share_of_targets": "Of targets",
    "target_rate": "Is the target",
    "share_of_catalogue_top": "Of catalogue top 10s",
}


def print_report(report: Report) -> None:
    verdict, figures, *others = report["answer"]
    opening = [report["title"], "", verdict, figures, *(f"- {line}" for line in others), ""]
    print("\n".join([*opening, overview(report), *report["notes"]]), end="\n\n")
    tables = [question_table(*pair) for pair in report["questions"].items()]
    tables += _judging_tables(report)
    tables += [metric_table(report, view) for view in HEADINGS]
    for table in [*tables, _group_digest(report)]:
        print_table(table)
    if report["llm"]:
        print_table(table := llm_table(report["llm"], report.get("published")), small_print=True)
        print(table.note, end="\n\n")


def write_report(report: Report, folder: Path, name: str) -> tuple[Path, Path]:
    """Write NAME.json and NAME.html, and return their paths."""
    sections = [
        {
            "heading": heading,
            "metrics": metric_table(report, view),
            "plots": _plots(report, view),
            "details": [lead_table(report, view), group_table(report, view)],
        }
        for view, heading in HEADINGS.items()
    ]
    return write_page(
        folder,
        name,
        report,
        "report.html.jinja",
        title=report["title"],
        report=report,
        overview=overview(report),
        sections=sections,
        verdicts=verdict_table(report),
        questions=[
            {
                "table": question_table(question, own),
                "plot": bar_plot({name: row[NDCG] for name, row in own["metrics"].items()}, NDCG),
            }
            for question, own in report["questions"].items()
        ],
        llm=report["llm"] and llm_table(report["llm"], report.get("published")),
        judging=_judging_tables(report),
        reliability=reliability_plot(
            {
                SHORT_NAMES[question]: own["chances"]["reliability"]
                for question, own in report["questions"].items()
                if own["chances"]
            }
        ),
    )


def overview(report: Report) -> str:
    return (
        "Trained on {training_events:,} events and {items:,} items in {seconds:.0f} s, with "
        "{peak_megabytes:,.0f} MB at the peak. {trials:,} slates from {sessions:,} users."
    ).format(**report["data"], **report["build"])


def metric_table(report: Report, view: View) -> FigureTable:
    rows = [
        [name, *map(estimate_cell, figures.values())]
        for name, figures in report["views"][view]["metrics"].items()
    ]
    if view == "slate" and (quoted := report.get("published")):
        cells = (f"{quoted[name]:.3f}" if name in quoted else NO_FIGURE for name in METRICS[view])
        rows.append([PUBLISHED, *cells])
    note = "95% intervals, clustered by user or session. A tie counts as the mean over its orders."
    return FigureTable(f"{HEADINGS[view]}: accuracy", ["System", *METRICS[view]], rows, note)


def lead_table(report: Report, view: View) -> FigureTable:
    shown = list(dict.fromkeys([KEY_METRIC[view], "HR@10"]))
    rows = [
        [name, *(difference_cell(lead[metric]) for metric in shown)]
        for name, lead in report["views"][view]["lead"].items()
    ]
    note = "Paired tests on the same trials. Each p is two-sided and not adjusted for the others."
    return FigureTable(f"{HEADINGS[view]}: the lead of {HEADLINE}", ["Over", *shown], rows, note)


def group_table(report: Report, view: View) -> FigureTable:
    summary = report["views"][view]
    groups = summary["groups"]
    columns = [f"{label}\n{group['trials']:,} trials" for label, group in groups.items()]
    rows = [
        [name, *(estimate_cell(group["systems"][name]) for group in groups.values())]
        for name in summary["metrics"]
    ]
    title = f"{HEADINGS[view]}: {KEY_METRIC[view]} by history length and by kind of target"
    return FigureTable(title, ["System", *columns], rows, "A cold target has no training event.")


def _group_digest(report: Report) -> FigureTable:
    """Both views' groups, narrow enough for a terminal: r3rec's figures only."""
    catalogue, slate = (report["views"][view]["groups"] for view in HEADINGS)
    rows = [
        [label, f"{group['trials']:,}"]
        + [estimate_cell(groups[label]["systems"][HEADLINE]) for groups in (slate, catalogue)]
        for label, group in slate.items()
    ]
    columns = ["", "Trials", *(f"{view.title()} {metric}" for view, metric in KEY_METRIC.items())]
    return FigureTable(f"{HEADLINE} by history length and by kind of target", columns, rows)


def verdict_table(report: Report) -> FigureTable:
    calibration = report["calibration"]
    rows = [
        [verdict, *(percent_cell(shares[key]) for key in VERDICT_COLUMNS)]
        for verdict, shares in calibration["verdicts"].items()
    ]
    note = "“Is the target” is how often a slate item with that verdict was the true next item."
    return FigureTable("Verdicts on the slates", ["Verdict", *VERDICT_COLUMNS.values()], rows, note)


def _judging_tables(report: Report) -> list[FigureTable]:
    new_items = [new_items_table(report["new_items"])] if report["new_items"] else []
    return [judge_table(report["questions"]), *new_items]


def _plots(report: Report, view: View) -> list[Markup]:
    summary, metric = report["views"][view], KEY_METRIC[view]
    plots = [bar_plot({name: row[metric] for name, row in summary["metrics"].items()}, metric)]
    lengths = {
        label.removeprefix("History "): group["systems"]
        for label, group in summary["groups"].items()
        if label.startswith("History ")
    }
    if len(lengths) > 1:
        lines = {name: [s[name]["mean"] for s in lengths.values()] for name in summary["metrics"]}
        plots.append(line_plot(list(lengths), lines, "History length", metric))
    return plots
