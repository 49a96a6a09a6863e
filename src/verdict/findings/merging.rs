//! One finding for each thing to fix, however many checkpoints and viewports show it.

use std::collections::{HashMap, HashSet};

use crate::verdict::model::{Finding, Severity};

const EXAMPLES: usize = 3;

/// Something noticed at one place.
pub struct Observation {
    severity: Severity,
    /// Equal wherever the cause is the same.
    subject: String,
    examples: Vec<Example>,
}

pub struct Example {
    pub name: String,
    pub contrast: Option<f64>,
}

impl Example {
    pub fn named(name: impl Into<String>) -> Example {
        Example { name: name.into(), contrast: None }
    }
}

impl Observation {
    pub fn new(severity: Severity, subject: impl Into<String>) -> Observation {
        Observation { severity, subject: subject.into(), examples: Vec::new() }
    }

    pub fn with(self, examples: impl IntoIterator<Item = Example>) -> Observation {
        Observation { examples: examples.into_iter().collect(), ..self }
    }
}

/// All of one journey's, in the order of the walk.
#[derive(Default)]
pub struct Observations {
    merged: Vec<Merged>,
    by_subject: HashMap<String, usize>,
}

struct Merged {
    observation: Observation,
    /// Each with the viewports that show it there.
    places: Vec<(String, Vec<String>)>,
    /// The most examples at one place.
    most: usize,
}

impl Observations {
    pub fn add(&mut self, mut observation: Observation, place: &str, viewport: &str) {
        let examples = std::mem::take(&mut observation.examples);
        let index = *self.by_subject.entry(observation.subject.clone()).or_insert_with(|| {
            self.merged.push(Merged { observation, places: Vec::new(), most: 0 });
            self.merged.len() - 1
        });
        let Merged { observation, places, most } = &mut self.merged[index];
        *most = examples.len().max(*most);
        observation.examples.extend(examples);
        match places.iter_mut().find(|(known, _)| known == place) {
            Some((_, viewports)) if viewports.iter().any(|known| known == viewport) => {}
            Some((_, viewports)) => viewports.push(viewport.to_owned()),
            None => places.push((place.to_owned(), vec![viewport.to_owned()])),
        }
    }

    /// The worst first.
    pub fn into_findings(self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.merged.into_iter().map(Merged::into_finding).collect();
        findings.sort_by_key(|finding| finding.severity);
        findings
    }
}

impl Merged {
    fn into_finding(self) -> Finding {
        let Merged { observation: Observation { severity, subject, mut examples }, mut places, most } = self;
        places.sort_by(|(_, one), (_, other)| other.len().cmp(&one.len()).then(one.cmp(other)));
        let alike = places.chunk_by(|(_, one), (_, other)| one == other).map(|run| {
            let names: Vec<&str> = run.iter().map(|(name, _)| name.as_str()).collect();
            format!("{} ({})", names.join(", "), run[0].1.join(", "))
        });

        examples.sort_by(|one, other| one.contrast.unwrap_or(0.0).total_cmp(&other.contrast.unwrap_or(0.0)));
        let mut seen = HashSet::new();
        examples.retain(|example| seen.insert(example.name.clone()));
        let show = |Example { name, contrast }: &Example| match contrast {
            // Rounded down, so that 4.48 does not read as enough.
            Some(ratio) => format!("{name} {:.1}:1", (ratio * 10.0).floor() / 10.0),
            None => name.clone(),
        };
        let mut shown: Vec<String> = examples.iter().take(EXAMPLES).map(show).collect();
        shown.extend((examples.len() > EXAMPLES).then(|| format!("and {} more", examples.len() - EXAMPLES)));
        // Nameless elements all read alike.
        shown.extend((most > examples.len()).then(|| format!("up to {most} at one checkpoint")));
        let message = if shown.is_empty() { subject } else { format!("{subject}: {}", shown.join("; ")) };
        Finding { severity, place: alike.collect::<Vec<_>>().join("; "), message }
    }
}
