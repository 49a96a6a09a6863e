//! Finds a site's environment, build type and features: from flags, else `journeys.toml`, else its own page.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::sites::NamedSite;
use crate::capture::model::{Note, NoteKind};
use crate::capture::probe::ProbeFailure;
use crate::capture::reader::SiteReader;
use crate::pipeline::options::ContextOptions;
use crate::sources::context::{Context, Fact};
use crate::sources::http::environment::possible_files;
use crate::sources::project::{CONFIG_FILE, Project};
use crate::sources::script::Script;

/// The feature that is on in a comparison, and only there.
pub const COMPARE_FEATURE: &str = "compare";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ResolvedContext {
    pub context: Context,
    /// Each part with where it came from.
    pub description: String,
    pub probe_failure: Option<ProbeFailure>,
}

/// A value, and where it came from.
type Known<T> = Option<(T, &'static str)>;

fn known(project: &Project, named: &NamedSite, options: &ContextOptions) -> (Known<BTreeSet<String>>, Known<String>) {
    let (config, site) = (&project.config, named.config);
    let configured = site.features.as_ref().or(config.features.as_ref()).map(|it| (it, CONFIG_FILE));
    let features = options.features.as_ref().map(|it| (it, "--feature")).or(configured);
    let configured = site.build_type.clone().or(config.build_type.clone()).map(|it| (it, CONFIG_FILE));
    let build_type = options.build_type.clone().map(|it| (it, "--build-type")).or(configured);
    (features.map(|(features, source)| (features.iter().cloned().collect(), source)), build_type)
}

/// Whether the user asked about the context, or anything in the run depends on it.
pub fn matters(project: &Project, options: &ContextOptions, scripts: &[Script]) -> bool {
    let ContextOptions { env, build_type, features, probe } = options;
    let is_asked_for = env.is_some() || build_type.is_some() || features.is_some() || probe.is_some();
    let http_files = scripts.iter().flat_map(Script::with_hooks).filter(|script| script.journey().is_none());
    let folders: BTreeSet<&Path> = http_files.map(Script::folder).collect();
    let mut environment_files = folders.into_iter().flat_map(|folder| possible_files(folder, &project.root));
    is_asked_for
        || scripts.iter().any(|script| script.conditions().next().is_some())
        || environment_files.any(|file| file.exists())
}

pub fn needs_probe(project: &Project, named: &NamedSite, options: &ContextOptions, scripts: &[Script]) -> bool {
    let (features, build_type) = known(project, named, options);
    options.probe.is_some()
        || scripts.iter().flat_map(Script::conditions).any(|condition| match &condition.fact {
            Fact::Feature(name) => features.is_none() && name != COMPARE_FEATURE,
            Fact::BuildType(_) => build_type.is_none(),
            Fact::Env(_) => false,
        })
}

/// `reader` may be absent where no probe is needed.
pub async fn resolve_context(
    project: &Project,
    named: &NamedSite<'_>,
    reader: Option<&SiteReader>,
    options: &ContextOptions,
    scripts: &[Script],
) -> ResolvedContext {
    let config = &project.config;
    let (mut features, mut build_type) = known(project, named, options);
    let mut probe_failure = None;
    if let Some(reader) = reader.filter(|_| needs_probe(project, named, options, scripts)) {
        let page = options.probe.as_ref().or(config.probe.page.as_ref()).map_or("./", String::as_str);
        match reader.probe(page, &config.probe).await {
            Ok(probed) => {
                build_type.get_or_insert((probed.build_type, "the page"));
                features.get_or_insert((probed.features, "the page"));
            }
            Err(failure) => probe_failure = Some(failure),
        }
    }

    let env = options.env.clone().or(named.env.clone());
    let listed = |features: &BTreeSet<String>| {
        if features.is_empty() { "none".into() } else { Vec::from_iter(features.clone()).join(",") }
    };
    let parts = [
        Some(env.as_ref().map_or("env unknown".into(), |env| {
            format!("env {env} (from {})", if options.env.is_some() { "--env" } else { "the site" })
        })),
        build_type.as_ref().map(|(name, source)| format!("build type {name} (from {source})")),
        features.as_ref().map(|(features, source)| format!("features {} (from {source})", listed(features))),
        probe_failure.as_ref().map(|failure| failure.message.clone()),
    ];
    let context = Context {
        env,
        build_type: build_type.map(|(name, _)| name),
        features: features.map(|(it, _)| it).unwrap_or_default(),
    };
    ResolvedContext { context, description: parts.into_iter().flatten().collect::<Vec<_>>().join(", "), probe_failure }
}

/// A comparison uses the features that are on at both sites. Gives a note for each that is on at one.
pub fn share_features(resolved: [&mut ResolvedContext; 2], labels: [&str; 2]) -> Vec<Note> {
    let [baseline, target] = resolved.each_ref().map(|it| it.context.features.clone());
    let only_at = |label: &str, feature: &String| {
        Note::new(NoteKind::NotCompared, format!("the feature {feature} is on at {label} only"))
    };
    let notes = baseline
        .difference(&target)
        .map(|it| only_at(labels[0], it))
        .chain(target.difference(&baseline).map(|it| only_at(labels[1], it)));
    let shared: BTreeSet<String> =
        baseline.intersection(&target).cloned().chain([COMPARE_FEATURE.to_owned()]).collect();
    resolved.into_iter().for_each(|it| it.context.features = shared.clone());
    notes.collect()
}
