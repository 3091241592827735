//! The one HTTP client.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::agreement::{self, ECDH_P521, PrivateKey, PublicKey, UnparsedPublicKey};
use rustls::crypto::{ActiveKeyExchange, GetRandomFailed, SharedSecret, SupportedKxGroup};
use rustls::{NamedGroup, PeerMisbehaved};
use ureq::Agent;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

pub const METADATA_REFUSAL: &str = "a cloud metadata address, which sparkrig never contacts";

/// Verifies TLS against the system's trust store, and follows no redirect: a reply must not choose whom we contact.
/// Every status is returned as a reply. Like Spark's JVM, it takes no proxy from the environment.
pub fn agent(timeout: Duration) -> Agent {
    let mut provider = rustls::crypto::aws_lc_rs::default_provider();
    provider.kx_groups.push(&P521);
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let tls = tls.unversioned_rustls_crypto_provider(Arc::new(provider));
    let config = Agent::config_builder()
        .timeout_connect(Some(timeout))
        .timeout_resolve(Some(timeout))
        .timeout_recv_response(Some(timeout))
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(None)
        .tls_config(tls.build())
        .build();
    Agent::with_parts(config, DefaultConnector::default(), NeverMetadata(DefaultResolver::default()))
}

/// Whether a cloud hands out the machine's credentials at this address.
pub fn is_metadata(address: IpAddr) -> bool {
    const ALIBABA: Ipv4Addr = Ipv4Addr::new(100, 100, 100, 200);
    const AZURE: Ipv4Addr = Ipv4Addr::new(168, 63, 129, 16);
    const ORACLE: Ipv4Addr = Ipv4Addr::new(192, 0, 0, 192);
    const GOOGLE_V6: Ipv6Addr = Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254);
    const ORACLE_V6: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xc1, 0, 0, 0, 0, 0xa9fe, 0xa9fe);
    const AMAZON_V6_PREFIX: [u16; 2] = [0xfd00, 0xec2];
    match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local() || [ALIBABA, AZURE, ORACLE].contains(&address),
        IpAddr::V6(address) => {
            address.is_unicast_link_local()
                || address.segments().starts_with(&AMAZON_V6_PREFIX)
                || [GOOGLE_V6, ORACLE_V6].contains(&address)
        }
    }
}

/// Judges the addresses that will be dialled rather than the name, which can hide them.
#[derive(Debug)]
struct NeverMetadata(DefaultResolver);

impl Resolver for NeverMetadata {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = self.0.resolve(uri, config, timeout)?;
        if addresses.iter().any(|address| is_metadata(address.ip())) {
            return Err(io::Error::other(format!("it is {METADATA_REFUSAL}")).into());
        }
        Ok(addresses)
    }
}

/// Under TLS 1.2, which is Hadoop's default, a server shows a P-521 certificate only to a client that also offers to
/// exchange keys on that curve. rustls does not.
#[derive(Debug)]
struct P521;

struct P521Exchange {
    private: PrivateKey,
    public: PublicKey,
}

impl SupportedKxGroup for P521 {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let private = PrivateKey::generate(&ECDH_P521).map_err(|_| GetRandomFailed)?;
        let public = private.compute_public_key().map_err(|_| GetRandomFailed)?;
        Ok(Box::new(P521Exchange { private, public }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

impl ActiveKeyExchange for P521Exchange {
    fn complete(self: Box<Self>, theirs: &[u8]) -> Result<SharedSecret, rustls::Error> {
        let theirs = UnparsedPublicKey::new(&ECDH_P521, theirs);
        agreement::agree(&self.private, theirs, PeerMisbehaved::InvalidKeyShare.into(), |secret| Ok(secret.into()))
    }

    fn pub_key(&self) -> &[u8] {
        self.public.as_ref()
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_each_clouds_metadata_address() {
        let judge = |address: &str| is_metadata(address.parse().unwrap());
        let metadata =
            ["169.254.169.254", "169.254.170.2", "::ffff:169.254.169.254", "fd00:ec2::254", "100.100.100.200"];
        assert_eq!(metadata.map(judge), [true; 5]);
        assert_eq!(["127.0.0.1", "10.0.0.7", "100.100.100.201", "::1", "fd00::254"].map(judge), [false; 5]);
    }
}
