//! `give_verdict`: an agent's verdict is taken only if it covers the brief and rests on what the server showed.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::brief::Brief;
use super::evidence::EvidenceLog;
use crate::support::error::{Error, Result};
use crate::support::wording::cut;
use crate::verdict::model::{Assessment, Criterion};

const MAX_SUMMARY_CHARS: usize = 10_000;

/// blocked: something kept you from checking. inconclusive: you checked, and cannot tell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Verdict {
    Passed,
    Inconclusive,
    Blocked,
    Failed,
}

impl Verdict {
    fn label(self) -> &'static str {
        match self {
            Verdict::Passed => "passed",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Blocked => "blocked",
            Verdict::Failed => "failed",
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GiveVerdict {
    /// The worst of the criteria's verdicts: failed, then blocked, then inconclusive, then passed.
    verdict: Verdict,
    /// What you found, in a few sentences.
    summary: String,
    /// One for each criterion of the brief.
    criteria: Vec<Judgement>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Judgement {
    /// The criterion's number in the brief, from 1.
    number: usize,
    verdict: Verdict,
    /// The ids of the results that show it, such as e3.
    evidence: Vec<String>,
}

/// Refuses a verdict with all that is wrong with it.
pub fn assess(brief: &Brief, given: &GiveVerdict, evidence: &EvidenceLog) -> Result<Assessment> {
    let strays = given.criteria.iter().filter(|it| !(1..=brief.criteria.len()).contains(&it.number));
    let mut errors: Vec<_> = strays.map(|it| format!("the brief has no criterion {}", it.number)).collect();
    let mut criteria = Vec::new();
    for (number, text) in (1..).zip(&brief.criteria) {
        match given.criteria.iter().filter(|it| it.number == number).collect::<Vec<_>>()[..] {
            [judgement] => match cited(judgement, evidence) {
                Ok(evidence) => {
                    criteria.push(Criterion { text: text.clone(), verdict: judgement.verdict.label().into(), evidence })
                }
                Err(error) => errors.push(format!("criterion {number} {error}")),
            },
            [] => errors.push(format!("criterion {number} is not judged: {text}")),
            _ => errors.push(format!("criterion {number} is judged more than once")),
        }
    }
    if let Some(worst) = given.criteria.iter().map(|it| it.verdict).max().filter(|worst| *worst != given.verdict) {
        errors.push(format!("the criteria make the verdict {}, not {}", worst.label(), given.verdict.label()));
    }
    if given.summary.trim().is_empty() {
        errors.push("the summary is empty".into());
    }
    if !errors.is_empty() {
        return Err(Error::Usage(format!("the verdict was not taken:\n{}", errors.join("\n"))));
    }
    let summary = cut(&evidence.redact(given.summary.trim()), MAX_SUMMARY_CHARS);
    Ok(Assessment { goal: brief.goal.clone(), verdict: given.verdict.label().into(), summary, criteria, spent: None })
}

fn cited(judgement: &Judgement, evidence: &EvidenceLog) -> Result<Vec<String>, String> {
    let find = |id: &String| evidence.find(id).ok_or_else(|| format!("cites {id}, which this server never gave"));
    let pieces = judgement.evidence.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    if pieces.is_empty() {
        return Err("cites no evidence".into());
    }
    if judgement.verdict == Verdict::Passed && !pieces.iter().any(|piece| piece.has_worked) {
        return Err("is passed, but cites only steps that failed".into());
    }
    Ok(pieces.into_iter().map(|piece| piece.text.clone()).collect())
}

/// For an agent that left without a verdict, which must not read as a pass.
pub fn not_assessed(brief: &Brief) -> Assessment {
    let verdict = Verdict::Inconclusive.label();
    let criterion = |text: &String| Criterion { text: text.clone(), verdict: verdict.into(), evidence: Vec::new() };
    Assessment {
        goal: brief.goal.clone(),
        verdict: verdict.into(),
        summary: "The agent gave no verdict.".into(),
        criteria: brief.criteria.iter().map(criterion).collect(),
        spent: None,
    }
}
