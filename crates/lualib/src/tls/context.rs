//! The settings that sessions share.

use std::net::Ipv4Addr;
use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CipherSuite, ClientConfig, ClientConnection, Connection, InconsistentKeys, ServerConfig, ServerConnection,
};

use super::{Outcome, trust};

/// The TLS 1.2 suites, by OpenSSL's names. As there, a cipher list has no effect on TLS 1.3.
const SUITES: [(&str, CipherSuite); 6] = [
    ("ECDHE-ECDSA-AES128-GCM-SHA256", CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256),
    ("ECDHE-ECDSA-AES256-GCM-SHA384", CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384),
    ("ECDHE-ECDSA-CHACHA20-POLY1305", CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256),
    ("ECDHE-RSA-AES128-GCM-SHA256", CipherSuite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256),
    ("ECDHE-RSA-AES256-GCM-SHA384", CipherSuite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384),
    ("ECDHE-RSA-CHACHA20-POLY1305", CipherSuite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256),
];

#[derive(Default)]
pub struct Context {
    identity: Option<Arc<SingleCertAndKey>>,
    excluded: Vec<CipherSuite>,
    // Each is built on first use after a change.
    client: Option<Arc<ClientConfig>>,
    server: Option<Arc<ServerConfig>>,
}

impl Context {
    pub fn set_certificate(&mut self, chain_file: &str, key_file: &str) -> Outcome<()> {
        let chain = trust::read_certificates(chain_file)?;
        let bad_key = |error: &dyn std::error::Error| format!("cannot use the key in {key_file}: {error}");
        let key = PrivateKeyDer::from_pem_file(key_file).map_err(|error| bad_key(&error))?;
        let identity = CertifiedKey::new(chain, ring::sign::any_supported_type(&key).map_err(|error| bad_key(&error))?);
        // Other failures only mean that rustls cannot read the certificate, as with version 1; a client may.
        if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(format!("the key in {key_file} does not belong to the certificate in {chain_file}").into());
        }
        (self.identity, self.client, self.server) = (Some(Arc::new(identity.into())), None, None);
        Ok(())
    }

    /// Keeps the suites that the list names. One that names none, such as `HIGH:!aNULL`, keeps all that it does not
    /// forbid by name, since rustls has no weak ones.
    pub fn set_ciphers(&mut self, list: &str) {
        let has = |word: &str| list.split([':', ',', ' ']).any(|listed| listed == word);
        let names_any = SUITES.iter().any(|(name, _)| has(name));
        let unwanted = SUITES.iter().filter(|(name, _)| (names_any && !has(name)) || has(&format!("!{name}")));
        (self.excluded, self.client, self.server) = (unwanted.map(|(_, suite)| *suite).collect(), None, None);
    }

    fn provider(&self) -> Arc<CryptoProvider> {
        let mut provider = super::cryptography();
        provider.cipher_suites.retain(|suite| !self.excluded.contains(&suite.suite()));
        Arc::new(provider)
    }

    pub fn accept(&mut self) -> Outcome<Connection> {
        let config = self.server.clone().map_or_else(|| self.server_config(), Ok)?;
        Ok(ServerConnection::new(self.server.insert(config).clone())?.into())
    }

    fn server_config(&self) -> Outcome<Arc<ServerConfig>> {
        let identity = self.identity.clone().ok_or("a server needs a certificate; see set_cert")?;
        let builder = ServerConfig::builder_with_provider(self.provider()).with_safe_default_protocol_versions()?;
        Ok(Arc::new(builder.with_no_client_auth().with_cert_resolver(identity)))
    }

    /// `verify` and `authorities` come from the node's config, so they are the same each time.
    pub fn connect(&mut self, name: Option<&str>, verify: bool, authorities: Option<&str>) -> Outcome<Connection> {
        let name = match name.and_then(|name| ServerName::try_from(name).ok()) {
            Some(name) => name.to_owned(),
            None if verify => return Err("a certificate cannot be verified without a valid host name".into()),
            // An address is not sent to the server.
            None => Ipv4Addr::UNSPECIFIED.into(),
        };
        let config = self.client.clone().map_or_else(|| self.client_config(verify, authorities), Ok)?;
        Ok(ClientConnection::new(self.client.insert(config).clone(), name)?.into())
    }

    fn client_config(&self, verify: bool, authorities: Option<&str>) -> Outcome<Arc<ClientConfig>> {
        let builder = ClientConfig::builder_with_provider(self.provider()).with_safe_default_protocol_versions()?;
        let builder = match verify {
            true => builder.with_root_certificates(trust::roots(authorities)?),
            false => builder.dangerous().with_custom_certificate_verifier(Arc::new(trust::AnyCertificate)),
        };
        Ok(Arc::new(match self.identity.clone() {
            Some(identity) => builder.with_client_cert_resolver(identity),
            None => builder.with_no_client_auth(),
        }))
    }
}
