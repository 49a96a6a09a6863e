use std::sync::Arc;

use super::*;
use crate::support::secrets::Secrets;

const CLOCK: i64 = 1_800_000_000_000;

fn request(url: &str, headers: &[(&str, &str)]) -> Request {
    Request::new("GET", &format!("https://shop.example{url}"), headers.iter().copied(), &[], Destination::Data)
}

/// A request, with the body and the one header of its answer.
type Asked<'a> = (Request, &'a str, (&'a str, &'a str));

/// Each is a reading of a scope.
fn capture_of(readings: &[(&str, &[Asked])]) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let source = Source::new(None, Some(Recorder::new(folder.path(), true).unwrap()), None);
    for (scope, exchanges) in readings {
        let recording = source.network(scope).recording().unwrap().clone();
        for (request, body, (name, value)) in *exchanges {
            let headers = vec![(name.to_string(), value.to_string())];
            let response = Response { status: 200, headers, body: body.as_bytes().to_vec(), ..Response::default() };
            let begun = recording.begin(request.clone(), Some(&response)).unwrap();
            recording.end(begun, Outcome::Answered(response));
        }
    }
    let path = folder.path().join("shop.warc.gz");
    source.save(&path, Summary { taken_at: CLOCK, ..Summary::default() }, &Secrets::default()).unwrap();
    (folder, path)
}

fn replay_of(path: &std::path::Path, scope: &str, number: u32) -> impl Fn(Request) -> Option<String> + use<> {
    let source = Source::new(Some(Arc::new(Archive::open(path, "shop").unwrap())), None, None);
    let replay = source.traffic(scope, Reading { number, ..Reading::default() }).replay().unwrap().clone();
    move |request| match replay.answer(request, &Secrets::default())? {
        Outcome::Answered(response) => String::from_utf8(response.body).ok(),
        _ => None,
    }
}

const PLAIN: (&str, &str) = ("content-type", "text/plain");

#[test]
fn only_parameters_that_bust_caches_may_differ() {
    let (_folder, path) = capture_of(&[("/", &[(request("/teas?t=5&_=1&at=1800000000100", &[]), "Sencha", PLAIN)])]);
    let replay = replay_of(&path, "/", 0);
    assert_eq!(replay(request("/teas?t=5&_=2&at=1800000009000&0.123456789012345", &[])).unwrap(), "Sencha");
    for other in ["/teas?t=6", "/teas?t=5&at=1700000000000", "/teas", "/pots?t=5"] {
        assert_eq!(replay(request(other, &[])), None, "{other}");
    }
}

#[test]
fn an_answer_goes_by_its_journey_its_turn_its_reading_and_the_headers_that_it_varies_by() {
    let basket = |body| (request("/basket", &[]), body, PLAIN);
    let part = (request("/teas", &[("HX-Request", "true")]), "Part", ("Vary", "hx-request"));
    let (_folder, path) = capture_of(&[
        ("order", &[basket("One"), basket("Two"), part]),
        ("/", &[basket("Empty")]),
        ("/", &[basket("Still empty")]),
    ]);
    let turns = |scope, number| {
        [(); 3].map({
            let replay = replay_of(&path, scope, number);
            move |()| replay(request("/basket", &[])).unwrap()
        })
    };
    assert_eq!(turns("order", 0), ["One", "Two", "Two"]);
    assert_eq!([&turns("written later", 0)[0], &turns("/", 1)[0]], ["Empty", "Still empty"]);
    assert_eq!(replay_of(&path, "order", 0)(request("/teas", &[])), None);
}

#[test]
fn a_cookie_is_taken_out_of_the_bodies_that_came_before_it() {
    let form = (request("/form", &[]), "<input value=9f8e7d6c5b4a3f2e>", PLAIN);
    let (_folder, path) =
        capture_of(&[("/", &[form, (request("/", &[]), "", ("Set-Cookie", "csrf=9f8e7d6c5b4a3f2e; Path=/"))])]);
    let text = std::io::read_to_string(flate2::read::MultiGzDecoder::new(std::fs::File::open(path).unwrap())).unwrap();
    assert!(!text.contains("9f8e7d") && text.contains("csrf=not-kept-by-journeys; Path=/"), "{text}");
}

#[test]
fn any_cut_and_any_flipped_bit_that_matters_is_refused() {
    let (_folder, path) =
        capture_of(&[("/", &[(request("/a", &[]), "Sencha", PLAIN), (request("/b", &[]), "Sencha", PLAIN)])]);
    let whole = std::fs::read(&path).unwrap();
    for at in 0..whole.len() {
        std::fs::write(&path, &whole[..at]).unwrap();
        assert!(Archive::open(&path, "shop").is_err(), "cut at {at}");
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        std::fs::write(&path, flipped).unwrap();
        if Archive::open(&path, "shop").is_ok() {
            assert_eq!(replay_of(&path, "/", 0)(request("/b", &[])).unwrap(), "Sencha", "flipped at {at}");
        }
    }
}
