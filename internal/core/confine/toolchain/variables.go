package toolchain

import (
	"slices"
	"strings"
)

// places lists the variables that name a file or folder which tools read: a
// toolchain's root, or trusted certificates.
var places = []string{
	"NVM_DIR", "FNM_DIR", "VOLTA_HOME", "MISE_DATA_DIR", "ASDF_DIR", "ASDF_DATA_DIR", "RUSTUP_HOME", "PYENV_ROOT",
	"RBENV_ROOT", "SDKMAN_DIR", "GOROOT", "JAVA_HOME", "ANDROID_HOME", "DOTNET_ROOT", "PIP_FIND_LINKS",

	"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE",
	"NODE_EXTRA_CA_CERTS", "npm_config_cafile", "NPM_CONFIG_CAFILE", "PIP_CERT", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
	"CARGO_HTTP_CAINFO", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "DENO_CERT",
}

// choices lists the variables that choose a version, how to compile, a registry,
// a proxy or a local database.
var choices = []string{
	"PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "GOFLAGS", "NODENV_VERSION",
	"ASDF_*_VERSION", "MISE_*_VERSION", "MISE_ENV", "UV_PYTHON", "UV_PYTHON_PREFERENCE", "UV_PYTHON_DOWNLOADS", "UV_LINK_MODE",
	"UV_PYTHON_INSTALL_MIRROR", "MISE_*_MIRROR_URL", "PLAYWRIGHT_DOWNLOAD_HOST",

	"CGO_ENABLED", "CGO_*FLAGS", "GOEXPERIMENT", "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS",
	"PKG_CONFIG_PATH", "MAKEFLAGS", "RUSTFLAGS",

	"npm_config_registry", "NPM_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "BUN_CONFIG_REGISTRY",
	"COREPACK_*", "NVM_NODEJS_ORG_MIRROR", "GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOINSECURE",
	"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX", "PIP_TRUSTED_HOST", "UV_INDEX", "UV_INDEX_*",
	"UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_NATIVE_TLS", "CARGO_REGISTRY_*", "CARGO_REGISTRIES_*",
	"RUSTUP_DIST_SERVER", "CONDA_CHANNELS", "CONDA_CHANNEL_ALIAS",

	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",

	"PGHOST", "PGPORT", "PGUSER",
}

// locators lists the variables that only say where to look for something of the user's.
var locators = []string{
	"XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "PNPM_HOME", "MISE_STATE_DIR", "MISE_TRUSTED_CONFIG_PATHS",
	"NODENV_ROOT", "UV_PYTHON_INSTALL_DIR", "PLAYWRIGHT_BROWSERS_PATH", "PUPPETEER_CACHE_DIR", "CYPRESS_CACHE_FOLDER",
}

// usualTokens lists the names by which a project's own settings ask for a token.
var usualTokens = []string{"NPM_TOKEN", "NODE_AUTH_TOKEN", "YARN_NPM_AUTH_TOKEN", "YARN_NPM_AUTH_IDENT", "PGPASSWORD"}

// Variables lists the user's variables that Settings chooses from, each as
// NAME or PREFIX_*.
func Variables() []string {
	return slices.Concat(places, choices, locators, usualTokens, movers())
}

// Referenced lists the further variables that the user's own settings of npm
// and yarn refer to, as ${NAME}. A repository's settings have no such say.
func Referenced(home string, picked map[string]string) []string {
	var names []string
	for _, name := range []string{".npmrc", ".yarnrc.yml"} {
		names = append(names, references(usersSettings(home, picked, name))...)
	}
	return names
}

func references(content string) []string {
	var names []string
	for _, rest := range strings.Split(content, "${")[1:] {
		if end := strings.IndexAny(rest, "}?:-*\n"); end > 0 {
			names = append(names, rest[:end])
		}
	}
	return names
}
