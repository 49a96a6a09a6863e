//! Values from outside an `.http` file: environment files, `.env` and .NET user secrets.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::dotenv;
use crate::support::files::{display_path, normalize, read_text};
use crate::support::json::Json;
use crate::support::regexes::expression;
use crate::support::wording::did_you_mean;

const PUBLIC_FILE: &str = "http-client.env.json";
const PRIVATE_FILE: &str = "http-client.private.env.json";
const FILES: [&str; 3] = [PUBLIC_FILE, PRIVATE_FILE, "http-client.env.json.user"];
const SHARED: &str = "$shared";

#[derive(Clone)]
enum EnvironmentEntry {
    Public(String),
    Private(String),
    Provided { provider: String, secret_name: String },
}

pub struct Environment {
    /// From the file's folder up to the root.
    folders: Vec<PathBuf>,
    root: PathBuf,
    entries: HashMap<String, EnvironmentEntry>,
}

pub struct Value {
    pub text: String,
    pub is_secret: bool,
}

/// Every place from `folder` up to `root` where a file of variables may lie.
pub fn possible_files(folder: &Path, root: &Path) -> Vec<PathBuf> {
    let folders = folder.ancestors().take_while(|above| above.starts_with(root));
    folders.flat_map(|folder| FILES.iter().chain(&[".env"]).map(|name| folder.join(name))).collect()
}

impl Environment {
    /// Reads the nearest environment files. A `name` that they lack is an error only if `is_required`.
    pub fn load(folder: &Path, root: &Path, name: Option<&str>, is_required: bool) -> Result<Environment, String> {
        let absolute = |path: &Path| normalize(&std::path::absolute(path.join(".")).unwrap_or_else(|_| path.into()));
        let (folder, root) = (absolute(folder), absolute(root));
        let is_searched = |above: &&Path| above.starts_with(&root) || !folder.starts_with(&root);
        let folders = folder.ancestors().take_while(is_searched).map(Path::to_owned).collect();
        let mut environment = Environment { folders, root, entries: HashMap::new() };
        environment.read_files(name, is_required)?;
        Ok(environment)
    }

