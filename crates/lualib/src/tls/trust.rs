//! Whose certificates a client accepts.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::Outcome;

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> =
    LazyLock::new(|| store(rustls_native_certs::load_native_certs().certs));

fn store(certificates: Vec<CertificateDer>) -> Arc<RootCertStore> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    Arc::new(store)
}

pub fn read_certificates(file: &str) -> Outcome<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => Err(format!("{file} holds no PEM certificate").into()),
        Ok(certificates) => Ok(certificates),
        Err(error) => Err(format!("cannot read the certificates in {file}: {error}").into()),
    }
}

/// The authorities in a file or, without one, the system's.
pub fn roots(file: Option<&str>) -> Outcome<Arc<RootCertStore>> {
    let roots = match file {
        Some(file) => store(read_certificates(file)?),
        None => SYSTEM_ROOTS.clone(),
    };
    if roots.is_empty() {
        return Err(format!("{} has no usable certificate authority", file.unwrap_or("this system")).into());
    }
    Ok(roots)
}

/// Skynet's behaviour. Signatures go unchecked too: one by a key that nobody vouches for proves nothing, and checking
/// it would refuse the old certificates that Skynet accepts.
#[derive(Debug)]
pub struct AnyCertificate;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        super::cryptography().signature_verification_algorithms.supported_schemes()
    }
}
