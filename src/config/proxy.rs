//! The proxy of members and of our own requests. It is never set on the host's process.

use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::timeout;
use url::{Host as UrlHost, Url};

use super::Env;
use crate::ports::Host;

const PROBE: Duration = Duration::from_millis(800);
const SOCKS_PORT: u16 = 1080;

/// `url`, if something listens there. Neither CLI goes direct by itself when its proxy is down.
pub async fn usable_proxy(url: Option<&str>, host: &Host) -> Option<String> {
    let url = url?;
    // Only the address is logged: the URL may hold a password.
    let address = Url::parse(url)
        .ok()
        .and_then(|url| Some(format!("{}:{}", url.host_str()?, url.port_or_known_default().unwrap_or(SOCKS_PORT))));
    let address = address.unwrap_or_else(|| "in proxyUrl".into());
    if let Ok(Ok(_)) = timeout(PROBE, TcpStream::connect(&address)).await {
        return Some(url.to_owned());
    }
    host.log(format!("The proxy {address} is down; connecting directly."));
    None
}

/// Sends a child's requests through `proxy`, if there is one. Loopback bypasses the user's own proxy too.
pub fn set_proxy(env: &mut Env, proxy: Option<&str>) {
    let mut set = |name: &str, value: &str| env.extend([name.into(), name.to_lowercase()].map(|n| (n, value.into())));
    if let Some(proxy) = proxy {
        ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].into_iter().for_each(|name| set(name, proxy));
    }
    for name in ["NO_PROXY", "no_proxy"] {
        let own =
            [name, "NO_PROXY", "no_proxy"].into_iter().find_map(|name| env.get(name).filter(|own| !own.is_empty()));
        let bypass = match own {
            None => LOOPBACK.to_owned(),
            // A star counts only when it stands alone.
            Some(own) if own == "*" || own.ends_with(LOOPBACK) => own.clone(),
            Some(own) => format!("{own},{LOOPBACK}"),
        };
        env.insert(name.into(), bypass);
    }
}

const LOOPBACK: &str = "localhost,127.0.0.1,::1";

pub(super) fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(UrlHost::Domain(name)) => name == "localhost",
        Some(UrlHost::Ipv4(address)) => address.is_loopback(),
        Some(UrlHost::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
