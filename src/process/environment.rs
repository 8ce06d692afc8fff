//! What a child may know of the host's environment.

use crate::config::Env;

const NAMES: &str = "PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE TMPDIR TMP TEMP CI NO_COLOR \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY \
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO \
    CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR \
    GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOTOOLCHAIN \
    JAVA_HOME CLASSPATH M2_HOME NODE_PATH VIRTUAL_ENV R_HOME \
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA \
    PROGRAMDATA PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS INCLUDE LIB";

const PREFIXES: &str = "LC_ XDG_ PROGRAMFILES CARGO_ RUSTUP_ RUSTC RUSTFLAGS RUSTDOC PYTHON PYENV_ PIP_ UV_ POETRY_ \
    CONDA_ MAMBA_ NPM_CONFIG_ PNPM_ YARN_ COREPACK_ NVM_ FNM_ VOLTA_ BUN_ DENO_ PLAYWRIGHT_ GRADLE_ MAVEN_ ANDROID_ \
    SDKMAN_ DOTNET_ GEM_ RBENV_ ASDF_ MISE_ NIX_ HOMEBREW_ CMAKE_ PKG_CONFIG CUDA_";

/// A name with one of these in it stays behind, whatever family it is of.
const SECRET_WORDS: &str = "KEY TOKEN SECRET PASS AUTH CREDENTIAL COOKIE JWT";

/// The variables of `host` that tools need: paths, locale, toolchains, certificates and proxies. Never a key.
pub fn environment(host: &Env) -> Env {
    host.iter().filter(|(name, _)| is_allowed(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn is_allowed(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let known = NAMES.split(' ').any(|known| name == known) || PREFIXES.split(' ').any(|start| name.starts_with(start));
    known && !SECRET_WORDS.split(' ').any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_get_their_settings_and_no_secret() {
        let env = |names: &str| names.split(' ').map(|name| (name.to_owned(), "x".to_owned())).collect::<Env>();
        let kept = "Path HOME LC_ALL https_proxy CARGO_HOME npm_config_registry SSL_CERT_FILE";
        let dropped = "COUNCIL_CODEX_KEY ANTHROPIC_BASE_URL CARGO_REGISTRY_TOKEN npm_config__auth UV_PUBLISH_PASSWORD \
            DATABASE_URL NODE_OPTIONS GIT_DIR SSH_AUTH_SOCK";
        assert_eq!(environment(&env(&format!("{kept} {dropped}"))), env(kept));
    }
}
