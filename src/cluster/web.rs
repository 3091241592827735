//! Pages of a manager's web interface.

use ureq::http::StatusCode;
use url::Url;

use super::detection::Detection;
use super::error::{Answer, DetectError, MAX_REPLY_BYTES, one_line};
use super::reply::Reply;
use crate::base::error::{Error, Result};
use crate::sys::http;

const CURL_TIMED_OUT: i32 = 28;
const CURL_REDIRECTED: i32 = 47;

/// The root of a server, from the `host:port` that a configuration gives.
pub fn server(scheme: &str, address: &str) -> Result<Url> {
    Url::parse(&format!("{scheme}://{address}/"))
        .ok()
        .filter(|url| url.path() == "/" && url.query().is_none() && url.username().is_empty())
        .ok_or_else(|| Error::new(format!("\"{}\" is not a host and port", one_line(address))))
}

/// `https://host:8090`: a server's name in messages, which never holds a password.
pub fn name(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// One line for servers that each failed.
pub fn all_failed(what: &str, servers: &[Url], errors: &[DetectError]) -> Error {
    let outcomes: Vec<_> = servers.iter().map(name).zip(errors).collect();
    let cause = |alike: &[(String, &DetectError)]| {
        let names: Vec<_> = alike.iter().map(|(name, _)| name.as_str()).collect();
        format!("{}: {}", names.join(" or "), alike[0].1)
    };
    let causes: Vec<_> = outcomes.chunk_by(|one, other| one.1 == other.1).map(cause).collect();
    Error::new(format!("cannot ask {what} at {}", causes.join("; ")))
}

pub fn get<T>(detection: &Detection, url: &Url, accept: &str, read: impl FnOnce(Reply) -> Answer<T>) -> Answer<T> {
    let request = http::agent(detection.time_left()).get(url.as_str()).header("Accept", accept);
    let mut response = request.call().map_err(|cause| match cause {
        ureq::Error::Timeout(_) => DetectError::Timeout,
        ureq::Error::Io(cause) => cause.into(),
        ureq::Error::Protocol(_) => DetectError::Unexpected("HTTP"),
        cause => DetectError::Other(one_line(&cause.to_string())),
    })?;
    let header = |name| response.headers().get_all(name).iter().filter_map(|value| value.to_str().ok());
    let wants_kerberos = header("WWW-Authenticate").any(|scheme| scheme.to_lowercase().starts_with("negotiate"));
    let location = header("Location").find_map(|location| url.join(location).ok());
    match (response.status(), location) {
        (StatusCode::OK, _) if response.body().content_length() > Some(MAX_REPLY_BYTES) => Err(DetectError::TooLarge),
        (StatusCode::OK, _) => read(detection.reply(&mut response.body_mut().as_reader())),
        (StatusCode::UNAUTHORIZED, _) if wants_kerberos => negotiate(detection, url, accept, read),
        (status, Some(to)) if status.is_redirection() && is_move_to_tls(url, &to) => get(detection, &to, accept, read),
        (StatusCode::TEMPORARY_REDIRECT, Some(to)) => {
            Err(DetectError::Other(format!("it is a standby for {}", name(&to))))
        }
        (status, Some(to)) if status.is_redirection() => {
            Err(DetectError::Other(format!("it redirects to {}", name(&to))))
        }
        (status, _) => Err(DetectError::Other(format!("HTTP {status}"))),
    }
}

/// The only redirect that we follow: it leads to no host that the configuration does not name, and cannot loop.
fn is_move_to_tls(from: &Url, to: &Url) -> bool {
    from.scheme() == "http" && to.scheme() == "https" && from.host() == to.host() && from.path() == to.path()
}

/// curl brings the system's GSSAPI, and with it the user's ticket.
fn negotiate<T>(detection: &Detection, url: &Url, accept: &str, read: impl FnOnce(Reply) -> Answer<T>) -> Answer<T> {
    // `--disable` skips ~/.curlrc, which could follow redirects or turn verification off.
    let mut arguments = vec!["--disable", "--silent", "--show-error", "--fail", "--globoff", "--noproxy", "*"];
    let header = format!("Accept: {accept}");
    arguments.extend(["--max-time", "2", "--negotiate", "--user", ":", "--header", &header, "--url", url.as_str()]);
    // Together these make a redirect a failure, with nothing followed.
    arguments.extend(["--location", "--max-redirs", "0"]);
    detection.read_output("curl", arguments, None, read).map_err(|error| match error {
        DetectError::Program { status: Some(CURL_REDIRECTED), .. } => {
            DetectError::Other("it redirects, as a standby does".into())
        }
        DetectError::Program { status: Some(CURL_TIMED_OUT), .. } => DetectError::Timeout,
        // curl has one exit status for every HTTP error, and tells which only in words.
        DetectError::Program { said, .. } if said.contains("error: 401") => {
            DetectError::Other("it needs a Kerberos ticket (see klist)".into())
        }
        error => DetectError::Other(format!("it needs Kerberos, and {error}")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_move_to_tls_on_the_same_host_is_followed() {
        let follows = |from: &str, to: &str| is_move_to_tls(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(follows("http://master:8080/json/", "https://master:8480/json/"));
        assert!(!follows("http://master:8080/json/", "https://other:8480/json/"));
        assert!(!follows("http://master:8080/json/", "https://master:8480/login"));
        assert!(!follows("https://master:8480/json/", "http://master:8080/json/"));
    }
}
