//! The `openssl` program is both the authority and the server.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::{PING, statuses};
use crate::scene::Scene;

const NEW_KEY: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn openssl(scene: &Scene, arguments: &str) -> Command {
    let mut command = Command::new("openssl");
    command.args(arguments.split_whitespace()).current_dir(&scene.root).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

/// A server with a certificate for `name` from the authority `ca.pem`, and its URL.
fn serve(scene: &Scene, name: &str, server_flags: &str) -> (Server, String) {
    let authority = format!("{NEW_KEY} -subj /CN=authority -keyout ca.key -out ca.pem");
    let leaf = format!(
        "{NEW_KEY} -subj /CN=shop -CA ca.pem -CAkey ca.key -keyout leaf.key -out leaf.pem \
         -addext subjectAltName={name} -addext basicConstraints=CA:FALSE"
    );
    for arguments in [authority, leaf] {
        assert!(openssl(scene, &arguments).status().unwrap().success(), "openssl {arguments}");
    }
    let arguments = format!("s_server -accept 127.0.0.1:0 -cert leaf.pem -key leaf.key -www {server_flags}");
    let mut server = Server(openssl(scene, &arguments).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let url = lines.find_map(|line| Some(format!("https://{}", line.strip_prefix("ACCEPT ")?))).unwrap();
    scene.write("journeys/home.journey", "open /\nexpect text body --contains s_server");
    scene.write("journeys/ping.http", PING);
    (server, url)
}

#[test]
fn a_ca_file_is_enough_for_a_server_that_sends_only_its_own_certificate() {
    let scene = Scene::new();
    let (_server, url) = serve(&scene, "IP:127.0.0.1", "");
    scene.run(&["run", &url]).exits(3).says("ERR_CERT_AUTHORITY_INVALID");
    assert_eq!(statuses(&scene), ["home Broken", "ping Broken"]);
    scene.write("journeys.toml", format!("[sites.edge]\nurl = '{url}'\nca-file = 'ca.pem'"));
    scene.run(&["run"]).exits(0);
}

#[test]
fn a_certificate_for_another_name_fails_even_with_the_authority_in_its_chain() {
    let scene = Scene::new();
    let (_server, url) = serve(&scene, "DNS:other.example", "-cert_chain ca.pem");
    scene.write("journeys.toml", format!("[sites.edge]\nurl = '{url}'\nca-file = 'ca.pem'"));
    scene.run(&["run"]).exits(3).says("ERR_CERT");
    assert_eq!(statuses(&scene), ["home Broken", "ping Broken"]);
}
