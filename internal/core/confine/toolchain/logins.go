package toolchain

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/secret"
)

// projectSettings are the files in which a project names its registries, or hosts from which it takes modules.
var projectSettings = []string{
	".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pyproject.toml", "uv.toml", "Pipfile", "requirements.txt",
	"Gemfile", "go.mod", ".cargo/config.toml", "composer.json", "build.gradle", "build.gradle.kts", "pom.xml",
}

// ProjectHosts lists the hosts that a checkout's own settings of package managers name.
func ProjectHosts(checkout string) (hosts []string) {
	// A host follows the slashes of a URL, or begins the path of a Go module.
	host := regexp.MustCompile(`(?m)(?://(?:[^\s/@]*@)?|^\s*(?:require )?)([a-z0-9-]+(?:\.[a-z0-9-]+)+|localhost)[/:"'\s]`)
	for _, name := range projectSettings {
		content, _ := store.ReadRegular(os.OpenFile, filepath.Join(checkout, name), maxSettings) // A project has few of them.
		for _, match := range host.FindAllStringSubmatch(string(content)+"\n", -1) {
			hosts = append(hosts, match[1])
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// NarrowLogins takes out of what Settings returned the logins that are filed under a
// host other than the given ones, and the variables that only those refer to. Of
// PostgreSQL's passwords it keeps those of this machine's servers.
func NarrowLogins(grant *sandbox.Grant, vars map[string]string, hosts []string) {
	own := func(host string) bool { return slices.Contains(hosts, strings.ToLower(host)) }
	var referred, stillReferred []string
	for i, file := range grant.Files {
		content := string(file.Content)
		referred = append(referred, references(content)...)
		switch filepath.Base(file.Path) {
		case ".netrc":
			content = narrowNetrc(content, own)
		case ".pgpass":
			content = keepLines(content, func(line string) bool { return isLocal(strings.Split(line, ":")[0]) })
		default:
			content = keepLines(content, func(line string) bool {
				host, filed := hostOfLogin(line)
				return !filed || own(host)
			})
		}
		stillReferred = append(stillReferred, references(content)...)
		grant.Files[i].Content = []byte(content)
	}
	for _, name := range referred {
		if !slices.Contains(stillReferred, name) && !slices.Contains(usualTokens, name) {
			delete(vars, name)
		}
	}
	if !isLocal(vars["PGHOST"]) {
		delete(vars, "PGPASSWORD")
	}
}

func isLocal(host string) bool {
	return host == "" || host == "localhost" || host == "127.0.0.1" || filepath.IsAbs(host)
}

func keepLines(content string, keep func(line string) bool) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(content)), func(line string) bool { return !keep(line) }), "")
}

// hostOfLogin reads npm's //HOST/:_authToken, and Bundler's BUNDLE_HOST__NAME.
func hostOfLogin(line string) (host string, filed bool) {
	key, _ := setting(line)
	if address, ok := strings.CutPrefix(key, "//"); ok && address != "" && secret.Name(key) {
		return address[:strings.IndexAny(address+"/", ":/")], true
	}
	if name, ok := strings.CutPrefix(key, "BUNDLE_"); ok && strings.Contains(name, "__") && secret.Name(key) {
		return strings.NewReplacer("___", "-", "__", ".").Replace(name), true
	}
	return "", false
}

// narrowNetrc keeps the entries of some machines. The default entry would answer for any.
func narrowNetrc(content string, own func(host string) bool) string {
	// An entry runs from its keyword to the next, over any number of lines.
	starts := regexp.MustCompile(`(?:^|\s)(?:machine\s+(\S+)|default\b|macdef\b)`).FindAllStringSubmatchIndex(content, -1)
	var kept strings.Builder
	for i, start := range starts {
		end := len(content)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if start[2] >= 0 && own(content[start[2]:start[3]]) {
			kept.WriteString(strings.TrimSpace(content[start[0]:end]) + "\n")
		}
	}
	return kept.String()
}
