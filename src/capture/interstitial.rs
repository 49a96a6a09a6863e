//! Pages that stand between a visitor and the page that they asked for, and still answer 200.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::model::{Capture, Navigation, Node};
use crate::support::addresses::{is_sign_in, signs_out, without_query};
use crate::support::regexes::expression;

/// A page that says more than this, apart from its header, menus and footer, has content of its own.
const MOST_WORDS: usize = 80;
/// The same, counted in markup, with room for what only a tree leaves out.
pub const FEWEST_WORDS_OF_CONTENT: usize = MOST_WORDS * 5 / 4;
const ROLES_AROUND_THE_CONTENT: [&str; 4] = ["banner", "navigation", "complementary", "contentinfo"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Interstitial {
    SignInForm,
    BotChallenge,
}

impl fmt::Display for Interstitial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Interstitial::SignInForm => "a sign-in form",
            Interstitial::BotChallenge => "a bot challenge",
        })
    }
}

static SIGN_IN_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = "log ?[io]n|sign[ -]?in|anmeld(en|ung)|einloggen|connexion|se connecter|iniciar sesi[oó]n|acceder\
                 |entrar|accedi|inloggen|logga in|zaloguj|войти|вход";
    expression(&format!(r"(?i)\b({words})\b|ログイン|登录|登入|로그인"))
});
static OTHER_PASSWORD_PAGE: LazyLock<Regex> = LazyLock::new(|| expression(r"(?i)sign[-_]?up|regist|join|password"));
static CHALLENGE_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = "(checking|verifying) your browser|just a moment|(verify(ing)?|confirm) (that )?you(.re| are) (a )?human\
                   |are you a (human|robot)|you(.re| are) not a (ro)?bot|site connection is secure|security checkpoint\
                   |enable javascript and cookies to continue|unusual traffic|press (&|and) hold|ddos protection by";
    expression(&format!("(?i){phrases}"))
});

pub fn interstitial_in(capture: &Capture) -> Option<Interstitial> {
    // A tree is left unread only where the page has too much to say for one of these.
    let content = capture.first_tree().map(content_of).unwrap_or_default();
    let leaves = || content.iter().filter(|node| node.children.is_empty());
    let is_short = leaves().map(|node| node.name.split_whitespace().count()).sum::<usize>() <= MOST_WORDS;
    let says_sign_in = |node: &&Node| matches!(&*node.role, "button" | "heading") && SIGN_IN_WORDS.is_match(&node.name);
    let is_sent_to_sign_in = |Navigation { requested, redirected_to }: &Navigation| {
        let (asked, landed) = (without_query(requested), without_query(redirected_to.as_deref().unwrap_or_default()));
        let is_password_page = capture.asks_for_password && !OTHER_PASSWORD_PAGE.is_match(landed);
        let is_form = match landed {
            "" => is_short && capture.asks_for_password && content.iter().any(says_sign_in),
            _ if is_sign_in(landed) => is_short || capture.asks_for_password,
            _ => is_short && is_password_page,
        };
        is_form && !is_sign_in(asked) && !signs_out(asked)
    };
    if capture.navigations.iter().any(is_sent_to_sign_in) {
        return Some(Interstitial::SignInForm);
    }
    // A contact form may ask whether its sender is human.
    let has_field = content.iter().any(|node| node.role == "textbox");
    let is_challenge = is_short && !has_field && content.iter().any(|node| is_a_challenge(&node.name));
    is_challenge.then_some(Interstitial::BotChallenge)
}

pub fn is_a_challenge(text: &str) -> bool {
    CHALLENGE_WORDS.is_match(text)
}

/// Whether an element is one of the parts that a site has on every page.
pub fn is_around_the_content(tag: &str, role: &str) -> bool {
    matches!(tag, "header" | "nav" | "aside" | "footer") || ROLES_AROUND_THE_CONTENT.contains(&role)
}

/// The nodes outside the parts that a site has on every page.
fn content_of(tree: &[Node]) -> Vec<&Node> {
    let (mut content, mut pending) = (Vec::new(), Vec::from_iter(tree));
    while let Some(node) = pending.pop() {
        if !ROLES_AROUND_THE_CONTENT.contains(&&*node.role) {
            content.push(node);
            pending.extend(&node.children);
        }
    }
    content
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::model::{Content, Section};

    fn found(asked: &str, landed: &str, asks_for_password: bool, tree: Vec<Node>) -> Option<Interstitial> {
        let sections = vec![Section::new("snapshot", None, Content::Tree(tree))];
        let redirected_to = Some(landed.to_owned()).filter(|landed| !landed.is_empty());
        let navigations = vec![Navigation { requested: asked.to_owned(), redirected_to }];
        interstitial_in(&Capture { sections, navigations, asks_for_password, ..Capture::default() })
    }

    #[test]
    fn a_sign_in_form_is_one_only_where_another_page_was_asked_for() {
        let form = || vec![Node::new("textbox", "Password"), Node::new("button", "Anmelden")];
        assert_eq!(found("/orders", "", true, form()), Some(Interstitial::SignInForm));
        assert_eq!(found("/orders", "/zugang", true, form()), Some(Interstitial::SignInForm));
        assert_eq!(found("/orders", "https://sso.example/authorize", false, vec![]), Some(Interstitial::SignInForm));
        assert_eq!(found("/login", "", true, form()), None);
        assert_eq!(found("/register", "/signup", true, vec![Node::new("button", "Create")]), None);
        assert_eq!(found("/", "", true, vec![Node::new("banner", "").with_children(form())]), None);
    }

    #[test]
    fn an_article_on_signing_in_or_on_bots_is_a_page() {
        let article =
            || vec![Node::new("heading", "Checking your browser"), Node::new("StaticText", &"tea ".repeat(99))];
        assert_eq!(found("/security", "/guide/auth", false, article()), None);
        assert_eq!(found("/", "", false, article()[..1].to_vec()), Some(Interstitial::BotChallenge));
    }
}
