//! Tells a GraphQL request that only reads. Anything in doubt is a write.

use apollo_parser::Parser;
use apollo_parser::cst::Definition;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};
use url::Url;

/// Some servers take the operation from these parameters of the URL, whatever the body says.
const OVERRIDING_PARAMETERS: [&str; 7] = ["query", "id", "queryId", "documentId", "doc_id", "extensions", "_method"];

/// A member that we do not know may name another operation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphqlRequest {
    query: String,
    #[serde(rename = "operationName")]
    _operation_name: Option<String>,
    #[serde(rename = "variables")]
    _variables: Option<IgnoredAny>,
    extensions: Option<Extensions>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extensions {
    persisted_query: Option<PersistedQuery>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PersistedQuery {
    sha256_hash: String,
}

pub fn is_graphql_query<'a>(
    method: &str,
    url: &Url,
    headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    body: &[u8],
) -> bool {
    let mut media_type = String::new();
    for (name, value) in headers {
        match &*name.to_ascii_lowercase() {
            "content-type" => media_type = value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase(),
            name if name.starts_with("x-") && name.contains("method") => return false,
            _ => {}
        }
    }
    let is_overridden = url.query_pairs().any(|(name, _)| OVERRIDING_PARAMETERS.contains(&&*name));
    method == "POST"
        && !is_overridden
        && match &*media_type {
            "application/graphql" => str::from_utf8(body).is_ok_and(has_only_queries),
            "application/json" | "application/graphql+json" => {
                requests_in(body).is_ok_and(|requests| !requests.is_empty() && requests.iter().all(only_reads))
            }
            _ => false,
        }
}

/// One, or a batch.
fn requests_in(json: &[u8]) -> serde_json::Result<Vec<GraphqlRequest>> {
    match json.trim_ascii_start().first() {
        Some(b'[') => serde_json::from_slice(json),
        _ => serde_json::from_slice(json).map(|request| vec![request]),
    }
}

fn only_reads(GraphqlRequest { query, extensions, .. }: &GraphqlRequest) -> bool {
    // A server may run the operation that it has stored under the hash.
    let stored = extensions.as_ref().and_then(|extensions| extensions.persisted_query.as_ref());
    stored.is_none_or(|stored| stored.sha256_hash == hex::encode(Sha256::digest(query))) && has_only_queries(query)
}

fn has_only_queries(document: &str) -> bool {
    let tree = Parser::new(document).parse();
    let mut queries = 0;
    for definition in tree.document().definitions() {
        match definition {
            Definition::FragmentDefinition(_) => {}
            Definition::OperationDefinition(operation)
                if operation.operation_type().is_none_or(|kind| kind.query_token().is_some()) =>
            {
                queries += 1;
            }
            _ => return false,
        }
    }
    queries > 0 && tree.errors().len() == 0
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reads(address: &str, headers: &[(&str, &str)], body: &str) -> bool {
        let headers = [("Content-Type", "application/json; charset=utf-8")].into_iter().chain(headers.iter().copied());
        let url = Url::parse("https://shop.example/").unwrap().join(address).unwrap();
        is_graphql_query("POST", &url, headers, body.as_bytes())
    }

    #[test]
    fn only_a_document_of_queries_is_a_read() {
        let deep = format!("{}{}", "{ a ".repeat(100_000), "}".repeat(100_000));
        for (query, is_a_read) in [
            ("{ teas }", true),
            ("query mutation { mutation(note: \"} mutation {\") { ...F } } fragment F on Tea { name }", true),
            ("mutation { clear }", false),
            ("subscription { sold }", false),
            ("query A { a } mutation B { clear }", false),
            ("# query\r mutation { clear }", false),
            ("fragment F on Tea { name }", false),
            ("{ teas } DROP TABLE teas", false),
            ("green tea", false),
            ("", false),
            (&deep, false),
        ] {
            assert_eq!(reads("graphql", &[], &json!({"query": query}).to_string()), is_a_read, "{query:.60}");
            assert_eq!(reads("graphql", &[("content-type", "application/graphql")], query), is_a_read, "{query:.60}");
        }
    }

    #[test]
    fn a_request_that_may_name_another_operation_is_a_write() {
        let stored = |hash: &str| json!({"query": "{ a }", "extensions": {"persistedQuery": {"sha256Hash": hash}}});
        assert!(reads("graphql?op=A", &[], r#" [{"query": "{ a }", "variables": {}, "operationName": null}]"#));
        assert!(reads("graphql", &[], &stored(&hex::encode(Sha256::digest("{ a }"))).to_string()));
        for body in [
            r#"[{"query": "{ a }"}, {"query": "mutation { clear }"}]"#,
            r#"{"query": "{ a }", "query": "mutation { clear }"}"#,
            r#"{"query": "{ a }", "documentId": "7"}"#,
            "[]",
            &stored("7").to_string(),
        ] {
            assert!(!reads("graphql", &[], body), "{body}");
        }
        let query = r#"{"query": "{ a }"}"#;
        assert!(!reads("graphql?query=mutation{clear}", &[], query));
        assert!(!reads("graphql", &[("X-HTTP-Method-Override", "DELETE")], query));
        assert!(!reads("graphql", &[("content-type", "application/x-www-form-urlencoded")], query));
    }
}
