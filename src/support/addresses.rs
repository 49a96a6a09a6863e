//! What an address says about where it leads.

use std::sync::LazyLock;

use regex::Regex;

use super::regexes::expression;

pub fn signs_out(text: &str) -> bool {
    static SIGNS_OUT: LazyLock<Regex> = LazyLock::new(|| {
        let english = r"((\b|_)(?i:log|sign)|Log|Sign)[-_ ]?(?i:out|off)($|[^a-z])";
        let session = r"(end|kill|close|destroy)[-_ ]?session|sessions?[/_-](end|kill|close|destroy|terminate)\b";
        let others = "abmeld(en|ung)|ausloggen|d[eé]connexion|d[eé]connecter|cerrar[-_ ]sesi[oó]n|desconectar(se)?\
                       |disconnetti|uitloggen|afmelden|logga?[-_ ]u[td]|log[-_ ]ud|wyloguj|odhl[aá]sit|выйти|выход";
        let alone = r"(^|/)(salir|sair|esci)/?$";
        expression(&format!(r"{english}|(?im:{session}|\b({others})\b|{alone})|ログアウト|退出|登出|注销|로그아웃"))
    });
    SIGNS_OUT.is_match(text)
}

/// The end of a path that names something other than a page. JavaScript reads it as Rust does.
pub const DOWNLOAD_PATH: &str = "\\.(pdf|zip|t?gz|bz2|xz|tar|7z|dmg|exe|msi|deb|rpm|apk|iso|png|jpe?g|gif|webp|avif|ico|svg\
    |mp[34]|webm|mov|ogg|wav|woff2?|ttf|docx?|xlsx?|pptx?|csv|epub|rss|atom|ics|vcf)$";

pub fn is_download(page: &str) -> bool {
    static EXTENSION: LazyLock<Regex> = LazyLock::new(|| expression(&format!("(?i){DOWNLOAD_PATH}")));
    EXTENSION.is_match(without_query(page))
}

pub fn is_sign_in(address: &str) -> bool {
    static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| {
        expression(
            r"(?i)(\b|_)(log[-_]?[io]n|sign[-_]?in|anmelden|connexion|inloggen|sso|oauth2?|authorize|auth)(\b|_)",
        )
    });
    SIGN_IN.is_match(address)
}

pub fn without_query(address: &str) -> &str {
    address.split('?').next().unwrap_or_default()
}

/// Whether a request for `asked` was refused, or sent on to a login form.
pub fn was_turned_away(status: u16, asked: &str, landed: &str) -> bool {
    let signs_in = |address: &str| is_sign_in(without_query(address));
    matches!(status, 401 | 403 | 407 | 429) || (signs_in(landed) && !signs_in(asked) && !signs_out(asked))
}
