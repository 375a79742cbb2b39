//! The performance measures, and the columns of the Parquet files that hold them.

use survlab_core::Choice;
use survlab_core::summary::{LookMeasure, Measure, SearchStatus};
use survlab_runner::columns::{self, ResultsFile};

use super::choices;
use crate::reference::document::{Block, Section, Text, code};

const EXAMPLE: &[&str] = &[
    "precision = { coverage = 0.005 }",
    "",
    "[report]",
    "measures = [\"bias\", \"sd\", \"coverage\"]",
];

pub fn measures() -> Section {
    let row = |measure: &Measure| {
        let cells = [measure.meaning(), measure.monte_carlo_se(), measure.label()];
        [code(measure.name())]
            .into_iter()
            .chain(cells.map(String::from))
            .collect()
    };
    let headings = &["Measure", "Definition", "Monte Carlo SE", "Label in tables"];
    let definitions = Section::new("Definitions")
        .paragraph(
            "Here b is an estimate, s is its standard error, θ is the truth, S = sd(b), and n is the \
             number of replications used. A measure of the intervals has no value if one of them is \
             infinite. A log ratio is an estimand that a standard method gives on that scale, such \
             as `log_hr:treatment`, or an estimate of your own under the same name.",
        )
        .with([Block::Table(headings, Measure::ALL.iter().map(row).collect())])
        .paragraph(
            "`eff` and the correlation in `relative_precision` use the replications in which both \
             methods are `ok`. Each variance in Q uses all of its own method's replications, as \
             rsimsum does. A test statistic has no `relative_precision`, and no paired difference \
             except in power. In `survlab summarise`, an infinite estimate is a failure whose \
             p-value still counts.",
        );
    let paired = Section::new("The Monte Carlo SE of a paired difference").paragraph(
        "`paired_mcse` is sd(u − v)/√n, where u and v are one replication's contributions to the two \
         methods' measures. For a mean or a share, the contribution is the term that is averaged. By \
         the delta method it is (b − mean(b))²/(2S) for `sd`, s²/(2M) for `model_se`, and \
         (b − θ)²/(2·RMSE) for `rmse`. For `relative_se_error` it is (m − d·M/S)/S, where m and d are \
         the contributions to M and S. For a median it is √n times the median's SE, with the sign of \
         b − median(b). For a ratio it is the ratio times the contribution to its logarithm.",
    );
    let files = Section::new("The Parquet files")
        .paragraph(
            "Each file starts with `scenario` and a column for each factor. `scenario` is the \
             scenario's name or a hash of its design, or both if several scenarios share the name. \
             The factors are the axes of the grid, every key that differs between scenarios, and the \
             family's main keys. Shares are fractions, and a figure that does not apply is null.",
        )
        .containing([
            file(&columns::REPLICATIONS),
            file(&columns::SUMMARY),
            file(&columns::SCENARIOS),
            file(&columns::SOLVED).with([choices::<SearchStatus>(&["`status`", "Meaning"])]),
            file(&columns::LOOKS).with([choices::<LookMeasure>(&["`measure`", "Meaning"])]),
        ]);
    let opening =
        Text::from("A study file names measures in `precision`, `[solve]` and `[report]`. ")
            .link("Results", "../results.md")
            .then(" says which replications each measure uses, and how methods are compared.");
    Section::new("Performance measures and result files")
        .example("toml", EXAMPLE)
        .paragraph(opening)
        .containing([definitions, paired, files])
}

fn file(file: &ResultsFile) -> Section {
    let row = |&(name, help): &(&str, &str)| vec![code(name), help.to_owned()];
    let rows = file.columns.iter().map(row).collect();
    Section::new(file.name)
        .paragraph(file.about)
        .with([Block::Table(&["Column", "Meaning"], rows)])
}
