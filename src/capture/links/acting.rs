//! Links that change something, though following them is only a GET. Crawls and link checks leave them alone.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::{Position, Url};

use crate::capture::model::Link;
use crate::support::addresses::signs_out;
use crate::support::regexes::expression;

/// Markup that sends a request of its own, or asks "Are you sure?" first.
pub const ACTING_MARKUP: &str = "[data-method], [data-turbo-method], [data-confirm], [data-turbo-confirm], \
    [data-confirm-message], [data-confirmation], [data-toggle=confirmation], [data-bs-toggle=confirmation], \
    [hx-confirm], [hx-post], [hx-put], [hx-patch], [hx-delete], [up-method], [up-confirm], [onclick*=confirm i]";
/// Markup that scripts usually find such links by.
pub const ACTION_LIKE_MARKUP: &str = "[class*=confirm i], [class*=delete i], [class*=danger i], [data-remote], [data-action], [role=button][rel~=nofollow]";

/// Verbs that destroy, wherever they stand.
const DESTROYING: &str = "delete|remove|destroy|purge|erase|trash|revoke|unsubscribe|deactivate|l(ö|oe)schen|entfernen\
    |stornieren|supprimer|eliminar?|borrar|excluir|verwijderen|удалить";
/// Verbs that act on a record, and are also ordinary words in the addresses of pages.
const CHANGING: &str = "del|rm|cancel|drop|clear|empty|reset|flush|kill|stop|start|restart|run|retry|sync|send|resend\
    |(un)?(ban|block|lock|publish|follow|watch|like|star|pin|hide|mute|flag|approve)|(up|down)?vote|unarchive|suspend\
    |accept|reject|decline|confirm|activate|enable|disable|toggle|close|reopen|restore|revert|rollback|refund|leave\
    |subscribe|impersonate|duplicate|mark([-_ ]?\\w+){0,3}[-_ ]?(read|done|spam)|annuler|cancelar";

static ADDRESS_DESTROYS: LazyLock<Regex> = LazyLock::new(|| {
    let shopping = "add[-_]?to[-_]?(cart|basket|bag)|(cart|basket|bag)/(add|change|update|clear|empty)";
    expression(&format!(r"[/?&=_-](?i:{DESTROYING}|{shopping})($|[/?&=._A-Z-])"))
});
static TEXT_DESTROYS: LazyLock<Regex> = LazyLock::new(|| {
    let cancelling =
        "cancel (my |this |your |the )?(order|subscription|booking|reservation|account|membership|payment)";
    let shopping = r"add to (\w+ )?(cart|basket|bag)";
    expression(&format!(r"(?im)^\W*({DESTROYING}|{cancelling}|{shopping})\b|\b(löschen|stornieren)$|削除|删除"))
});
static CHANGING_VERB: LazyLock<Regex> = LazyLock::new(|| expression(&format!(r"^(?i:{CHANGING})(\.\w+)?$")));
/// `ban_user`, `banUser` or `Ban this user`.
static CHANGING_PHRASE: LazyLock<Regex> = LazyLock::new(|| expression(&format!(r"^(?i:{CHANGING})($|[-_ .A-Z])")));
static VIEWING_PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        "(?i)^(view|show|list|index|display|read|edit|new|search|history|diff|info|detail|preview|print|raw|help)",
    )
});
static COMMAND_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| expression("(?i)^(action|act|op|operation|do|cmd|command|task|_?method)$"));
/// Only a request that changes something needs to be protected from forgery.
static FORGERY_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        "(?i)[cx]srf|nonce|authenticity|verificationtoken|^(_?token|sesskey|sectok|form_?(key|hash|token)|[0-9a-f]{32})$",
    )
});