    fn read_files(&mut self, name: Option<&str>, is_required: bool) -> Result<(), String> {
        let files_in = |folder: &PathBuf| FILES.map(|file| folder.join(file)).into_iter().filter(|path| path.is_file());
        let paths =
            self.folders.iter().map(|folder| files_in(folder).collect::<Vec<_>>()).find(|paths| !paths.is_empty());
        let Some(paths) = paths else { return Ok(()) };
        let (mut selected, mut names) = (HashMap::new(), BTreeSet::new());
        for path in paths {
            let invalid = |cause: String| format!("{}: {cause}", display_path(&path, &self.root));
            let text = without_comments(&self.read(&path)?);
            for (section, values) in parse_object(&text).map_err(invalid)? {
                let is_public = path.ends_with(PUBLIC_FILE);
                if section == SHARED {
                    add_entries(&mut self.entries, "", &values, is_public).map_err(invalid)?;
                } else if Some(section.as_ref()) == name {
                    add_entries(&mut selected, "", &values, is_public).map_err(invalid)?;
                }
                names.insert(section.into_owned());
            }
        }
        self.entries.extend(selected);
        match name {
            Some(name) if is_required && !names.contains(name) => {
                let hint = did_you_mean(name, names.iter().map(String::as_str));
                Err(format!("{PUBLIC_FILE} has no environment \"{name}\"{hint}"))
            }
            _ => Ok(()),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Result<Option<Value>, String> {
        let (text, is_secret) = match self.entries.get(name) {
            None => return Ok(None),
            Some(EnvironmentEntry::Public(text)) => (text.clone(), false),
            Some(EnvironmentEntry::Private(text)) => (text.clone(), true),
            Some(EnvironmentEntry::Provided { provider, secret_name }) if provider == "AspnetUserSecrets" => {
                (self.user_secret(secret_name)?, true)
            }
            Some(EnvironmentEntry::Provided { provider, .. }) => {
                return Err(format!(
                    "the provider {provider} of {name} is not supported: put the value in {} or use $processEnv",
                    PRIVATE_FILE
                ));
            }
        };
        Ok(Some(Value { is_secret: is_secret && !text.is_empty(), text }))
    }

    /// The value in the nearest `.env` that defines `name`.
    pub fn dotenv(&self, name: &str) -> Result<String, String> {
        for path in self.folders.iter().map(|folder| folder.join(".env")).filter(|path| path.is_file()) {
            if let Some(value) = dotenv::value_of(&self.read(&path)?, name) {
                return Ok(value);
            }
        }
        Err(format!("no .env file from the file's folder up to the root defines {name}"))
    }

    fn user_secret(&self, name: &str) -> Result<String, String> {
        let project = (self.folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten())
            .map(|entry| entry.path())
            .find(|path| path.extension().is_some_and(|extension| extension == "csproj"))
            .ok_or("user secrets need a .csproj file in or above the file's folder")?;
        let text = self.read(&project)?;
        let id = (text.split_once("<UserSecretsId>").and_then(|(_, rest)| rest.split_once('<')))
            .map(|(id, _)| id.trim())
            .filter(|id| !id.contains(['/', '\\']))
            .ok_or_else(|| format!("{} has no <UserSecretsId>", display_path(&project, &self.root)))?;
        let store = if cfg!(windows) {
            dirs::config_dir().map(|folder| folder.join("Microsoft/UserSecrets"))
        } else {
            dirs::home_dir().map(|folder| folder.join(".microsoft/usersecrets"))
        };
        let path = store.ok_or("there is no home folder with user secrets")?.join(id).join("secrets.json");
        let text = without_comments(&self.read(&path)?);
        let secrets = Json::Object(parse_object(&text).map_err(|cause| format!("{}: {cause}", path.display()))?);
        find_setting(&secrets, &name.to_lowercase()).ok_or_else(|| format!("{} has no secret {name}", path.display()))
    }

    fn read(&self, path: &Path) -> Result<String, String> {
        read_text(path, &display_path(path, &self.root)).map_err(|error| error.to_string())
    }
}

/// Finds `a:b` under the key `a:b`, or under `b` inside `a`, in any case.
fn find_setting(settings: &Json, name: &str) -> Option<String> {
    let Json::Object(members) = settings else { return None };
    members.iter().find_map(|(key, value)| match name.strip_prefix(&key.to_lowercase())? {
        "" => value.scalar_text().map(String::from),
        rest => find_setting(value, rest.strip_prefix(':')?),
    })
}

/// Keys of nested objects are joined with dots.
fn add_entries(
    entries: &mut HashMap<String, EnvironmentEntry>,
    prefix: &str,
    values: &Json,
    is_public: bool,
) -> Result<(), String> {
    let Json::Object(members) = values else { return Err("an environment is an object of names and values".into()) };
    for (key, value) in members {
        let name = format!("{prefix}{key}");
        let field = |key| value.get(key).map(|field| field.text().into_owned());
        let entry = match (value, field("provider")) {
            (_, Some(provider)) => {
                EnvironmentEntry::Provided { provider, secret_name: field("secretName").unwrap_or_default() }
            }
            (Json::Object(_), None) => {
                add_entries(entries, &format!("{name}."), value, is_public)?;
                continue;
            }
            (Json::Null, _) => EnvironmentEntry::Public(String::new()),
            _ if is_public => EnvironmentEntry::Public(value.text().into_owned()),
            _ => EnvironmentEntry::Private(value.text().into_owned()),
        };
        entries.insert(name, entry);
    }
    Ok(())
}

fn parse_object(text: &str) -> Result<Vec<(std::borrow::Cow<'_, str>, Json<'_>)>, String> {
    match (Json::parse(text), serde_json::from_str::<serde::de::IgnoredAny>(text)) {
        (Some(Json::Object(members)), _) => Ok(members),
        (_, Err(error)) => Err(error.to_string()),
        _ => Err("expected one JSON object, with no key written twice".into()),
    }
}

/// Removes the comments and trailing commas that editors allow, keeping every line where it is.
fn without_comments(text: &str) -> String {
    const STRING: &str = r#"("(?:[^"\\]|\\.)*")"#;
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"//[^\n]*|/\*(?s:.*?)\*/", r",(\s*[}\]])"].map(|rest| expression(&format!("{STRING}|{rest}")))
    });
    let [comments, trailing_commas] = &*PATTERNS;
    let uncommented = comments.replace_all(text, |found: &Captures| match found.get(1) {
        Some(string) => string.as_str().to_owned(),
        None => found[0].matches('\n').collect(),
    });
    trailing_commas.replace_all(&uncommented, "$1$2").into_owned()
}
