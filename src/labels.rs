//! What a service's label, such as `snlua agent`, tells the tools.

use skyloom_kernel::Service;

/// The script of a Lua service, or the name of one that `snax` or `skynet.service` has made.
pub fn script(service: &Service) -> Option<&str> {
    service.label().strip_prefix("snlua ")?.rsplit(' ').next()
}

/// The script of a Lua service, or the module of a native one.
pub fn service_name(service: &Service) -> &str {
    script(service).or(service.label().split(' ').next()).unwrap_or_default()
}