/// Whether following a link may sign the visitor out or change something. A visitor who is signed in can change far
/// more, so less is then given the benefit of the doubt.
pub fn may_act(url: &Url, link: &Link, is_signed_in: bool) -> bool {
    let address = percent_decode_str(&url[Position::BeforePath..Position::AfterQuery]).decode_utf8_lossy();
    let has_token = url.query_pairs().any(|(name, _)| is_forgery_token(&name));
    if link.acts || has_token || signs_out(&address) || signs_out(&link.text) {
        return true;
    }
    let segments: Vec<&str> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
    // A manual's page on DELETE is a file, and does nothing.
    let deletes_a_record = segments.iter().any(|segment| is_id(segment)) && address.contains("/delete.");
    if (address.ends_with(".html") || address.ends_with(".htm")) && !deletes_a_record {
        return false;
    }
    let commands = || url.query_pairs().filter(|(name, _)| COMMAND_PARAMETER.is_match(name)).map(|(_, value)| value);
    let names_a_record = segments.iter().any(|segment| is_id(segment)) || url.query_pairs().any(|(_, it)| is_id(&it));
    let ends_in_a_verb = segments.iter().rfind(|it| !is_id(it)).is_some_and(|last| CHANGING_VERB.is_match(last));
    let acts_for_anyone = ADDRESS_DESTROYS.is_match(&address)
        || TEXT_DESTROYS.is_match(&link.text)
        || commands().any(|command| CHANGING_PHRASE.is_match(&command))
        || (ends_in_a_verb && names_a_record);
    let may_act_for_a_user = || {
        let says_a_verb = link.text.lines().any(|line| CHANGING_PHRASE.is_match(line));
        link.looks_like_an_action
            || ends_in_a_verb
            || commands().any(|command| !VIEWING_PHRASE.is_match(&command))
            || url.query_pairs().any(|(name, _)| CHANGING_VERB.is_match(&name) && name != "start")
            || (says_a_verb && (names_a_record || url.query().is_some()))
    };
    acts_for_anyone || (is_signed_in && may_act_for_a_user())
}

/// Whether a control's name says that it does something, and does not only show something.
pub fn is_named_like_an_action(name: &str) -> bool {
    static COMMITS: LazyLock<Regex> = LazyLock::new(|| {
        let verbs = "buy|pay|purchase|place|order now|check ?out|donate|book|submit|save|post|apply|update|upgrade|install\
                     |deploy|merge|archive|transfer|withdraw|invite|report|kaufen|bestellen|acheter|payer|comprar|pagar";
        expression(&format!(r"(?i)^\W*({verbs})\b"))
    });
    static ONLY_SHOWS: LazyLock<Regex> = LazyLock::new(|| expression(r"(?i)^(toggle|hide|close) "));
    let changes = CHANGING_PHRASE.is_match(name) && !ONLY_SHOWS.is_match(name);
    changes || COMMITS.is_match(name) || TEXT_DESTROYS.is_match(name) || signs_out(name)
}

pub fn is_forgery_token(parameter: &str) -> bool {
    FORGERY_TOKEN.is_match(parameter)
}

/// A number, or a UUID or digest.
fn is_id(text: &str) -> bool {
    let is_long_hex = text.len() >= 12 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    text.parse::<u64>().is_ok() || is_long_hex
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acts(address: &str, text: &str, is_signed_in: bool) -> bool {
        let url = Url::parse("http://shop.example").unwrap().join(address).unwrap();
        may_act(&url, &Link { text: text.into(), ..Link::default() }, is_signed_in)
    }

    #[test]
    fn links_that_act_for_anyone() {
        let addresses = "/cart/add?id=5 /addToCart?id=5 /?add-to-cart=5 /basket/clear /bag/update/5 /abmelden /session/end \
                         /déconnexion /item?op=del&id=2 /orders/7/cancel /cancel/7 /ban.php?user=3 /?do=markAllRead \
                         /a?csrf_token=1 /a?_wpnonce=1 /a.html?sesskey=1 /artikel/löschen /conta/sair";
        for address in addresses.split(' ') {
            assert!(acts(address, "Assam", false), "{address}");
        }
        for text in ["Add to basket", "Add to my bag", "Cancel order", "Konto löschen", "Se déconnecter", "ログアウト"]
        {
            assert!(acts("/go/5", text, false), "{text}");
        }
    }

    #[test]
    fn links_that_act_only_for_someone_who_is_signed_in() {
        for (address, text) in [("/cache/flush", ""), ("/?action=frob", ""), ("/?approve=5", ""), ("/go/5", "Approve")]
        {
            assert!(acts(address, text, true) && !acts(address, text, false), "{address}");
        }
    }

    #[test]
    fn links_that_only_show_a_page() {
        let addresses = "/cart /cart/address /help/add-to-cart.html /archive/2024 /cancellation-policy /teas?page_token=a1 \
                         /wiki?action=history /orders/7 /orders/7/edit /teas?start=20 /blog/2024/stop-the-presses /stars/5";
        for address in addresses.split(' ') {
            assert!(!acts(address, "Cancellation and returns", true), "{address}");
        }
    }
}
