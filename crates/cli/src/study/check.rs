//! `survlab check`.

use survlab_core::summary::StudySummary;
use survlab_report::{Cell, Format, Table};
use survlab_runner::{Plan, Study, Target};

use super::arguments::{StudyArguments, scenario_cells, scenario_table};
use crate::error::Error;
use crate::output::{self, duration};

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    study: StudyArguments,
}

impl Check {
    pub fn execute(self) -> Result<(), Error> {
        let study = self.study.load()?;
        let plan = study.plan()?;
        let outline = &plan.outline;
        let mut text = scenarios(outline).text();
        let labels: Vec<String> = outline.methods.iter().map(|it| it.marked_label()).collect();
        text += &format!("\nMethods: {}\n", labels.join(", "));
        for (label, command) in study.commands() {
            text += &format!("{label} will run: {command}\n");
        }
        output::print(&output::plain(&text))?;
        output::print(&cost(&study, &plan)?)
    }
}

fn scenarios(outline: &StudySummary) -> Table {
    let (facts, varying) = (outline.fact_names(), outline.varying_factors());
    let mut table = scenario_table(&outline.title, outline, &varying, &facts);
    for (index, scenario) in outline.scenarios.iter().enumerate() {
        let values = facts.iter().map(|&name| {
            let fact = scenario.facts.iter().find(|fact| fact.name == name);
            fact.map_or(Cell::Empty, |fact| {
                Cell::number(fact.value, Format::Significant(5))
            })
        });
        let labels = scenario_cells(outline, &varying, index);
        table.push(labels.into_iter().chain(values));
    }
    table
}

fn cost(study: &Study, plan: &Plan) -> Result<String, Error> {
    let threads = rayon::current_num_threads();
    let each = survlab_runner::seconds_per_replication(study, plan)? / threads as f64;
    let time = |replications: u32| duration(each * f64::from(replications));
    let (least, most) = (Target::FIRST_CHECK, plan.target.replications);
    let (count, time) = match plan.target.precision.is_empty() {
        true => (most.to_string(), format!("about {}", time(most))),
        false => (
            format!("{least} to {most}"),
            format!("{} to {}", time(least), time(most)),
        ),
    };
    let beside = if study.commands().is_empty() {
        ""
    } else {
        ", beside the commands above"
    };
    Ok(format!(
        "Scenarios: {}\nReplications: {count}\nTime: {time} with --threads {threads}{beside}\n",
        plan.outline.scenarios.len()
    ))
}
